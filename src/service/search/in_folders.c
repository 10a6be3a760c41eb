/* in:FOLDER. The index answers by message, and this filter is about copies. So folders are grouped
 * by which of the query's in: filters they satisfy, and each group gets an answer of its own. */
#include "service/search/searching.h"

/* A character for each in: filter. The caller frees it. */
static char *group_of(const GPtrArray *filters, const char *folder)
{
    GString *group = g_string_new(nullptr);
    for (guint i = 0; i < filters->len; i++) {
        const struct ms_filter *filter = filters->pdata[i];
        if (filter->kind == MS_FILTER_FOLDER)
            g_string_append_c(
                group, ms_filter_holds(filter, &(struct ms_facts){.folder = folder}) ? 'y' : 'n');
    }
    return g_string_free(group, FALSE);
}

static void answer_free(void *answer)
{
    ms_answer_clear(answer);
    g_free(answer);
}

/* A message has one score: its best in any group where it may match. */
static void merge_scores(struct ms_answer *all, struct ms_answer *group)
{
    const struct ms_bitset *found = &group->possible;
    for (uint32_t i = 0; group->scores != nullptr && (i = ms_bitset_next(found, i)) < found->limit;
         i++)
        all->scores[i] = MAX(all->scores[i], group->scores[i]);
    g_clear_pointer(&group->scores, g_free);
}

enum ms_status ms_searching_evaluate_in_folders(struct ms_searching *run, bool rank,
                                                struct ms_error *err)
{
    struct ms_user *user = run->user;
    uint32_t limit = ms_view_messages(user->view)->limit;
    run->answer = (struct ms_answer){ms_bitset_new(limit), ms_bitset_new(limit),
                                     rank ? g_new0(float, limit) : nullptr};
    run->group_answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, answer_free);
    g_autoptr(GPtrArray) filters = ms_query_filters(run->search->query);
    for (guint i = 0; i < run->mailboxes->len; i++) {
        struct ms_search_folder *folder = &run->folders[i];
        g_autofree char *group = group_of(filters, folder->mailbox->name);
        folder->answer = g_hash_table_lookup(run->group_answers, group);
        if (folder->answer != nullptr)
            continue;
        folder->answer = g_new0(struct ms_answer, 1);
        g_hash_table_insert(run->group_answers, g_steal_pointer(&group), folder->answer);
        MS_TRY(ms_evaluate(user->service->driver, user->engine, user->view,
                           &(struct ms_question){run->search->query, folder->mailbox->name, rank},
                           &run->budget, folder->answer, err));
        merge_scores(&run->answer, folder->answer);
    }
    return MS_OK;
}
