#include "dovecot/question.h"

static bool is_group(const struct mail_search_arg *key)
{
    return key->type == SEARCH_OR || key->type == SEARCH_SUB;
}

static bool is_text_key(const struct mail_search_arg *key)
{
    switch (key->type) {
    case SEARCH_BODY:
    case SEARCH_TEXT:
    case SEARCH_HEADER:
    case SEARCH_HEADER_ADDRESS:
    case SEARCH_HEADER_COMPRESS_LWSP:
        return !key->no_fts;
    default:
        return false;
    }
}

bool ms_key_is_ours(const struct mail_search_arg *key)
{
    return is_group(key) ? ms_keys_are_ours(key->value.subargs) : is_text_key(key);
}

bool ms_keys_are_ours(const struct mail_search_arg *keys)
{
    for (; keys != nullptr; keys = keys->next) {
        if (!ms_key_is_ours(keys))
            return false;
    }
    return true;
}

static void add_key(struct ms_question *question, const struct mail_search_arg *key)
{
    struct mailseek_query *query = question->query;
    const char *value = key->value.str;
    question->fuzzy |= key->fuzzy;
    if (key->match_not)
        mailseek_query_not(query);
    if (is_group(key)) {
        mailseek_query_begin(query, key->type == SEARCH_OR ? MAILSEEK_ANY_OF : MAILSEEK_ALL_OF);
        for (key = key->value.subargs; key != nullptr; key = key->next)
            add_key(question, key);
        mailseek_query_end(query);
    } else if (key->type == SEARCH_BODY) {
        mailseek_query_body(query, value, strlen(value));
    } else if (key->type == SEARCH_TEXT) {
        mailseek_query_text(query, value, strlen(value));
    } else {
        mailseek_query_header(query, key->hdr_field_name, value, strlen(value));
    }
}

/* The outermost group opens with its first key, as it may not be empty. */
static void add_outer_key(struct ms_question *question, enum mailseek_group group,
                          const struct mail_search_arg *key)
{
    if (question->query == nullptr) {
        question->query = mailseek_query_new();
        if (question->query == nullptr)
            i_fatal_status(FATAL_OUTOFMEM, "fts-mailseek: out of memory");
        mailseek_query_begin(question->query, group);
    }
    add_key(question, key);
}

struct ms_question ms_question_matches(const struct mail_search_arg *keys,
                                       enum mailseek_group group)
{
    struct ms_question question = {.reply = MAILSEEK_REPLY_UIDS};
    for (; keys != nullptr; keys = keys->next) {
        if (ms_key_is_ours(keys))
            add_outer_key(&question, group, keys);
    }
    mailseek_query_end(question.query);
    return question;
}

static void add_scoring_keys(struct ms_question *question, const struct mail_search_arg *keys)
{
    for (; keys != nullptr; keys = keys->next) {
        if (is_group(keys))
            add_scoring_keys(question, keys->value.subargs);
        else if (is_text_key(keys) && !keys->match_not)
            add_outer_key(question, MAILSEEK_ANY_OF, keys);
    }
}

struct ms_question ms_question_scores(const struct mail_search_arg *keys)
{
    struct ms_question question = {.reply = MAILSEEK_REPLY_SCORES};
    add_scoring_keys(&question, keys);
    mailseek_query_end(question.query);
    return question;
}

void ms_question_clear(struct ms_question *question)
{
    mailseek_query_free(&question->query);
}

int ms_question_ask(const struct ms_question *question, struct ms_account *account,
                    const struct mailseek_mailbox *id, struct mailseek_result **result_r)
{
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.reply = question->reply;
    search.strict = account->strict && !question->fuzzy;
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    if (mailseek_query_finish(question->query, &search.query, &err) != MAILSEEK_OK ||
        mailseek_search(client, account->owner, id, &search, result_r, &err) != MAILSEEK_OK)
        return ms_link_fail(account->link, "search", &err);
    return 0;
}
