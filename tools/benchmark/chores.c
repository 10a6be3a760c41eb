/* The chores part: the dull paths of the daemon, through libmailseek and through the CLI. */
#include <stdlib.h>

#include "rota.h"

#define PAGE_HITS 20
#define MATCHES_ALL "from:" GENERATED_SENDER_WORD
#define MATCHES_ONE "body:" RARE_WORD
#define SINGLE_EXPUNGES 5

static enum ms_status stop(struct scene *scene, struct ms_error *)
{
    daemon_stop(&scene->daemon);
    return MS_OK;
}

static enum ms_status start(struct scene *scene, struct ms_error *err)
{
    return daemon_start(&scene->daemon, err);
}

static enum ms_status restart(struct scene *scene, struct ms_error *err)
{
    daemon_stop(&scene->daemon);
    return start(scene, err);
}

static enum ms_status restart_cold(struct scene *scene, struct ms_error *err)
{
    daemon_stop(&scene->daemon);
    entry_evict_index(&scene->entry);
    return start(scene, err);
}

static enum ms_status index_all(struct scene *scene, struct ms_error *err)
{
    MS_TRY(start(scene, err));
    MS_TRY(daemon_index(&scene->daemon, CORPUS_USER, err));
    daemon_wait_for_upkeep();
    return MS_OK;
}

static enum ms_status expect_count(uint32_t found, uint32_t expected, struct ms_error *err)
{
    if (found != expected)
        return ms_fail(err, MS_FAILED, "%u hits where %u were expected", found, expected);
    return MS_OK;
}

static enum ms_status expect_uids(const struct scene *scene, const char *query, uint32_t count,
                                  struct ms_error *err)
{
    MS_AUTO(answer_clear) struct answer answer = {};
    MS_TRY(daemon_search(&scene->daemon, CORPUS_USER, query, true, &answer, err));
    return expect_count(ms_uids_size(&answer.definite), count, err);
}

static enum ms_status search_rare(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, MATCHES_ONE, 1, err);
}

/* Every sender's address has it. */
static enum ms_status search_letter(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, "e", scene->corpus->count, err);
}

static enum ms_status list_uids(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, MATCHES_ALL, scene->corpus->count, err);
}

static enum ms_status rank(const struct scene *scene, uint32_t limit, struct ms_error *err)
{
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = MATCHES_ALL;
    search.reply = MAILSEEK_REPLY_HITS;
    search.limit = limit;
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = nullptr;
    TRY_CLIENT(mailseek_search(scene->daemon.client, CORPUS_USER, &corpus_folder, &search, &result,
                               &client_err));
    return expect_count(mailseek_result_summary(result)->total, scene->corpus->count, err);
}

static enum ms_status rank_page(struct scene *scene, struct ms_error *err)
{
    return rank(scene, PAGE_HITS, err);
}

static enum ms_status rank_all(struct scene *scene, struct ms_error *err)
{
    return rank(scene, 0, err);
}

static enum ms_status ask_for_pass(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_index(scene->daemon.client, CORPUS_USER, &corpus_folder, UINT32_MAX, 0,
                              &client_err));
    return MS_OK;
}

static enum ms_status store_message(struct scene *scene, struct ms_error *err)
{
    scene_next_message(scene);
    return corpus_deliver(scene->corpus, scene->message, err);
}

static enum ms_status deliver_by_index(struct scene *scene, struct ms_error *err)
{
    MS_TRY(ask_for_pass(scene, err));
    return daemon_index(&scene->daemon, CORPUS_USER, err);
}

static enum ms_status deliver_by_push(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_push(scene->daemon.client, CORPUS_USER, &corpus_folder,
                             scene->corpus->count, 0, scene->message->str, scene->message->len,
                             &client_err));
    return MS_OK;
}

static enum ms_status rescan(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_rescan(scene->daemon.client, CORPUS_USER, &corpus_folder, &client_err));
    return MS_OK;
}

static enum ms_status expunge_one(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_expunge(scene->daemon.client, CORPUS_USER, &corpus_folder, scene_uid(scene),
                                &client_err));
    return MS_OK;
}

static enum ms_status expunge_batch(struct scene *scene, struct ms_error *err)
{
    uint32_t count = scene->recipe->count / EXPUNGE_ONE_IN;
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    TRY_CLIENT(mailseek_batch_new(scene->daemon.client, &batch, &client_err));
    for (uint32_t i = 1; i <= count; i++)
        TRY_CLIENT(mailseek_batch_expunge(batch, CORPUS_USER, &corpus_folder, i * EXPUNGE_ONE_IN,
                                          &client_err));
    TRY_CLIENT(mailseek_batch_finish(batch, &client_err));
    return expect_uids(scene, MATCHES_ALL, scene->corpus->count - SINGLE_EXPUNGES - count, err);
}

static enum ms_status optimize(struct scene *scene, struct ms_error *err)
{
    TRY_CLIENT(mailseek_optimize(scene->daemon.client, CORPUS_USER, &client_err));
    return MS_OK;
}

static enum ms_status ask_status(struct scene *scene, struct ms_error *err)
{
    uint32_t checkpoint, checksum;
    TRY_CLIENT(mailseek_checkpoint(scene->daemon.client, CORPUS_USER, &corpus_folder, &checkpoint,
                                   &checksum, &client_err));
    return expect_count(checkpoint, scene->corpus->count, err);
}

static enum ms_status mark_seen(struct scene *scene, struct ms_error *err)
{
    return corpus_mark_seen(scene->corpus, scene_uid(scene), err);
}

static enum ms_status state_flag(struct scene *scene, struct ms_error *err)
{
    const struct mailseek_range one = {scene_uid(scene), scene_uid(scene)};
    TRY_CLIENT(mailseek_flags(scene->daemon.client, CORPUS_USER, &corpus_folder, MAILSEEK_FLAGS_ADD,
                              &(struct mailseek_uids){&one, 1}, "\\Flagged", &client_err));
    return MS_OK;
}

/* For the verbs that name no folder. `last` may be NULL. */
static enum ms_status send_verb(const struct scene *scene, const char *verb, const char *first,
                                const char *second, const char *last, struct ms_error *err)
{
    const char *request[] = {verb, CORPUS_USER, "", "", "0", first, second, last, nullptr};
    char **fields;
    TRY_CLIENT(mailseek_request(scene->daemon.client, request, &fields, &client_err));
    free(fields);
    return MS_OK;
}

static enum ms_status label_one(struct scene *scene, struct ms_error *err)
{
    g_autofree char *name = g_strdup_printf("one%u", scene->round);
    return send_verb(scene, "LABEL", "add", name, MATCHES_ONE, err);
}

static enum ms_status label_all(struct scene *scene, struct ms_error *err)
{
    g_autofree char *name = g_strdup_printf("all%u", scene->round);
    return send_verb(scene, "LABEL", "add", name, MATCHES_ALL, err);
}

static enum ms_status search_label(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, "label:one1", 1, err);
}

static enum ms_status save_search(struct scene *scene, struct ms_error *err)
{
    g_autofree char *name = g_strdup_printf("rare%u", scene->round);
    return send_verb(scene, "SAVE", MATCHES_ONE " OR label:one1", name, nullptr, err);
}

static enum ms_status search_saved(struct scene *scene, struct ms_error *err)
{
    return expect_uids(scene, "saved:rare1", 1, err);
}

static enum ms_status cli_search(struct scene *scene, struct ms_error *err)
{
    return daemon_run_cli(&scene->daemon, "search", MATCHES_ONE, err);
}

static enum ms_status cli_status(struct scene *scene, struct ms_error *err)
{
    return daemon_run_cli(&scene->daemon, "status", nullptr, err);
}

static enum ms_status cli_index(struct scene *scene, struct ms_error *err)
{
    return daemon_run_cli(&scene->daemon, "index", nullptr, err);
}

static enum ms_status embedded_search(struct scene *scene, struct ms_error *err)
{
    const struct entry *entry = &scene->entry;
    g_autofree char *cli = program_path("mailseek");
    g_autofree char *index = g_build_filename(entry->dir, "embedded", nullptr);
    const char *query = MATCHES_ONE;
    const char *argv[] = {cli,       "search", "--mail",   scene->corpus->maildir,
                          "--index", index,    "--engine", entry->variant,
                          query,     nullptr};
    return process_run(argv, entry->log, err);
}

static const struct chore chores[] = {
    {"start-up", stop, start, 3, PLAIN},
    {"first search of a user, cold", restart_cold, search_rare, 3, PLAIN},
    {"first search of a user", restart, search_rare, 3, PLAIN},
    {"the same search again", nullptr, search_rare, 5, PLAIN},
    {"STATUS", nullptr, ask_status, 5, PLAIN},
    {"one letter", nullptr, search_letter, 3, PLAIN},
    {"all messages match: UIDs", nullptr, list_uids, 3, PLAIN},
    {"all messages match: first page", nullptr, rank_page, 3, PLAIN},
    {"all messages match: every hit", nullptr, rank_all, 3, PLAIN},
    {"first pass with nothing new", restart, ask_for_pass, 3, UNAWAITED},
    {"later pass with nothing new", nullptr, ask_for_pass, 3, UNAWAITED},
    {"first delivery by INDEX", store_message, deliver_by_index, 1, PLAIN},
    {"later delivery by INDEX", store_message, deliver_by_index, 9, WRITES},
    {"one delivery by PUSH", store_message, deliver_by_push, 9, WRITES},
    {"search after a file got a flag", mark_seen, search_rare, 9, PLAIN},
    {"search after a delivery that is not indexed", store_message, search_rare, 5, PLAIN},
    {"CLI: index", nullptr, cli_index, 5, PLAIN},
    {"CLI: search", nullptr, cli_search, 5, PLAIN},
    {"CLI: status", nullptr, cli_status, 5, PLAIN},
    {"CLI with --mail: first search, which indexes", nullptr, embedded_search, 1, PLAIN},
    {"CLI with --mail: search", nullptr, embedded_search, 3, PLAIN},
    {"CLI with --mail: search after a delivery", store_message, embedded_search, 3, PLAIN},
    {"FLAGS for one message", cli_index, state_flag, 5, PLAIN},
    {"labelling one message", nullptr, label_one, 5, PLAIN},
    {"search for that label", nullptr, search_label, 5, PLAIN},
    {"saving a search", nullptr, save_search, 5, PLAIN},
    {"that saved search", nullptr, search_saved, 5, PLAIN},
    {"labelling all messages", nullptr, label_all, 1, PLAIN},
    {"rescan", nullptr, rescan, 3, PLAIN},
    {"expunging one message", nullptr, expunge_one, SINGLE_EXPUNGES, WRITES},
    {"expunging a tenth, in one batch", nullptr, expunge_batch, 1, WRITES},
    {"optimize after that", nullptr, optimize, 1, PLAIN},
};

enum ms_status chores_run(const struct request *request, struct ms_error *err)
{
    return rota_run(&(struct rota){index_all, chores, G_N_ELEMENTS(chores)}, request, err);
}
