/* Our own product, once per engine, with default settings. The daemon indexes; searches come
 * through its socket, through the CLI, and straight from the service in this process. */
#include <mailseek.h>
#include <signal.h>

#include "base/file.h"
#include "contender.h"
#include "daemon/queue.h"
#include "query/parse.h"
#include "service/search.h"
#include "system.h"

#define START_TIMEOUT_SECONDS 30
#define STALL_TIMEOUT_MS 60000
#define POLL_INTERVAL_US 2000
/* A daemon that has been idle for longer than upkeep is put off has none left. */
#define UPKEEP_QUIET_SECONDS ((double)MS_QUEUE_TIDY_DELAY / G_TIME_SPAN_SECOND + 0.5)

#define CONFIG                              \
    "fts:\n"                                \
    "  fts_engine: %s\n"                    \
    "  fts_listen: \"%s\"\n"                \
    "  fts_mail_location: \"maildir:%s\"\n" \
    "  fts_state_dir: \"%s/state\"\n"

static const struct mailseek_mailbox folder = {.name = CORPUS_FOLDER};

/* A running daemon and a connection to it. */
struct daemon {
    const struct entry *entry;
    char *socket_dir; /* a path in the entry's directory could be too long for a socket */
    char *config;
    char *cli;
    GSubprocess *process;
    struct mailseek *client;
};

struct embedded {
    struct ms_config *config;
    struct ms_service *service;
};

/* Returns from the caller unless the call, which is given &client_err, succeeds. */
#define TRY_CLIENT(call)                                           \
    do {                                                           \
        struct mailseek_error client_err;                          \
        if ((call) != MAILSEEK_OK)                                 \
            return ms_fail(err, MS_FAILED, "%s", client_err.text); \
    } while (0)

static const char *variant(size_t index)
{
    return ms_engine_drivers[index] != NULL ? ms_engine_drivers[index]->name : NULL;
}

static char *config_path(const struct entry *entry)
{
    return g_build_filename(entry->dir, "mailseek.yaml", NULL);
}

static enum ms_status connect_client(struct daemon *daemon, const char *address,
                                     struct ms_error *err)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_timeout_ms = 0;
    options.stall_timeout_ms = STALL_TIMEOUT_MS;
    TRY_CLIENT(mailseek_open(address, &options, &daemon->client, &client_err));
    double deadline = seconds_now() + START_TIMEOUT_SECONDS;
    while (mailseek_ping(daemon->client, NULL) != MAILSEEK_OK) {
        if (seconds_now() > deadline)
            return ms_fail(err, MS_FAILED, "mailseekd does not answer; see %s", daemon->entry->log);
        g_usleep(POLL_INTERVAL_US);
    }
    return MS_OK;
}

static enum ms_status daemon_start(struct daemon *daemon, struct ms_error *err)
{
    const struct entry *entry = daemon->entry;
    daemon->socket_dir = g_dir_make_tmp("mailseek-bench-XXXXXX", NULL);
    if (daemon->socket_dir == NULL)
        return ms_fail_errno(err, "make a directory in %s", g_get_tmp_dir());
    daemon->config = config_path(entry);
    daemon->cli = program_path("mailseek");
    g_autofree char *address = g_strdup_printf("unix:%s/socket", daemon->socket_dir);
    g_autofree char *config =
        g_strdup_printf(CONFIG, entry->variant, address, entry->corpus->maildir, entry->dir);
    MS_TRY(write_file(daemon->config, config, -1, err));
    g_autofree char *program = program_path("mailseekd");
    const char *argv[] = {program, "-c", daemon->config, NULL};
    MS_TRY(process_start(argv, G_SUBPROCESS_FLAGS_NONE, entry->log, &daemon->process, err));
    return connect_client(daemon, address, err);
}

/* The supervisor waits for its workers, so their CPU time reaches us with its own. */
static void daemon_stop(struct daemon *daemon)
{
    mailseek_close(&daemon->client);
    if (daemon->process != NULL) {
        g_subprocess_send_signal(daemon->process, SIGTERM);
        g_subprocess_wait(daemon->process, NULL, NULL);
        g_object_unref(daemon->process);
    }
    struct ms_error ignored;
    if (daemon->socket_dir != NULL)
        ms_remove_tree(daemon->socket_dir, &ignored);
    g_free(daemon->socket_dir);
    g_free(daemon->config);
    g_free(daemon->cli);
}

static enum ms_status index_all(const struct entry *entry, struct meter *meter,
                                struct ms_error *err)
{
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = entry};
    MS_TRY(daemon_start(&daemon, err));
    TRY_CLIENT(
        mailseek_catch_up(daemon.client, CORPUS_USER, &folder, entry->corpus->count, &client_err));
    meter_stop_clock(meter);
    process_wait_idle(daemon.process, UPKEEP_QUIET_SECONDS);
    return MS_OK;
}

static enum ms_status optimize(const struct entry *entry, struct meter *meter, struct ms_error *err)
{
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = entry};
    MS_TRY(daemon_start(&daemon, err));
    TRY_CLIENT(mailseek_optimize(daemon.client, CORPUS_USER, &client_err));
    meter_stop_clock(meter);
    return MS_OK;
}

static enum ms_status daemon_open(const struct entry *entry, void **session_r, struct ms_error *err)
{
    struct daemon *daemon = g_new0(struct daemon, 1);
    daemon->entry = entry;
    *session_r = daemon;
    return daemon_start(daemon, err);
}

static void daemon_close(void *session)
{
    daemon_stop(session);
    g_free(session);
}

static void add_ranges(struct ms_uids *uids, const struct mailseek_uids *from)
{
    for (size_t i = 0; i < from->count; i++)
        ms_uids_add_range(uids, from->ranges[i].first, from->ranges[i].last);
}

static enum ms_status socket_search(void *session, const struct search *search, bool strict,
                                    struct answer *answer, struct ms_error *err)
{
    const struct daemon *daemon = session;
    struct mailseek_search request = MAILSEEK_SEARCH_INIT;
    request.query = search->text;
    request.strict = strict;
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = NULL;
    TRY_CLIENT(
        mailseek_search(daemon->client, CORPUS_USER, &folder, &request, &result, &client_err));
    add_ranges(&answer->definite, &mailseek_result_folder(result, 0)->definite);
    add_ranges(&answer->maybe, &mailseek_result_folder(result, 0)->maybe);
    return MS_OK;
}

static enum ms_status cli_search(void *session, const struct search *search,
                                 G_GNUC_UNUSED bool strict, G_GNUC_UNUSED struct answer *answer,
                                 struct ms_error *err)
{
    const struct daemon *daemon = session;
    const char *argv[] = {daemon->cli, "-c", daemon->config, "search", "-u",
                          CORPUS_USER, "--", search->text,   NULL};
    return process_run(argv, daemon->entry->log, err);
}

static enum ms_status embedded_open(const struct entry *entry, void **session_r,
                                    struct ms_error *err)
{
    struct embedded *embedded = g_new0(struct embedded, 1);
    *session_r = embedded;
    g_autofree char *path = config_path(entry);
    MS_TRY(ms_config_load(path, &embedded->config, err));
    return ms_service_open(embedded->config, &embedded->service, err);
}

static enum ms_status embedded_search(void *session, const struct search *search, bool strict,
                                      struct answer *answer, struct ms_error *err)
{
    const struct embedded *embedded = session;
    MS_AUTO(ms_query_free) struct ms_query *query = NULL;
    MS_TRY(ms_query_parse(search->text, &query, err));
    const struct ms_mailbox_ref mailbox = {.name = CORPUS_FOLDER, .guid = ""};
    const struct ms_search request = {.mailbox = &mailbox, .query = query, .strict = strict};
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = NULL;
    MS_TRY(ms_service_search(embedded->service, CORPUS_USER, &request, &result, err));
    const struct ms_folder_result *found = result->folders->pdata[0];
    answer->definite = ms_uids_copy(&found->definite);
    answer->maybe = ms_uids_copy(&found->maybe);
    return MS_OK;
}

static void embedded_close(void *session)
{
    struct embedded *embedded = session;
    ms_service_close(&embedded->service);
    ms_config_free(&embedded->config);
    g_free(embedded);
}

const struct contender mailseek_contender = {
    .name = "mailseek",
    .is_ours = true,
    .variant = variant,
    .index = index_all,
    .optimize = optimize,
    .index_dir = "state",
    .ways = {{"socket", false, daemon_open, socket_search, daemon_close},
             {"in process", false, embedded_open, embedded_search, embedded_close},
             {"CLI", true, daemon_open, cli_search, daemon_close}},
};
