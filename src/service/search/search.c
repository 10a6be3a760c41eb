/* A search from its request to its UID sets. */
#include "base/metrics.h"
#include "service/census.h"
#include "service/config/config_search.h"
#include "service/indexing/attachments.h"
#include "service/indexing/tiers.h"
#include "service/personal/saved.h"
#include "service/resolve.h"
#include "service/search/filtering.h"
#include "service/search/searching.h"
#include "service/users/placement.h"

static void folder_result_free(void *element)
{
    struct ms_folder_result *folder = element;
    g_free(folder->name);
    ms_uids_clear(&folder->definite);
    ms_uids_clear(&folder->maybe);
    g_clear_pointer(&folder->scores, g_array_unref);
    g_free(folder);
}

static struct ms_search_result *result_new(void)
{
    struct ms_search_result *result = g_new0(struct ms_search_result, 1);
    result->folders = g_ptr_array_new_with_free_func(folder_result_free);
    result->hits = g_ptr_array_new_with_free_func(ms_hit_free);
    return result;
}

void ms_search_result_free(struct ms_search_result **result)
{
    if (*result == nullptr)
        return;
    g_ptr_array_unref((*result)->hits);
    g_ptr_array_unref((*result)->folders);
    g_clear_pointer(result, g_free);
}

static void unindexed_match_clear(void *element)
{
    ms_message_clear(&((struct ms_unindexed_match *)element)->summary);
}

static void searching_clear(struct ms_searching *run)
{
    for (guint i = 0; run->folders != nullptr && i < run->mailboxes->len; i++) {
        ms_uids_clear(&run->folders[i].vanished);
        ms_uids_clear(&run->folders[i].unindexed);
    }
    g_free(run->folders);
    g_clear_pointer(&run->mailboxes, g_ptr_array_unref);
    ms_answer_clear(&run->answer);
    g_clear_pointer(&run->group_answers, g_hash_table_unref);
    g_clear_pointer(&run->signals, g_ptr_array_unref);
    g_array_unref(run->unindexed_matches);
}

static enum ms_status find_mailboxes(struct ms_searching *run, const struct ms_snapshot *snapshot,
                                     bool *exists_r, struct ms_error *err)
{
    const struct ms_mailbox_ref *ref = run->search->mailbox;
    enum ms_status status = ms_resolve_for_reading(run->user, snapshot, ref, &run->mailboxes, err);
    *exists_r = status != MS_NOT_FOUND;
    if (*exists_r || ref == nullptr)
        return status;
    if (!run->search->indexed_only && ref->guid[0] == '\0' && ref->uidvalidity == 0)
        return status;
    struct ms_mailbox_id id = {.uidvalidity = ref->uidvalidity};
    g_strlcpy(id.guid, ref->guid, sizeof id.guid);
    run->mailboxes = ms_mailbox_array_new();
    g_ptr_array_add(run->mailboxes, ms_mailbox_new(ref->name, &id));
    return MS_OK;
}

static enum ms_status ask_index(struct ms_searching *run, struct ms_error *err)
{
    struct ms_user *user = run->user;
    const struct ms_search *search = run->search;
    MS_TRY(ms_view_update(user->view, run->txn, run->mailboxes, err));
    for (guint i = 0; i < run->mailboxes->len; i++) {
        run->folders[i].places = ms_view_scope(user->view)->folders[i].places;
        run->folders[i].sieve = ms_view_sieve(user->view, i);
    }
    bool rank = search->reply == MS_REPLY_SCORES ||
                (search->reply == MS_REPLY_HITS && search->sort == MS_SORT_RELEVANCE);
    run->budget = ms_budget_start(user->service->config->index_time_ms);
    if (ms_query_has_filter(search->query, MS_FILTER_FOLDER))
        return ms_searching_evaluate_in_folders(run, rank, err);
    return ms_evaluate(user->service->driver, user->engine, user->view,
                       &(struct ms_question){search->query, nullptr, rank}, &run->budget,
                       &run->answer, err);
}

/* Finds what the index does not know of the folder: mail that came, and mail that went. */
static enum ms_status compare_with_source(struct ms_searching *run, guint index,
                                          bool promises_unknown, struct ms_error *err)
{
    struct ms_mailbox *mailbox = run->mailboxes->pdata[index];
    struct ms_search_folder *folder = &run->folders[index];
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(run->user, mailbox, &census, err));
    ms_census_apply(&census, mailbox, &folder->vanished);
    /* A pass with nothing to index stores the listing, which spares later searches from it. */
    if (census.taken && mailbox->stamp != 0 && mailbox->number != 0 && mailbox->pending.count == 0)
        ms_user_request_pass(run->user, mailbox->name);

    folder->unindexed = ms_uids_copy(&mailbox->pending);
    if (run->search->indexed_only) {
        /* A client that was told a checkpoint relies on all the mail below it, whether that
         * turned up late or awaits a rebuild. */
        if (!promises_unknown)
            ms_uids_keep_range(&folder->unindexed, 1, mailbox->promised);
        if (folder->unindexed.count > 0 && run->user->source != nullptr)
            ms_user_request_pass(run->user, mailbox->name);
    }
    ms_uids_unite(&folder->unindexed, &mailbox->unread);
    if (!ms_query_reaches(run->search->query, mailbox->name))
        ms_uids_clear(&folder->unindexed);
    ms_attachments_request_completion(run->user, mailbox);
    return MS_OK;
}

static void add_score(struct ms_folder_result *result, uint32_t uid, float score)
{
    if (result->scores != nullptr)
        g_array_append_val(result->scores, ((struct ms_uid_score){uid, score}));
}

static int compare_scored_uids(const void *a, const void *b)
{
    uint32_t first = ((const struct ms_uid_score *)a)->uid;
    uint32_t second = ((const struct ms_uid_score *)b)->uid;
    return (first > second) - (first < second);
}

static void collect_placed(const struct ms_searching *run, const struct ms_search_folder *folder)
{
    struct ms_folder_result *result = folder->result;
    struct ms_sifting sifting = ms_searching_sift(folder, &folder->answer->possible);
    for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
        if (!ms_searching_keeps(folder, place))
            continue;
        bool definite = ms_bitset_has(&folder->answer->definite, place->message);
        ms_uids_add(definite ? &result->definite : &result->maybe, place->uid);
        if (result->scores != nullptr)
            add_score(result, place->uid, ms_searching_score(run, place->message));
    }
}

static void collect_unplaced(const struct ms_searching *run, guint index)
{
    const struct ms_search_folder *folder = &run->folders[index];
    struct ms_folder_result *result = folder->result;
    MS_AUTO_UIDS struct ms_uids unplaced = {};
    for (guint i = 0; i < run->unindexed_matches->len; i++) {
        const struct ms_unindexed_match *match =
            &g_array_index(run->unindexed_matches, struct ms_unindexed_match, i);
        if (match->folder == index)
            ms_uids_add(&unplaced, match->uid);
    }
    if (unplaced.count == 0 && folder->unindexed.count == 0)
        return;
    ms_uids_unite(&result->definite, &unplaced);
    ms_uids_unite(&result->maybe, &folder->unindexed);
    if (result->scores == nullptr)
        return;
    ms_uids_unite(&unplaced, &folder->unindexed);
    for (uint32_t uid = 0; (uid = ms_uids_next(&unplaced, uid)) != 0;)
        add_score(result, uid, MS_LEAST_SCORE);
    g_array_sort(result->scores, compare_scored_uids);
}

static void collect_folder(struct ms_searching *run, guint index, struct ms_search_result *result)
{
    struct ms_search_folder *folder = &run->folders[index];
    folder->result = g_new(struct ms_folder_result, 1);
    *folder->result = (struct ms_folder_result){
        .name = g_strdup(folder->mailbox->name),
        .id = folder->mailbox->id,
        .checkpoint = ms_mailbox_checkpoint(folder->mailbox),
    };
    g_ptr_array_add(result->folders, folder->result);
    GArray *scores = nullptr;
    if (run->search->reply == MS_REPLY_SCORES)
        scores = folder->result->scores = g_array_new(FALSE, FALSE, sizeof(struct ms_uid_score));

    collect_placed(run, folder);
    collect_unplaced(run, index);
    result->total += ms_uids_size(&folder->result->definite);
    result->unnumbered += folder->mailbox->unnumbered;
    result->unsettled += ms_uids_size(&folder->result->maybe);
    for (guint i = 0; scores != nullptr && i < scores->len; i++)
        result->best_score =
            MAX(result->best_score, g_array_index(scores, struct ms_uid_score, i).score);
}

struct request {
    const struct ms_search *search;
    struct ms_search_result **result_r;
};

static enum ms_status answer(struct ms_user *user, const struct ms_snapshot *snapshot,
                             void *context, struct ms_error *err)
{
    const struct request *request = context;
    MS_AUTO(searching_clear)
    struct ms_searching run = {
        .user = user,
        .search = request->search,
        .txn = snapshot->usable ? snapshot->txn : nullptr,
        .meta = &snapshot->meta,
        .unindexed_matches = g_array_new(FALSE, FALSE, sizeof(struct ms_unindexed_match)),
    };
    g_array_set_clear_func(run.unindexed_matches, unindexed_match_clear);
    bool exists;
    MS_TRY(find_mailboxes(&run, snapshot, &exists, err));
    run.folders = g_new0(struct ms_search_folder, run.mailboxes->len);
    for (guint i = 0; i < run.mailboxes->len; i++)
        run.folders[i] =
            (struct ms_search_folder){.mailbox = run.mailboxes->pdata[i], .answer = &run.answer};
    MS_TRY(ms_filtering_bind(user, snapshot,
                             run.search->mailbox == nullptr ? run.mailboxes : nullptr,
                             run.search->query, err));

    /* The checkpoint that a LOOKUP's client relies on may be another replica's. */
    bool moved = run.search->indexed_only &&
                 ms_placement_may_have_moved(user->service->config->placement, user->name);
    if (moved && user->source == nullptr && run.mailboxes->len > 0 &&
        ms_mailbox_checkpoint(run.mailboxes->pdata[0]) == 0)
        return ms_fail(err, MS_FAILED, "the folder's mail has not been pushed to this replica");

    /* The index goes first, while the records are still as the catalog holds them. */
    if (run.txn != nullptr)
        MS_TRY(ask_index(&run, err));
    if (run.answer.scores != nullptr)
        MS_TRY(ms_searching_rank(&run, snapshot, err));
    for (guint i = 0; exists && i < run.mailboxes->len; i++)
        MS_TRY(compare_with_source(&run, i, snapshot->meta.recovered || moved, err));
    ms_tiers_note_search(&run);
    ms_searching_settle(&run);

    MS_AUTO(ms_search_result_free) struct ms_search_result *result = result_new();
    for (guint i = 0; i < run.mailboxes->len; i++)
        collect_folder(&run, i, result);
    ms_metric_observe(MS_METRIC_LOOKUP_CANDIDATES, (int64_t)result->total + result->unsettled);
    if (run.search->reply == MS_REPLY_HITS)
        MS_TRY(ms_searching_list_hits(&run, result, err));
    ms_metric_add(MS_METRIC_MAYBES_UNSETTLED, result->unsettled);
    *request->result_r = g_steal_pointer(&result);
    return MS_OK;
}

void ms_service_prepare_query(struct ms_service *service, struct ms_query *query, bool strict)
{
    if (!strict && !service->config->search_strict)
        ms_query_add_stems(query, service->stemmer);
    const struct ms_prefix_rule *rule = ms_config_prefix_rule(service->config);
    if (rule != nullptr)
        ms_query_narrow(query, rule);
}

enum ms_status ms_service_search(struct ms_service *service, const char *user_name,
                                 const struct ms_search *search, struct ms_search_result **result_r,
                                 struct ms_error *err)
{
    if (!service->config->search)
        return ms_fail(err, MS_FAILED, "searching is turned off (fts_search: false)");
    MS_TRY(ms_service_plan(service, user_name, search->query, search->strict, err));
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    return ms_user_read(user, answer, &(struct request){search, result_r}, err);
}
