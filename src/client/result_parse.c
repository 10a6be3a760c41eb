/* Reads a reply of "key=value" fields. The peer may be anything, so whatever mailseek.h promises
 * of a result is checked here. */
#include "client/result.h"

#include <stdlib.h>
#include <string.h>

#include "client/failure.h"
#include "proto/line.h"
#include "proto/uid_ranges.h"

struct parser {
    struct mailseek_result *result;
    struct mailseek_folder *folder; /* the open record: one of these two, or none yet */
    struct mailseek_hit *hit;
    bool out_of_memory;
};

static size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    size_t len = strlen(part);
    for (; (text = strchr(text, part[0])) != nullptr; text++)
        count += strncmp(text, part, len) == 0;
    return count;
}

static void *allocate(struct parser *parser, size_t count, size_t size)
{
    void *memory = ms_result_allocate(parser->result, count, size);
    parser->out_of_memory |= memory == nullptr;
    return memory;
}

/* Room for each element of a list with commas. */
static void *allocate_list(struct parser *parser, const char *list, size_t size)
{
    size_t count = 1;
    for (; *list != '\0'; list++)
        count += *list == ',';
    return allocate(parser, count, size);
}

/* Each read_ and take_ function returns false if its text is malformed or memory is short. */
static bool read_text(char *value, const char **text_r)
{
    size_t len;
    *text_r = value;
    return ms_unescape(value, &len);
}

static bool is_relevancy(uint32_t number)
{
    return number >= 1 && number <= MS_RELEVANCY_MAX;
}

/* One element of a list such as "3:100,9:41", and its comma. */
static bool take_pair(const char **list, uint32_t *left_r, uint32_t *right_r)
{
    uint64_t left;
    uint64_t right;
    if (!ms_number_take(list, UINT32_MAX, &left) || *(*list)++ != ':' ||
        !ms_number_take(list, UINT32_MAX, &right))
        return false;
    *left_r = (uint32_t)left;
    *right_r = (uint32_t)right;
    return **list == ',' ? *++*list != '\0' : **list == '\0';
}

static bool read_uids(struct parser *parser, const char *list, struct mailseek_uids *uids_r)
{
    struct mailseek_range *ranges = allocate_list(parser, list, sizeof *ranges);
    size_t count = 0;
    for (struct ms_uid_range range = {}; ranges != nullptr && *list != '\0'; count++) {
        if (!ms_uid_range_parse(&list, range.last, &range))
            return false;
        ranges[count] = (struct mailseek_range){range.first, range.last};
    }
    *uids_r = (struct mailseek_uids){ranges, count};
    return ranges != nullptr;
}

static bool read_scores(struct parser *parser, const char *list)
{
    struct mailseek_score *scores = allocate_list(parser, list, sizeof *scores);
    size_t count = 0;
    for (uint32_t previous = 0; scores != nullptr && *list != '\0';
         previous = scores[count++].uid) {
        struct mailseek_score *score = &scores[count];
        if (!take_pair(&list, &score->uid, &score->relevancy) || score->uid <= previous ||
            !is_relevancy(score->relevancy))
            return false;
    }
    parser->folder->scores = scores;
    parser->folder->score_count = count;
    return scores != nullptr;
}

static bool read_places(struct parser *parser, const char *list)
{
    struct mailseek_place *places = allocate_list(parser, list, sizeof *places);
    size_t count = 0;
    for (uint32_t number; places != nullptr && *list != '\0'; count++) {
        struct mailseek_place *place = &places[count];
        if (!take_pair(&list, &number, &place->uid) || place->uid == 0)
            return false;
        place->folder = mailseek_result_folder(parser->result, number);
        if (place->folder == nullptr)
            return false;
    }
    parser->hit->places = places;
    parser->hit->place_count = count;
    return places != nullptr;
}

static bool read_highlights(struct parser *parser, const char *list)
{
    struct mailseek_highlight *marks = allocate_list(parser, list, sizeof *marks);
    size_t count = 0;
    for (uint32_t previous = 0; marks != nullptr && *list != '\0'; previous = marks[count++].end) {
        struct mailseek_highlight *mark = &marks[count];
        if (!take_pair(&list, &mark->start, &mark->end) || mark->start < previous ||
            mark->end < mark->start)
            return false;
    }
    parser->hit->highlights = marks;
    parser->hit->highlight_count = count;
    return marks != nullptr;
}

static bool is(const char *key, const char *name)
{
    return strcmp(key, name) == 0;
}

static bool read_folder_field(struct parser *parser, const char *key, char *value)
{
    struct mailseek_folder *folder = parser->folder;
    if (is(key, "guid"))
        return read_text(value, &folder->mailbox.guid);
    if (is(key, "uidvalidity"))
        return ms_number_parse_u32(value, &folder->mailbox.uidvalidity);
    if (is(key, "checkpoint"))
        return ms_number_parse_u32(value, &folder->checkpoint);
    if (is(key, "last_uid"))
        return ms_number_parse_u32(value, &folder->last_uid);
    if (is(key, "indexed"))
        return ms_number_parse_u32(value, &folder->indexed);
    if (is(key, "pending"))
        return ms_number_parse_u32(value, &folder->pending);
    if (is(key, "definite"))
        return read_uids(parser, value, &folder->definite);
    if (is(key, "maybe"))
        return read_uids(parser, value, &folder->maybe);
    if (is(key, "wanted"))
        return read_uids(parser, value, &folder->wanted);
    if (is(key, "scores"))
        return read_scores(parser, value);
    return true;
}

static bool read_hit_field(struct parser *parser, const char *key, char *value)
{
    struct mailseek_hit *hit = parser->hit;
    if (is(key, "places"))
        return read_places(parser, value);
    if (is(key, "date"))
        return ms_number_parse_signed(value, &hit->date);
    if (is(key, "size"))
        return ms_number_parse_u32(value, &hit->size);
    if (is(key, "from"))
        return read_text(value, &hit->from);
    if (is(key, "subject"))
        return read_text(value, &hit->subject);
    if (is(key, "snippet"))
        return read_text(value, &hit->snippet);
    if (is(key, "shares"))
        return read_text(value, &hit->shares);
    if (is(key, "highlights"))
        return read_highlights(parser, value);
    return true;
}

static bool read_summary_field(struct mailseek_summary *summary, const char *key, const char *value)
{
    if (is(key, "total"))
        return ms_number_parse_u32(value, &summary->total);
    if (is(key, "unsettled"))
        return ms_number_parse_u32(value, &summary->unsettled);
    if (is(key, "unnumbered"))
        return ms_number_parse_u32(value, &summary->unnumbered);
    if (is(key, "pushed_only"))
        summary->pushed_only = is(value, "1");
    if (is(key, "index_bytes"))
        return ms_number_parse(value, UINT64_MAX, &summary->index_bytes);
    return true;
}

/* Returns whether the record is whole. */
static bool close_record(struct parser *parser)
{
    const struct mailseek_hit *hit = parser->hit;
    parser->folder = nullptr;
    parser->hit = nullptr;
    if (hit == nullptr)
        return true;
    uint32_t end = hit->highlight_count > 0 ? hit->highlights[hit->highlight_count - 1].end : 0;
    return hit->place_count > 0 &&
           (hit->snippet != nullptr ? end <= strlen(hit->snippet) : hit->highlight_count == 0);
}

static bool open_folder(struct parser *parser, char *name)
{
    parser->folder = &parser->result->folders[parser->result->summary.folder_count++];
    parser->folder->mailbox.guid = "";
    return read_text(name, &parser->folder->mailbox.name);
}

static bool open_hit(struct parser *parser, const char *relevancy)
{
    parser->hit = &parser->result->hits[parser->result->summary.hit_count++];
    parser->hit->from = parser->hit->subject = "";
    return ms_number_parse_u32(relevancy, &parser->hit->relevancy) &&
           is_relevancy(parser->hit->relevancy);
}

static bool read_field(struct parser *parser, char *field)
{
    const char *key = strsep(&field, "=");
    if (field == nullptr)
        return false;
    if (is(key, "folder"))
        return close_record(parser) && open_folder(parser, field);
    if (is(key, "hit"))
        return close_record(parser) && open_hit(parser, field);
    if (parser->folder != nullptr)
        return read_folder_field(parser, key, field);
    if (parser->hit != nullptr)
        return read_hit_field(parser, key, field);
    return read_summary_field(&parser->result->summary, key, field);
}

static bool read_line(struct parser *parser)
{
    struct mailseek_result *result = parser->result;
    char *rest = result->line;
    /* Sized once, since places point at folders. */
    size_t folder_count = count_occurrences(rest, "\tfolder=");
    size_t hit_count = count_occurrences(rest, "\thit=");
    result->folders = allocate(parser, folder_count, sizeof *result->folders);
    result->hits = allocate(parser, hit_count, sizeof *result->hits);
    if (result->folders == nullptr || result->hits == nullptr)
        return false;

    strsep(&rest, "\t"); /* "OK" */
    while (rest != nullptr) {
        if (!read_field(parser, strsep(&rest, "\t")))
            return false;
    }
    return close_record(parser);
}

enum mailseek_status ms_result_parse(char *line, struct mailseek_result **result_r,
                                     struct mailseek_error *err)
{
    *result_r = calloc(1, sizeof **result_r);
    if (*result_r == nullptr) {
        free(line);
        return ms_client_no_memory(err);
    }
    (*result_r)->line = line;
    struct parser parser = {.result = *result_r};
    if (read_line(&parser))
        return MAILSEEK_OK;
    mailseek_result_free(result_r);
    if (parser.out_of_memory)
        return ms_client_no_memory(err);
    return ms_client_fail(err, MAILSEEK_BAD_REPLY, "a field of the reply is malformed");
}
