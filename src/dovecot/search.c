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
    while (*place != nullptr && (*place)->context != context)
        place = &(*place)->next;
    struct ms_search *search = *place;
    if (search == nullptr)
        return;
    *place = search->next;

    struct ms_ranking *ranking;
    array_foreach_modifiable (&search->rankings, ranking)
        mailseek_result_free(&ranking->scores);
    array_free(&search->rankings);
    ms_candidates_free(&search->candidates);
    mailseek_result_free(&search->early_answer);
    i_free(search);
}

struct ms_search *ms_search_of(const struct mail_search_context *context)
{
    struct ms_search *search = searches;
    while (search != nullptr && search->context != context)
        search = search->next;
    return search;
}

struct ms_search *ms_search_in(const struct mailbox *box)
{
    struct ms_search *search = searches;
    while (search != nullptr && search->context->transaction->box != box)
        search = search->next;
    return search;
}

struct ms_search *ms_search_with(const struct mailbox_transaction_context *transaction)
{
    struct ms_search *search = searches;
    while (search != nullptr && search->context->transaction != transaction)
        search = search->next;
    return search;
}

/* Dovecot's own loop also sorts, and reads ahead for fields that the caller has announced. */
static bool wants_only_hits(const struct mail_search_context *context)
{
    return context->sort_program == nullptr && context->wanted_fields == 0 &&
           context->wanted_headers == nullptr;
}

bool ms_search_narrow(struct ms_search *search, const struct mailseek_uids *definite,
                      const ARRAY_TYPE(seq_range) * maybes)
{
    const struct mail_search_context *context = search->context;
    /* Such a search must come to the first message that fails. */
    if (context->args->stop_on_nonmatch)
        return false;
    search->candidates = ms_candidates_new(context->transaction->box, definite, maybes);
    search->is_settled =
        array_is_empty(maybes) && ms_keys_are_ours(context->args->args) && wants_only_hits(context);
    return true;
}

struct mail *ms_search_next_hit(struct ms_search *search)
{
    struct mail_search_context *context = search->context;
    uint32_t seq = ms_candidates_next(search->candidates, context->seq + 1);
    if (seq == 0)
        return nullptr;
    if (array_is_empty(&context->mails)) {
        struct mail *mail = mail_alloc(context->transaction, 0, nullptr);
        array_push_back(&context->mails, &mail);
    }
    struct mail *hit = array_idx_elem(&context->mails, 0);
    context->seq = context->progress_cur = seq;
    mail_set_seq(hit, seq);
    return hit;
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
    if (question.query != nullptr)
        ms_question_ask(&question, folder->account, is_virtual ? nullptr : &folder->id,
                        &ranking->scores);
    return ranking->scores;
}

static const struct mailseek_folder *scores_in(struct ms_search *search, struct mailbox *box)
{
    struct ms_folder folder;
    if (ms_account_of(box->list) == nullptr || ms_folder_identify(box, &folder) < 0)
        return nullptr;
    const struct mailseek_result *ranking = ranking_for(search, &folder);
    return ranking != nullptr ? ms_folder_find(&folder, ranking) : nullptr;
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
        return nullptr;
    if (search->scored_box != real->box) {
        search->scored_box = real->box;
        search->scored_folder = scores_in(search, real->box);
    }
    const struct mailseek_folder *folder = search->scored_folder;
    if (folder == nullptr || folder->score_count == 0)
        return nullptr;
    const struct mailseek_score *score =
        bsearch(&real->uid, folder->scores, folder->score_count, sizeof *score, compare_with_score);
    if (score == nullptr)
        return nullptr;
    i_snprintf(search->score_text, sizeof search->score_text, "%u", score->relevancy);
    return search->score_text;
}
