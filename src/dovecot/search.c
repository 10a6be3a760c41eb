#include "dovecot/search.h"

#include "dovecot/question.h"

/* Newest first. There is seldom more than one. */
static struct ms_search *searches;

void ms_search_begin(struct mail_search_context *context)
{
    struct ms_search *search = i_new(struct ms_search, 1);
    search->next = searches;
    search->context = context;
    i_array_init(&search->rankings, 1);
    searches = search;
}

void ms_search_end(struct mail_search_context *context)
{
    struct ms_search **place = &searches;
    while (*place != NULL && (*place)->context != context)
        place = &(*place)->next;
    struct ms_search *search = *place;
    if (search == NULL)
        return;
    *place = search->next;

    struct ms_ranking *ranking;
    array_foreach_modifiable (&search->rankings, ranking)
        mailseek_result_free(&ranking->scores);
    array_free(&search->rankings);
    if (array_is_created(&search->candidates))
        array_free(&search->candidates);
    mailseek_result_free(&search->early_answer);
    i_free(search);
}

struct ms_search *ms_search_of(const struct mail_search_context *context)
{
    struct ms_search *search = searches;
    while (search != NULL && search->context != context)
        search = search->next;
    return search;
}

struct ms_search *ms_search_in(const struct mailbox *box)
{
    struct ms_search *search = searches;
    while (search != NULL && search->context->transaction->box != box)
        search = search->next;
    return search;
}

struct ms_search *ms_search_with(const struct mailbox_transaction_context *transaction)
{
    struct ms_search *search = searches;
    while (search != NULL && search->context->transaction != transaction)
        search = search->next;
    return search;
}

static void add_candidates(struct ms_search *search, const ARRAY_TYPE(seq_range) * uids)
{
    const struct seq_range *range;
    array_foreach (uids, range) {
        uint32_t first;
        uint32_t last;
        mailbox_get_seq_range(search->context->transaction->box, range->seq1, range->seq2, &first,
                              &last);
        if (first != 0)
            seq_range_array_add_range(&search->candidates, first, last);
    }
}

void ms_search_narrow(struct ms_search *search, const struct fts_result *result)
{
    /* These two kinds of search do something with each message that fails. */
    if (search->context->args->stop_on_nonmatch || search->context->update_result != NULL)
        return;
    i_array_init(&search->candidates, array_count(&result->definite_uids) + 1);
    add_candidates(search, &result->definite_uids);
    add_candidates(search, &result->maybe_uids);
}

uint32_t ms_search_next_candidate(struct ms_search *search, uint32_t seq)
{
    if (!array_is_created(&search->candidates))
        return seq;
    unsigned int count;
    const struct seq_range *ranges = array_get(&search->candidates, &count);
    while (search->next_candidate < count && ranges[search->next_candidate].seq2 < seq)
        search->next_candidate++;
    return search->next_candidate < count ? I_MAX(seq, ranges[search->next_candidate].seq1) : 0;
}

/* Scores compare only within one reply, so a virtual mailbox asks about all folders at once. */
static const struct mailseek_result *ranking_for(struct ms_search *search,
                                                 const struct ms_folder *folder)
{
    struct ms_ranking *ranking;
    array_foreach_modifiable (&search->rankings, ranking) {
        if (ranking->account == folder->account)
            return ranking->scores;
    }
    ranking = array_append_space(&search->rankings);
    ranking->account = folder->account;
    MS_AUTO(ms_question_clear)
    struct ms_question question = ms_question_scores(search->context->args->args);
    bool is_virtual = folder->box != search->context->transaction->box;
    if (question.query != NULL)
        ms_question_ask(&question, folder->account, is_virtual ? NULL : &folder->id,
                        &ranking->scores);
    return ranking->scores;
}

static const struct mailseek_folder *scores_in(struct ms_search *search, struct mailbox *box)
{
    struct ms_folder folder;
    if (ms_account_of(box->list) == NULL || ms_folder_identify(box, &folder) < 0)
        return NULL;
    const struct mailseek_result *ranking = ranking_for(search, &folder);
    return ranking != NULL ? ms_folder_find(&folder, ranking) : NULL;
}

static int compare_with_score(const void *uid, const void *score)
{
    uint32_t wanted = *(const uint32_t *)uid;
    uint32_t found = ((const struct mailseek_score *)score)->uid;
    return (wanted > found) - (wanted < found);
}

const char *ms_search_relevancy(struct ms_search *search, struct mail *mail)
{
    struct mail *real;
    if (mail_get_backend_mail(mail, &real) < 0)
        return NULL;
    if (search->scored_box != real->box) {
        search->scored_box = real->box;
        search->scored_folder = scores_in(search, real->box);
    }
    const struct mailseek_folder *folder = search->scored_folder;
    if (folder == NULL || folder->score_count == 0)
        return NULL;
    const struct mailseek_score *score =
        bsearch(&real->uid, folder->scores, folder->score_count, sizeof *score, compare_with_score);
    if (score == NULL)
        return NULL;
    i_snprintf(search->score_text, sizeof search->score_text, "%u", score->relevancy);
    return search->score_text;
}
