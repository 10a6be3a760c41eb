/* Configures, starts and stops the daemon, and makes the calls that all parts use. */
#include "daemon.h"

#include <signal.h>

#include "base/file.h"
#include "daemon/queue/queue.h"

#define START_TIMEOUT_SECONDS 30
#define STALL_TIMEOUT_MS 60000
#define MAX_CONNECTIONS 256
#define POLL_INTERVAL_US 500
/* A daemon that has been idle for longer than upkeep is put off has none left. */
#define UPKEEP_QUIET_SECONDS ((double)MS_QUEUE_TIDY_DELAY / G_TIME_SPAN_SECOND + 0.5)

#define CONFIG               \
    "fts:\n"                 \
    "  fts_engine: %s\n"     \
    "  fts_listen: \"%s\"\n" \
    "  fts_state_dir: \"%s/" DAEMON_STATE_DIR "\"\n"

const struct mailseek_mailbox corpus_folder = {CORPUS_FOLDER, CORPUS_GUID, CORPUS_UIDVALIDITY};

char *daemon_config_path(const struct entry *entry)
{
    return g_build_filename(entry->dir, "mailseek.yaml", nullptr);
}

static enum ms_status connect_client(struct daemon *daemon, const char *address,
                                     struct ms_error *err)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.max_conns = MAX_CONNECTIONS;
    options.search_timeout_ms = 0;
    options.stall_timeout_ms = STALL_TIMEOUT_MS;
    TRY_CLIENT(mailseek_open(address, &options, &daemon->client, &client_err));
    double deadline = seconds_now() + START_TIMEOUT_SECONDS;
    while (mailseek_ping(daemon->client, nullptr) != MAILSEEK_OK) {
        if (seconds_now() > deadline)
            return ms_fail(err, MS_FAILED, "mailseekd does not answer; see %s", daemon->entry->log);
        g_usleep(POLL_INTERVAL_US);
    }
    return MS_OK;
}

static enum ms_status write_config(const struct daemon *daemon, const char *address,
                                   struct ms_error *err)
{
    const struct entry *entry = daemon->entry;
    g_autoptr(GString) config = g_string_new(nullptr);
    g_string_printf(config, CONFIG, entry->variant, address, entry->dir);
    if (entry->corpus != nullptr && !entry->contender->is_in_dovecot)
        g_string_append_printf(config, "  fts_mail_location: \"maildir:%s\"\n",
                               entry->corpus->maildir);
    if (daemon->settings != nullptr)
        g_string_append(config, daemon->settings);
    MS_TRY(ms_make_dirs(entry->dir, err));
    return write_file(daemon->config, config->str, -1, err);
}

enum ms_status daemon_start(struct daemon *daemon, struct ms_error *err)
{
    const struct entry *entry = daemon->entry;
    g_autofree char *parent = entry->contender->is_in_dovecot
                                  ? g_build_filename(entry->dovecot_root, "tmp", nullptr)
                                  : g_strdup(g_get_tmp_dir());
    g_autofree char *dir = g_build_filename(parent, "mailseek-bench-XXXXXX", nullptr);
    if (g_mkdtemp(dir) == nullptr)
        return ms_fail_errno(err, "make a directory in %s", parent);
    daemon->socket_dir = g_steal_pointer(&dir);
    daemon->config = daemon_config_path(entry);
    g_autofree char *address = g_strdup_printf("unix:%s/socket", daemon->socket_dir);
    MS_TRY(write_config(daemon, address, err));
    g_autofree char *program = program_path("mailseekd");
    const char *argv[] = {program, "-c", daemon->config, nullptr};
    MS_TRY(process_start(argv, G_SUBPROCESS_FLAGS_NONE, entry->log, &daemon->process, err));
    return connect_client(daemon, address, err);
}

/* The supervisor waits for its workers, so their CPU time reaches us with its own. */
void daemon_stop(struct daemon *daemon)
{
    mailseek_close(&daemon->client);
    if (daemon->process != nullptr) {
        g_subprocess_send_signal(daemon->process, SIGTERM);
        g_subprocess_wait(daemon->process, nullptr, nullptr);
        g_object_unref(daemon->process);
    }
    struct ms_error ignored;
    if (daemon->socket_dir != nullptr)
        (void)ms_remove_tree(daemon->socket_dir, &ignored);
    g_free(daemon->socket_dir);
    g_free(daemon->config);
    *daemon = (struct daemon){.entry = daemon->entry, .settings = daemon->settings};
}

enum ms_status daemon_index(const struct daemon *daemon, const char *user, struct ms_error *err)
{
    TRY_CLIENT(mailseek_catch_up(daemon->client, user, &corpus_folder, daemon->entry->corpus->count,
                                 &client_err));
    return MS_OK;
}

void daemon_wait_for_upkeep(void)
{
    descendants_wait_idle(UPKEEP_QUIET_SECONDS);
}

enum ms_status daemon_run_cli(const struct daemon *daemon, const char *verb, const char *argument,
                              struct ms_error *err)
{
    g_autofree char *cli = program_path("mailseek");
    const char *argv[] = {cli,         "-c", daemon->config, verb,   "-u",
                          CORPUS_USER, "--", argument,       nullptr};
    return process_run(argv, daemon->entry->log, err);
}

static void add_ranges(struct ms_uids *uids, const struct mailseek_uids *from)
{
    for (size_t i = 0; i < from->count; i++)
        ms_uids_add_range(uids, from->ranges[i].first, from->ranges[i].last);
}

enum ms_status daemon_search(const struct daemon *daemon, const char *user, const char *query,
                             bool strict, struct answer *answer, struct ms_error *err)
{
    struct mailseek_search request = MAILSEEK_SEARCH_INIT;
    request.query = query;
    request.strict = strict;
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = nullptr;
    TRY_CLIENT(
        mailseek_search(daemon->client, user, &corpus_folder, &request, &result, &client_err));
    add_ranges(&answer->definite, &mailseek_result_folder(result, 0)->definite);
    add_ranges(&answer->maybe, &mailseek_result_folder(result, 0)->maybe);
    return MS_OK;
}
