/* Dovecot's search keys as a question to the daemon. */
#pragma once

#include "dovecot/account.h"

/* A text key, or a group of nothing else. The daemon answers such a group whole, where Dovecot
 * would ask once for each level of it. */
bool ms_key_is_ours(const struct mail_search_arg *key);
/* Is each key of the list? */
bool ms_keys_are_ours(const struct mail_search_arg *keys);

struct ms_question {
    struct mailseek_query *query; /* NULL if there is nothing to ask */
    enum mailseek_reply reply;
    bool fuzzy; /* some key is */
};

/* Which messages match those keys of the list that are ours? */
struct ms_question ms_question_matches(const struct mail_search_arg *keys,
                                       enum mailseek_group group);
/* How well does each message match the text keys at any depth? */
struct ms_question ms_question_scores(const struct mail_search_arg *keys);
void ms_question_clear(struct ms_question *question);

/* About one folder, or with NULL about all the owner's. The caller frees *result_r. */
int ms_question_ask(const struct ms_question *question, struct ms_account *account,
                    const struct mailseek_mailbox *id, struct mailseek_result **result_r);
