#include "service/fixture.h"

#include "base/file.h"
#include "base/log.h"
#include "query/parse.h"
#include "service/users/user_paths.h"

struct ms_config *config;
struct ms_service *service;

void add_engine_test(TCase *tests, const TTest *test)
{
    int engines = 0;
    while (ms_engine_drivers[engines] != nullptr)
        engines++;
    tcase_add_loop_test(tests, test, 0, engines);
}

void fixture_configure(int engine)
{
    ms_log_set_level(MS_LOG_OFF);
    ms_service_close(&service);
    ms_config_free(&config);
    config = ms_config_new();
    g_free(config->state_dir);
    config->state_dir = g_strdup(test_path("state"));
    config->engine = g_strdup(ms_engine_drivers[engine]->name);
    config->mail_location = g_strconcat("maildir:", test_maildir("%u"), nullptr);
    /* A busy machine must not turn answers into maybes. */
    config->scan_time_ms = 60000;
}

void fixture_open(void)
{
    ms_service_close(&service);
    assert_ok(ms_service_open(config, &service, &err));
}

void fixture_start(int engine)
{
    fixture_configure(engine);
    fixture_open();
}

const char *deliver(const char *folder, uint32_t uid, const char *subject, const char *body)
{
    g_autofree char *message = g_strdup_printf("From: Office <office@example.org>\nSubject: %s\n"
                                               "Content-Type: text/plain; charset=utf-8\n\n%s\n",
                                               subject, body);
    return test_deliver(USER, folder, uid, message);
}

uint32_t index_up_to(const char *folder, uint32_t max_uid)
{
    uint32_t taken = 0;
    struct ms_slice_result result;
    do {
        assert_ok(ms_service_index_slice(service, USER, FOLDER(folder),
                                         &(struct ms_slice){.max_uid = max_uid}, &result, &err));
        taken += result.indexed;
    } while (result.remaining > 0);
    return taken;
}

uint32_t index_folder(const char *folder)
{
    return index_up_to(folder, UINT32_MAX);
}

void expunge(const char *folder, uint32_t uid)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    ms_uids_add(&uids, uid);
    assert_ok(ms_service_expunge(service, USER, FOLDER(folder), &uids, &err));
}

void tidy(bool thorough)
{
    for (bool more = true; more;)
        assert_ok(ms_service_tidy(service, USER, thorough, &more, &err));
}

void follow_up(void)
{
    for (;;) {
        struct ms_followup followup = ms_service_take_followup(service);
        g_autoptr(GPtrArray) folders = followup.index;
        if (folders == nullptr && !followup.tidy)
            return;
        for (guint i = 0; folders != nullptr && i < folders->len; i++)
            index_folder(folders->pdata[i]);
        if (followup.tidy)
            tidy(false);
    }
}

uint32_t checkpoint(const struct ms_mailbox_ref *mailbox)
{
    uint32_t uid = 0;
    uint32_t checksum = 0;
    assert_ok(ms_service_checkpoint(service, USER, mailbox, &uid, &checksum, &err));
    return uid;
}

struct ms_search_result *search_with(struct ms_search search, const char *query)
{
    MS_AUTO(ms_query_free) struct ms_query *tree = nullptr;
    assert_ok(ms_query_parse(query, &tree, &err));
    search.query = tree;
    struct ms_search_result *result = nullptr;
    assert_ok(ms_service_search(service, USER, &search, &result, &err));
    return result;
}

const char *uids_of(const struct ms_search_result *result)
{
    ck_assert_uint_eq(result->folders->len, 1);
    const struct ms_folder_result *folder = result->folders->pdata[0];
    GString *text = g_string_new(nullptr);
    ms_uids_format(&folder->definite, text);
    if (folder->maybe.count > 0)
        ms_uids_format(&folder->maybe, g_string_append(text, " ?"));
    return test_keep(g_string_free(text, FALSE));
}

static const char *search_uids(struct ms_search search, const char *query)
{
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = search_with(search, query);
    return uids_of(result);
}

const char *search(const char *folder, const char *query)
{
    return search_uids((struct ms_search){.mailbox = FOLDER(folder)}, query);
}

const char *lookup(const struct ms_mailbox_ref *mailbox, const char *query)
{
    return search_uids((struct ms_search){.mailbox = mailbox, .indexed_only = true}, query);
}

const char *index_dir(void)
{
    struct ms_user_paths paths = {};
    assert_ok(ms_user_paths_resolve(config, USER, &paths, &err));
    const char *dir = test_keep(g_steal_pointer(&paths.index_dir));
    ms_user_paths_clear(&paths);
    return dir;
}

static void add_files(GPtrArray *files, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return;
    }
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(path, &names, &err));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], nullptr);
        add_files(files, child);
    }
}

GPtrArray *index_files(void)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    add_files(files, index_dir());
    return files;
}
