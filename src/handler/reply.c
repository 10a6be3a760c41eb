#include "handler/reply.h"

#include "proto/line.h"

void ms_reply_digits(GString *reply, uint64_t number)
{
    char digits[MS_NUMBER_TEXT_MAX];
    g_string_append_len(reply, digits, ms_number_format(digits, number) - digits);
}

void ms_reply_key(GString *reply, const char *key)
{
    g_string_append_c(reply, '\t');
    g_string_append(reply, key);
    g_string_append_c(reply, '=');
}

void ms_reply_number(GString *reply, const char *key, uint64_t number)
{
    ms_reply_key(reply, key);
    ms_reply_digits(reply, number);
}

void ms_reply_text(GString *reply, const char *key, const char *text)
{
    ms_reply_key(reply, key);
    ms_reply_escaped(reply, text);
}

void ms_reply_uids(GString *reply, const char *key, const struct ms_uids *uids)
{
    ms_reply_key(reply, key);
    ms_uids_format(uids, reply);
}

void ms_reply_escaped(GString *reply, const char *text)
{
    size_t start = reply->len;
    size_t len = strlen(text);
    g_string_set_size(reply, start + 2 * len);
    g_string_truncate(reply, start + ms_escape(text, len, reply->str + start));
}

void ms_reply_folder(GString *reply, const char *name, const struct ms_mailbox_id *id,
                     uint32_t checkpoint)
{
    ms_reply_text(reply, "folder", name);
    ms_reply_text(reply, "guid", id->guid);
    ms_reply_number(reply, "uidvalidity", id->uidvalidity);
    ms_reply_number(reply, "checkpoint", checkpoint);
}

uint32_t ms_relevancy(float score, float best_score)
{
    if (score >= best_score)
        return MS_RELEVANCY_MAX;
    return score > 0 ? 1 + (uint32_t)(score / best_score * (MS_RELEVANCY_MAX - 1)) : 1;
}
