#include "session.h"

#include "base/log.h"
#include "base/spelling.h"
#include "client/transport.h"
#include "service/config/network.h"

static enum ms_status open_daemon(const struct options *options, struct session *session,
                                  struct ms_error *err)
{
    /* Remarks on the file are for the daemon's log. */
    ms_log_set_level(MS_LOG_ERROR);
    MS_TRY(ms_config_load(options->config, &session->config, err));
    const struct ms_config *config = session->config;
    /* With a second user waiting for each worker, none idles between two users. */
    if (options->user == nullptr)
        session->lanes = 2 * config->index_workers;
    session->user = options->user;
    session->config_path = options->config;

    struct mailseek_options limits = MAILSEEK_OPTIONS_INIT;
    limits.call_timeout_ms += config->index_time_ms + config->scan_time_ms;
    limits.max_conns = session->lanes;
    limits.long_timeout_ms = 0;
    limits.secret_file = config->secret_file;
    limits.tls_cert = config->tls.cert;
    limits.tls_key = config->tls.key;
    limits.tls_ca = config->tls.ca;
    limits.tls_server_name = config->tls.server_name;
    g_autofree char *address = nullptr;
    MS_TRY(ms_network_own_address(config, &address, err));
    struct mailseek_error failure;
    if (mailseek_open(address, &limits, &session->client, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    return MS_OK;
}

static enum ms_status open_embedded(const struct options *options, struct session *session,
                                    struct ms_error *err)
{
    ms_log_set_level(MS_LOG_WARN);
    MS_TRY(embedded_open(options, &session->embedded, err));
    session->user = embedded_user(session->embedded);
    struct mailseek_error failure;
    if (ms_client_open_transport(embedded_answer, session->embedded, nullptr, &session->client,
                                 &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    return MS_OK;
}

enum ms_status session_open(const struct options *options, struct session *session_r,
                            struct ms_error *err)
{
    *session_r = (struct session){.named_folder.name = options->folder, .lanes = 1};
    if (options->folder != nullptr)
        session_r->mailbox = &session_r->named_folder;
    return options->config != nullptr ? open_daemon(options, session_r, err)
                                      : open_embedded(options, session_r, err);
}

void session_close(struct session *session)
{
    mailseek_close(&session->client);
    embedded_close(&session->embedded);
    ms_config_free(&session->config);
}

/* MS_NOT_FOUND if the user's folders can be listed and the session's is not among them. */
static enum ms_status check_folder_name(const struct session *session, struct ms_error *err)
{
    MS_AUTO(mailseek_result_free) struct mailseek_result *folders = nullptr;
    if (mailseek_folders(session->client, session->user, nullptr, &folders, nullptr) != MAILSEEK_OK)
        return MS_OK;
    size_t count = mailseek_result_summary(folders)->folder_count;
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = mailseek_result_folder(folders, i)->mailbox.name;

    const char *name = session->mailbox->name;
    if (g_strv_contains(names, name))
        return MS_OK;
    const char *nearest = ms_nearest_name(name, names);
    if (nearest != nullptr)
        return ms_fail(err, MS_NOT_FOUND, "no folder \"%s\"; did you mean \"%s\"?", name, nearest);
    return ms_fail(err, MS_NOT_FOUND, "no folder \"%s\"; \"mailseek status\" lists them", name);
}

enum ms_status session_explain(const struct session *session, const struct mailseek_error *failure,
                               struct ms_error *err)
{
    switch (failure->status) {
    case MAILSEEK_UNREACHABLE:
        return ms_fail(err, MS_FAILED,
                       "%s; start the daemon with \"mailseekd -c %s\", or run this as its user",
                       failure->text, session->config_path);
    case MAILSEEK_TIMEOUT:
    case MAILSEEK_DISCONNECTED:
        return ms_fail(err, MS_FAILED, "%s; see the daemon's log", failure->text);
    case MAILSEEK_INVALID:
        return ms_fail(err, MS_INVALID, "%s", failure->text);
    case MAILSEEK_REFUSED:
        if (session->mailbox != nullptr)
            MS_TRY(check_folder_name(session, err));
        return ms_fail(err, MS_FAILED, "%s", failure->text);
    default:
        return ms_fail(err, MS_FAILED, "%s", failure->text);
    }
}

enum ms_status session_folders(const struct session *session, struct mailseek_result **folders_r,
                               struct ms_error *err)
{
    struct mailseek_error failure;
    if (mailseek_folders(session->client, session->user, session->mailbox, folders_r, &failure) !=
        MAILSEEK_OK)
        return session_explain(session, &failure, err);
    return MS_OK;
}
