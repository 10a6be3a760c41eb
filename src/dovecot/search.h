/* What we keep about each search while Dovecot runs it. The FTS interface has no place for that, so
 * the storage hooks begin and end it. */
#pragma once

#include "dovecot/account.h"
#include "dovecot/candidates.h"

struct ms_ranking {
    struct ms_account *account;
    struct mailseek_result *scores; /* NULL if there are none */
};

struct ms_search {
    struct ms_search *next;
    struct mail_search_context *context;

    bool prepared; /* the next two are set */
    uint32_t checkpoint;
    struct mailseek_result *early_answer; /* for the top level of keys, if any are ours */
    bool looked_up;

    struct ms_candidates *candidates; /* NULL if any message may match */
    bool is_settled;                  /* each of them does, and is wanted in their order */

    ARRAY(struct ms_ranking) rankings;
    const struct mailbox *scored_box;            /* the last one that a score was wanted in, */
    const struct mailseek_folder *scored_folder; /* and its scores or NULL */
    char score_text[MAX_INT_STRLEN];
};

void ms_search_begin(struct mail_search_context *context);
void ms_search_end(struct mail_search_context *context);
/* Each gives the newest that fits, or NULL. */
struct ms_search *ms_search_of(const struct mail_search_context *context);
struct ms_search *ms_search_in(const struct mailbox *box);
struct ms_search *ms_search_with(const struct mailbox_transaction_context *transaction);

/* Tells the search that no other messages can match. Returns whether it will step over those. */
bool ms_search_narrow(struct ms_search *search, const struct mailseek_uids *definite,
                      const ARRAY_TYPE(seq_range) * maybes);
/* The next hit of a search that is settled, or NULL. Dovecot's context owns it. */
struct mail *ms_search_next_hit(struct ms_search *search);

/* The mail's relevancy, which lasts until the next call, or NULL. The daemon ranks only when the
 * first is asked for, as few searches want any. */
const char *ms_search_relevancy(struct ms_search *search, struct mail *mail);
