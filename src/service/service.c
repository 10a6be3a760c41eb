/* The service's lifetime, and its cache of open users. */
#include <fcntl.h>

#include "base/file.h"
#include "service/config/config_search.h"
#include "service/indexing/attachments.h"
#include "service/personal/labels.h"
#include "service/personal/personal.h"
#include "service/tenure.h"
#include "service/users/index_volume.h"
#include "service/vanished.h"

enum {
    OPEN_USERS_MAX = 64,
};

static void user_free(void *element)
{
    struct ms_user *user = element;
    g_queue_unlink(&user->service->recent_users, &user->link);
    ms_view_free(&user->view);
    ms_labels_free(&user->labels);
    ms_catalog_free(&user->personal);
    user->service->driver->close(user->engine);
    ms_catalog_free(&user->catalog);
    ms_source_close(&user->source);
    ms_close_fd(&user->dir_fd);
    ms_user_paths_clear(&user->paths);
    g_free(user->name);
    g_free(user);
}

enum ms_status ms_service_open(const struct ms_config *config, struct ms_service **service_r,
                               struct ms_error *err)
{
    const struct ms_engine_driver *driver = ms_engine_find(config->engine);
    if (driver == nullptr)
        return ms_fail(err, MS_INVALID, "there is no engine \"%s\"", config->engine);
    MS_AUTO(ms_languages_free) struct ms_languages *languages = nullptr;
    MS_TRY(ms_config_languages(config, &languages, err));
    if (config->detect_language)
        MS_TRY(ms_languages_start_detector(languages, err));
    struct ms_stemmer *stemmer;
    MS_TRY(ms_stemmer_new(ms_languages_stemmed(languages), &stemmer, err));

    struct ms_service *service = g_new(struct ms_service, 1);
    *service = (struct ms_service){
        .config = config,
        .driver = driver,
        .settings = ms_config_checksum(config, driver),
        .languages = g_steal_pointer(&languages),
        .userdb = ms_userdb_new(config),
        .imap = ms_imap_pool_new(&config->imap),
        .stemmer = stemmer,
        .builder = ms_builder_new(),
        .users = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, user_free),
    };
    ms_document_init(&service->document);
    ms_attachments_open(service);
    *service_r = service;
    return MS_OK;
}

void ms_service_close(struct ms_service **service)
{
    if (*service == nullptr)
        return;
    g_hash_table_unref((*service)->users);
    g_clear_pointer(&(*service)->followup.index, g_ptr_array_unref);
    ms_vanished_clear(*service);
    ms_document_clear(&(*service)->document);
    ms_builder_free(&(*service)->builder);
    ms_background_free(&(*service)->background);
    ms_decoder_free(&(*service)->decoder);
    ms_stemmer_free(&(*service)->stemmer);
    ms_watcher_free(&(*service)->watcher);
    ms_imap_pool_free(&(*service)->imap);
    ms_userdb_free(&(*service)->userdb);
    ms_languages_free(&(*service)->languages);
    g_clear_pointer(service, g_free);
}

void ms_service_watch_folders(struct ms_service *service)
{
    service->watcher = ms_watcher_new();
}

const struct ms_config *ms_service_config(const struct ms_service *service)
{
    return service->config;
}

struct ms_followup ms_service_take_followup(struct ms_service *service)
{
    struct ms_followup followup = service->followup;
    service->followup = (struct ms_followup){};
    return followup;
}

void ms_user_request_pass(struct ms_user *user, const char *folder)
{
    GPtrArray **names = &user->service->followup.index;
    if (*names == nullptr)
        *names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(*names, g_strdup(folder));
}

bool ms_user_is_current(const struct ms_user *user)
{
    return ms_fd_is_path(user->dir_fd, user->paths.index_dir);
}

char *ms_user_file(const struct ms_user *user, const char *name)
{
    return g_build_filename(user->paths.index_dir, name, nullptr);
}

/* Takes over the paths. */
static enum ms_status user_add(struct ms_service *service, struct ms_user_paths *paths,
                               struct ms_user **user_r, struct ms_error *err)
{
    MS_TRY(ms_index_volume_check(paths->index_dir, err));
    struct ms_source *source = nullptr;
    g_autofree char *uids_dir = g_build_filename(paths->index_dir, "uids", nullptr);
    if (paths->mail_location != nullptr) {
        MS_TRY(ms_source_open(paths->mail_location, uids_dir, &source, err));
        ms_source_use_pool(source, service->imap);
        ms_source_use_watcher(source, service->watcher);
    }
    if (service->recent_users.length >= OPEN_USERS_MAX) {
        const struct ms_user *oldest = g_queue_peek_tail(&service->recent_users);
        g_hash_table_remove(service->users, oldest->paths.index_dir);
    }

    struct ms_user *user = g_new(struct ms_user, 1);
    *user = (struct ms_user){
        .service = service,
        .paths = *paths,
        .source = source,
        .dir_fd = open(paths->index_dir, O_PATH | O_CLOEXEC),
        .catalog = ms_catalog_new(paths->index_dir),
        .view = ms_view_new(),
        .personal = ms_personal_store_new(paths->index_dir),
        .labels = ms_labels_new(),
        .link.data = user,
    };
    *paths = (struct ms_user_paths){};
    user->env = (struct ms_engine_env){.catalog = user->catalog,
                                       .settings = &service->config->engine_settings,
                                       .stemmer = service->stemmer,
                                       .languages = service->languages};
    user->engine = service->driver->open(&user->env);
    g_hash_table_insert(service->users, user->paths.index_dir, user);
    g_queue_push_head_link(&service->recent_users, &user->link);
    *user_r = user;
    return MS_OK;
}

enum ms_status ms_user_open(struct ms_service *service, const char *name, struct ms_user **user_r,
                            struct ms_error *err)
{
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    MS_TRY(ms_user_paths_find(service->config, service->userdb, name, &paths, err));
    /* Two names can lead to one index, and a process must not open an LMDB twice. */
    struct ms_user *user = g_hash_table_lookup(service->users, paths.index_dir);
    if (user == nullptr || !ms_user_is_current(user) ||
        g_strcmp0(user->paths.mail_location, paths.mail_location) != 0) {
        g_hash_table_remove(service->users, paths.index_dir);
        MS_TRY(user_add(service, &paths, &user, err));
    }
    g_queue_unlink(&service->recent_users, &user->link);
    g_queue_push_head_link(&service->recent_users, &user->link);
    g_free(user->name);
    user->name = g_strdup(name);
    if (!user->tenure_begun)
        MS_TRY(ms_user_begin_tenure(user, err));
    user->tenure_begun = true;
    *user_r = user;
    return MS_OK;
}
