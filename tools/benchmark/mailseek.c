/* Our own product, once per engine, with default settings. The daemon indexes; searches come
 * through its socket, through the CLI, and straight from the service in this process. */
#include "daemon.h"
#include "query/parse.h"
#include "service/search/search.h"

struct embedded {
    struct ms_config *config;
    struct ms_service *service;
};

static const char *variant(size_t index)
{
    return ms_engine_drivers[index] != nullptr ? ms_engine_drivers[index]->name : nullptr;
}

static enum ms_status index_all(const struct entry *entry, struct meter *meter,
                                struct ms_error *err)
{
    MS_AUTO(daemon_stop) struct daemon daemon = {.entry = entry};
    MS_TRY(daemon_start(&daemon, err));
    MS_TRY(daemon_index(&daemon, CORPUS_USER, err));
    meter_stop_clock(meter);
    daemon_wait_for_upkeep();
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

static enum ms_status socket_search(void *session, const struct search *search, bool strict,
                                    struct answer *answer, struct ms_error *err)
{
    return daemon_search(session, CORPUS_USER, search->text, strict, answer, err);
}

static enum ms_status cli_search(void *session, const struct search *search,
                                 [[maybe_unused]] bool strict, struct answer *,
                                 struct ms_error *err)
{
    return daemon_run_cli(session, "search", search->text, err);
}

static enum ms_status embedded_open(const struct entry *entry, void **session_r,
                                    struct ms_error *err)
{
    struct embedded *embedded = g_new0(struct embedded, 1);
    *session_r = embedded;
    g_autofree char *path = daemon_config_path(entry);
    MS_TRY(ms_config_load(path, &embedded->config, err));
    return ms_service_open(embedded->config, &embedded->service, err);
}

static enum ms_status embedded_search(void *session, const struct search *search, bool strict,
                                      struct answer *answer, struct ms_error *err)
{
    const struct embedded *embedded = session;
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_query_parse(search->text, &query, err));
    const struct ms_mailbox_ref mailbox = {
        .name = CORPUS_FOLDER, .guid = CORPUS_GUID, .uidvalidity = CORPUS_UIDVALIDITY};
    const struct ms_search request = {.mailbox = &mailbox, .query = query, .strict = strict};
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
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
    .index_dir = DAEMON_STATE_DIR,
    .ways = {{"socket", false, daemon_open, socket_search, daemon_close, nullptr},
             {IN_PROCESS, false, embedded_open, embedded_search, embedded_close, nullptr},
             {"CLI", true, daemon_open, cli_search, daemon_close, nullptr}},
};
