#include "embedded.h"

#include <stdlib.h>

#include "handler/handler.h"
#include "remote.h"
#include "service/users/user_paths.h"
#include "source/source.h"
#include "terminal.h"

#define DEFAULT_ENGINE "lmdb"
constexpr GTimeSpan BUSY_PAUSE = 20 * G_TIME_SPAN_MILLISECOND;

enum {
    USER_DIGITS = 32
};

struct embedded {
    struct ms_config *config;
    struct ms_service *service;
    char *user;
    char *password; /* of an IMAP account, or NULL */
    GQueue passes;  /* names of folders */
    bool untidy;
    struct ms_error failure;
};

/* The caller frees both: the location, and the one spelling of what --mail names. */
static enum ms_status locate_path(const struct options *options, char **location_r, char **name_r,
                                  struct ms_error *err)
{
    if (options->password_file != nullptr || options->ca_file != nullptr ||
        options->allow_plaintext)
        return ms_fail(
            err, MS_INVALID,
            "--password-file, --ca-file and --allow-plaintext go with --mail imaps://USER@HOST");
    *name_r = realpath(options->mail, nullptr);
    if (*name_r == nullptr)
        return ms_fail_errno(err, "--mail %s", options->mail);
    return ms_source_detect(*name_r, location_r, err);
}

static enum ms_status configure_mail(struct embedded *embedded, const struct options *options,
                                     struct ms_error *err)
{
    struct ms_config *config = embedded->config;
    g_autofree char *location = nullptr;
    g_autofree char *name = nullptr;
    if (ms_imap_is_address(options->mail)) {
        MS_TRY(remote_locate(options->mail, &location, err));
        MS_TRY(remote_password(options->password_file, location, &embedded->password, err));
        name = g_strdup(location);
        config->imap.password = embedded->password;
        config->imap.ca_file = g_strdup(options->ca_file);
        config->imap.allow_plaintext = options->allow_plaintext;
    } else {
        MS_TRY(locate_path(options, &location, &name, err));
    }
    config->mail_location = ms_template_literal(location);
    /* The name stands in for the user. One index directory can then serve any number of stores,
     * and none ever gets the answers of another. */
    embedded->user = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    embedded->user[USER_DIGITS] = '\0';
    return MS_OK;
}

static void configure_index(struct ms_config *config, const char *given)
{
    g_free(config->state_dir);
    config->state_dir = given != nullptr
                            ? g_strdup(given)
                            : g_build_filename(g_get_user_cache_dir(), "mailseek", nullptr);
    g_autofree char *template = ms_template_literal(config->state_dir);
    config->index_root = g_build_filename(template, "%u", nullptr);
}

enum ms_status embedded_open(const struct options *options, struct embedded **embedded_r,
                             struct ms_error *err)
{
    MS_AUTO(embedded_close) struct embedded *embedded = g_new0(struct embedded, 1);
    struct ms_config *config = embedded->config = ms_config_new();
    const char *engine = options->engine != nullptr ? options->engine : DEFAULT_ENGINE;
    MS_TRY(ms_config_override(config, "fts_engine", engine, err));
    if (options->languages != nullptr)
        MS_TRY(ms_config_override(config, "languages", options->languages, err));
    if (options->catalog_only != nullptr)
        MS_TRY(ms_config_override(config, "fts_catalog_only", options->catalog_only, err));
    if (options->content_labels != nullptr)
        MS_TRY(ms_config_override(config, "fts_content_labels", options->content_labels, err));
    if (options->attachments)
        MS_TRY(ms_config_override(config, "fts_decoder_driver", "builtin", err));
    if (options->ranking != nullptr)
        MS_TRY(ms_config_override(config, "fts_ranking", options->ranking, err));
    if (options->merge != nullptr)
        MS_TRY(ms_config_override(config, "fts_merge", options->merge, err));
    /* Nobody else waits for this process, and there is no client to pass maybes to. */
    config->index_time_ms = config->scan_time_ms = UINT32_MAX;
    MS_TRY(configure_mail(embedded, options, err));
    configure_index(config, options->index);
    MS_TRY(ms_service_open(config, &embedded->service, err));
    ms_service_wait_for_decoder(embedded->service);
    *embedded_r = g_steal_pointer(&embedded);
    return MS_OK;
}

void embedded_close(struct embedded **embedded)
{
    if (*embedded == nullptr)
        return;
    ms_service_close(&(*embedded)->service);
    ms_config_free(&(*embedded)->config);
    g_queue_clear_full(&(*embedded)->passes, g_free);
    g_free((*embedded)->user);
    ms_password_free(&(*embedded)->password);
    g_clear_pointer(embedded, g_free);
}

const char *embedded_user(const struct embedded *embedded)
{
    return embedded->user;
}

void embedded_describe(const struct embedded *embedded)
{
    g_autofree char *dir = g_build_filename(embedded->config->state_dir, embedded->user, nullptr);
    g_autofree char *shown_dir = terminal_harmless(dir);
    g_autofree char *location = terminal_harmless(embedded->config->mail_location);
    printf("Mail location: %s\nIndex: %s\n\n", location, shown_dir);
}

static void queue_pass(struct embedded *embedded, const char *folder)
{
    if (g_queue_find_custom(&embedded->passes, folder, (GCompareFunc)g_strcmp0) == nullptr)
        g_queue_push_tail(&embedded->passes, g_strdup(folder));
}

static void queue_followup(struct embedded *embedded)
{
    struct ms_followup followup = ms_service_take_followup(embedded->service);
    g_autoptr(GPtrArray) folders = followup.index;
    for (guint i = 0; folders != nullptr && i < folders->len; i++)
        queue_pass(embedded, folders->pdata[i]);
    embedded->untidy |= followup.tidy;
}

static void serve(struct embedded *embedded, const struct ms_request *request, GString *reply)
{
    if (request->route == MS_ROUTE_SUPERVISOR) {
        if (request->user != nullptr)
            queue_pass(embedded, request->mailbox.name);
        ms_reply_at_once(ms_service_config(embedded->service), request, reply);
        return;
    }
    enum ms_handled handled;
    while ((handled = ms_handle(embedded->service, request, reply)) != MS_HANDLED_DONE) {
        if (handled == MS_HANDLED_BUSY)
            g_usleep(BUSY_PAUSE);
    }
    queue_followup(embedded);
}

char *embedded_answer(void *context, const char *line, size_t len)
{
    GString *reply = g_string_new(nullptr);
    struct ms_request request;
    struct ms_error err;
    if (ms_request_parse(line, len, &request, &err) == MS_OK) {
        serve(context, &request, reply);
        ms_request_clear(&request);
    } else {
        ms_reply_no(reply, err.text);
    }
    g_string_truncate(reply, reply->len - strlen("\n"));
    return g_string_free(reply, FALSE);
}

static enum ms_status index_slice(struct embedded *embedded, struct ms_error *err)
{
    g_autofree char *folder = g_queue_pop_head(&embedded->passes);
    const struct ms_mailbox_ref mailbox = {.name = folder, .guid = ""};
    const struct ms_slice slice = {.max_uid = UINT32_MAX};
    struct ms_slice_result result = {};
    enum ms_status status =
        ms_service_index_slice(embedded->service, embedded->user, &mailbox, &slice, &result, err);
    if (status == MS_BUSY || (status == MS_OK && result.remaining > 0))
        g_queue_push_head(&embedded->passes, g_steal_pointer(&folder));
    else if (status == MS_NOT_FOUND) /* deleted since it was queued */
        return MS_OK;
    else if (status != MS_OK)
        return ms_error_prefix(err, "folder %s", folder);
    return status;
}

static enum ms_status tidy_step(struct embedded *embedded, struct ms_error *err)
{
    bool more = false;
    enum ms_status status = ms_service_tidy(embedded->service, embedded->user, false, &more, err);
    embedded->untidy = status == MS_BUSY || (status == MS_OK && more);
    return status;
}

enum ms_status embedded_work(struct embedded *embedded, gint64 deadline, bool *more_r,
                             struct ms_error *err)
{
    *more_r = true;
    while (embedded->passes.length > 0 || embedded->untidy) {
        if (g_get_monotonic_time() > deadline)
            return MS_OK;
        enum ms_status status =
            embedded->passes.length > 0 ? index_slice(embedded, err) : tidy_step(embedded, err);
        if (status == MS_BUSY)
            g_usleep(BUSY_PAUSE);
        else if (status != MS_OK && embedded->failure.status == MS_OK)
            embedded->failure = *err;
        /* A job that failed would only queue itself again. */
        if (status == MS_OK)
            queue_followup(embedded);
    }
    *more_r = false;
    *err = embedded->failure;
    embedded->failure.status = MS_OK;
    return err->status;
}
