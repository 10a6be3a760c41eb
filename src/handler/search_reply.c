#include "handler/search_reply.h"

#include <inttypes.h>

#include "handler/reply.h"
#include "proto/base64.h"

static size_t score_count(const struct ms_folder_result *folder)
{
    return folder->scores != nullptr ? folder->scores->len : 0;
}

static const struct ms_uid_score *score_at(const struct ms_folder_result *folder, size_t index)
{
    return &g_array_index(folder->scores, struct ms_uid_score, index);
}

/* LOOKUP's JSON holds only numbers, up to millions of them, so it is written without a tree. */
static void append_json_uids(GString *json, const struct ms_uids *uids)
{
    char separator = '[';
    for (size_t i = 0; i < uids->count; i++) {
        for (uint64_t uid = uids->ranges[i].first; uid <= uids->ranges[i].last; uid++) {
            g_string_append_c(json, separator);
            ms_reply_digits(json, uid);
            separator = ',';
        }
    }
    g_string_append(json, uids->count > 0 ? "]" : "null");
}

static void append_json_scores(GString *json, const struct ms_folder_result *folder, float best)
{
    for (size_t i = 0; i < score_count(folder); i++) {
        g_string_append(json, i == 0 ? "[{\"UID\":" : "},{\"UID\":");
        ms_reply_digits(json, score_at(folder, i)->uid);
        g_string_append(json, ",\"Value\":");
        ms_reply_digits(json, ms_relevancy(score_at(folder, i)->score, best));
    }
    g_string_append(json, score_count(folder) > 0 ? "}]" : "null");
}

void ms_lookup_reply(const struct ms_search_result *result, GString *reply)
{
    const struct ms_folder_result *folder = g_ptr_array_index(result->folders, 0);
    g_autoptr(GString) json = g_string_new("{\"Definite\":");
    append_json_uids(json, &folder->definite);
    g_string_append(json, ",\"Maybe\":");
    append_json_uids(json, &folder->maybe);
    g_string_append(json, ",\"Scores\":");
    append_json_scores(json, folder, result->best_score);
    g_string_append_c(json, '}');

    g_string_append_c(reply, '\t');
    size_t start = reply->len;
    g_string_set_size(reply, start + ms_base64_encoded_len(json->len));
    ms_base64_encode(json->str, json->len, reply->str + start);
}

/* Appends the element at `index` of a list such as "3:100,9:41". */
static void append_pair(GString *reply, size_t index, uint32_t left, uint32_t right)
{
    if (index > 0)
        g_string_append_c(reply, ',');
    ms_reply_digits(reply, left);
    g_string_append_c(reply, ':');
    ms_reply_digits(reply, right);
}

static void append_matches(GString *reply, const struct ms_folder_result *folder, float best)
{
    ms_reply_uids(reply, "definite", &folder->definite);
    ms_reply_uids(reply, "maybe", &folder->maybe);
    if (folder->scores == nullptr)
        return;
    ms_reply_key(reply, "scores");
    for (size_t i = 0; i < score_count(folder); i++) {
        const struct ms_uid_score *score = score_at(folder, i);
        append_pair(reply, i, score->uid, ms_relevancy(score->score, best));
    }
}

static void append_snippet(GString *reply, const struct ms_hit *hit)
{
    ms_reply_text(reply, "snippet", hit->snippet);
    ms_reply_key(reply, "highlights");
    for (size_t i = 0; i < hit->highlights->len; i++) {
        const struct ms_highlight *mark = &g_array_index(hit->highlights, struct ms_highlight, i);
        append_pair(reply, i, mark->start, mark->start + mark->len);
    }
}

static void append_hit(GString *reply, const struct ms_hit *hit, float best,
                       GHashTable *folder_numbers)
{
    ms_reply_number(reply, "hit", ms_relevancy(hit->score, best));
    ms_reply_key(reply, "places");
    for (size_t i = 0; i < hit->places->len; i++) {
        const struct ms_hit_place *place = &g_array_index(hit->places, struct ms_hit_place, i);
        append_pair(reply, i, GPOINTER_TO_UINT(g_hash_table_lookup(folder_numbers, place->folder)),
                    place->uid);
    }
    g_string_append_printf(reply, "\tdate=%" PRId64, hit->date);
    ms_reply_number(reply, "size", hit->size);
    ms_reply_text(reply, "from", hit->from);
    ms_reply_text(reply, "subject", hit->subject);
    if (hit->shares != nullptr)
        ms_reply_text(reply, "shares", hit->shares);
    if (hit->snippet != nullptr)
        append_snippet(reply, hit);
}

static void append_hits(GString *reply, const struct ms_search_result *result)
{
    g_autoptr(GHashTable) folder_numbers = g_hash_table_new(nullptr, nullptr);
    for (unsigned i = 0; i < result->folders->len; i++)
        g_hash_table_insert(folder_numbers, result->folders->pdata[i], GUINT_TO_POINTER(i));
    for (size_t i = 0; i < result->hits->len; i++)
        append_hit(reply, result->hits->pdata[i], result->best_score, folder_numbers);
}

void ms_search_reply(const struct ms_search_result *result, enum ms_search_reply kind,
                     GString *reply)
{
    if (kind == MS_REPLY_HITS)
        ms_reply_number(reply, "total", result->total);
    ms_reply_number(reply, "unsettled", result->unsettled);
    if (result->unnumbered > 0)
        ms_reply_number(reply, "unnumbered", result->unnumbered);
    for (size_t i = 0; i < result->folders->len; i++) {
        const struct ms_folder_result *folder = g_ptr_array_index(result->folders, i);
        ms_reply_folder(reply, folder->name, &folder->id, folder->checkpoint);
        if (kind != MS_REPLY_HITS)
            append_matches(reply, folder, result->best_score);
    }
    if (kind == MS_REPLY_HITS)
        append_hits(reply, result);
}
