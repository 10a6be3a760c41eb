#include "service/random_mail.h"

#include "support/test.h"

#include <string.h>

#define PICK(random, list) (list)[g_rand_int_range((random), 0, G_N_ELEMENTS(list))]

static const char *const words[] = {
    "deliver",   "delivery", "deliveries", "Delivered", "run",     "running", "runner", "happy",
    "happiness", "sky",      "skies",      "the",       "of",      "a",       "I",      "x",
    "to",        "subject",  "received",   "café",      "cafés",   "CAFE",    "résumé", "resuming",
    "été",       "Häuser",   "haus",       "Straße",    "STRASSE", "İzmir",   "kapalı", "Счета",
    "счёт",      "счетов",   "йод",        "ΟΔΌΣ",      "ﬁne",     "東京",    "京都",   "会議室",
    "が",        "か",       "票",         "ใบเสร็จ",    "견적서",  "كتاب",    "2024",   "58213",
    "0077",      "db2",      "c",          "€",         "🙂",      "mailer"};

static const char *const gaps[] = {" ",  " ", " ",  " ",  "",     ", ", ". ", "-",  "++",
                                   "@",  ".", "'",  "_",  ": ",   ":",  " <", "> ", " (",
                                   ") ", "/", "  ", "\t", " -- ", "\"", "\\"};

static const char *const headers[] = {"Subject", "From",     "To",       "Cc",
                                      "Bcc",     "Received", "Received", "X-Mailer",
                                      "List-Id", "X",        "Reply-To", "X-Running_2"};

static void append_word(GRand *random, GString *out)
{
    int kind = g_rand_int_range(random, 0, 100);
    if (kind >= 15) {
        g_string_append(out, PICK(random, words));
        return;
    }
    for (int len = g_rand_int_range(random, 1, kind == 0 ? 700 : 9); len > 0; len--)
        g_string_append_c(out, (char)g_rand_int_range(random, 'a', 'f'));
}

static void append_text(GRand *random, GString *out, int most_words, const char *line_break)
{
    if (g_rand_int_range(random, 0, 5) == 0)
        g_string_append(out, PICK(random, gaps));
    for (int count = g_rand_int_range(random, 0, most_words); count > 0; count--) {
        append_word(random, out);
        if (count > 1 || g_rand_boolean(random))
            g_string_append(out,
                            g_rand_int_range(random, 0, 12) == 0 ? line_break : PICK(random, gaps));
    }
}

static void append_headers(GRand *random, GString *out, int most)
{
    for (int count = g_rand_int_range(random, 0, most); count > 0; count--) {
        g_string_append_printf(out, "%s: ", PICK(random, headers));
        append_text(random, out, 7, "\n z");
        g_string_append_c(out, '\n');
    }
}

static void append_part(GRand *random, GString *out, int depth)
{
    append_headers(random, out, depth == 0 ? 9 : 3);
    int kind = depth < 2 ? g_rand_int_range(random, 0, 8) : 7;
    if (kind == 0) {
        g_string_append(out, "Content-Type: message/rfc822\n\n");
        append_part(random, out, depth + 1);
    } else if (kind <= 2) {
        g_string_append_printf(out, "Content-Type: multipart/mixed; boundary=b%d\n\n", depth);
        for (int parts = g_rand_int_range(random, 1, 4); parts > 0; parts--) {
            g_string_append_printf(out, "\n--b%d\n", depth);
            append_part(random, out, depth + 1);
        }
        g_string_append_printf(out, "\n--b%d--\n", depth);
    } else {
        g_string_append_printf(out, "Content-Type: text/%s; charset=utf-8; name=\"%s.txt\"\n\n",
                               kind == 3 ? "html" : "plain", PICK(random, words));
        append_text(random, out, g_rand_int_range(random, 0, 20) == 0 ? 600 : 25, "\n");
    }
}

char *random_mail(GRand *random)
{
    GString *mail = g_string_new(nullptr);
    append_part(random, mail, 0);
    return g_string_free(mail, FALSE);
}

/* Slices may run past the end of their field, which no match may do. */
static char *random_slice(GRand *random, const GString *text, const struct ms_field *field)
{
    const char *first = text->str + g_rand_int_range(random, (int)field->start, (int)field->end);
    while ((*first & 0xc0) == 0x80)
        first--;
    static const int lengths[] = {1, 2, 3, 4, 6, 9, 14, 30, 400};
    const char *last = first;
    for (int count = PICK(random, lengths); count > 0 && *last != '\0'; count--)
        last = g_utf8_next_char(last);
    return g_strndup(first, (size_t)(last - first));
}

static struct ms_query *random_value(GRand *random, const GArray *documents)
{
    const struct ms_fields *fields =
        &g_array_index(documents, struct ms_document,
                       g_rand_int_range(random, 0, (int)documents->len))
             .fields;
    const struct ms_field *field =
        ms_fields_at(fields, g_rand_int_range(random, 0, (int)fields->list->len));
    int form = g_rand_int_range(random, 0, 20);
    g_autofree char *text = form == 0  ? g_strdup("")
                            : form < 5 ? g_strdup(PICK(random, words))
                                       : random_slice(random, fields->text, field);

    enum ms_search_field kind = g_rand_int_range(random, MS_SEARCH_BODY, MS_SEARCH_HEADER + 1);
    g_autofree char *header = nullptr;
    if (kind == MS_SEARCH_HEADER)
        header = field->name_len > 0 ? g_strndup(fields->text->str + field->start, field->name_len)
                                     : g_strdup(PICK(random, headers));
    return ms_query_new_value(kind, header, text, strlen(text));
}

static struct ms_query *random_filter(GRand *random)
{
    static const struct {
        enum ms_filter_kind kind;
        const char *typed;
    } filters[] = {
        {MS_FILTER_LABEL, "flagged"},  {MS_FILTER_LABEL, "work"},
        {MS_FILTER_LABEL, "work/tax"}, {MS_FILTER_FOLDER, "inbox"},
        {MS_FILTER_FOLDER, "Archive"}, {MS_FILTER_BEFORE, nullptr},
        {MS_FILTER_AFTER, nullptr},    {MS_FILTER_LARGER, "600"},
        {MS_FILTER_SMALLER, "1K"},     {MS_FILTER_ATTACHMENT, "attachment"},
    };
    int choice = g_rand_int_range(random, 0, G_N_ELEMENTS(filters));
    g_autofree char *day =
        g_strdup_printf("2026-03-%d", g_rand_int_range(random, 1, RANDOM_DAYS + 1));
    const char *typed = filters[choice].typed != nullptr ? filters[choice].typed : day;
    struct ms_query *query;
    assert_ok(ms_query_new_filter(filters[choice].kind, typed, &query, &err));
    return query;
}

static struct ms_query *random_tree(GRand *random, const GArray *documents, int depth)
{
    if (depth == 0 || g_rand_int_range(random, 0, 3) > 0)
        return g_rand_int_range(random, 0, 4) > 0 ? random_value(random, documents)
                                                  : random_filter(random);
    enum ms_query_kind kind = g_rand_int_range(random, MS_QUERY_AND, MS_QUERY_NOT + 1);
    struct ms_query *group = ms_query_new_group(kind);
    for (int count = kind == MS_QUERY_NOT ? 1 : g_rand_int_range(random, 2, 4); count > 0; count--)
        ms_query_append(group, random_tree(random, documents, depth - 1));
    return group;
}

struct ms_query *random_query(GRand *random, const GArray *documents)
{
    return random_tree(random, documents, 3);
}

void describe_query(const struct ms_query *query, GString *out)
{
    static const char *const fields[] = {"body", "text", "header."};
    if (query->kind == MS_QUERY_VALUE) {
        const struct ms_value *value = &query->value;
        g_string_append_printf(out, "%s%s:\"%s\"", fields[value->field],
                               value->header != nullptr ? value->header : "", value->text);
        return;
    }
    if (query->kind == MS_QUERY_FILTER) {
        g_string_append_printf(out, "%s:%s", ms_filter_name(query->filter.kind),
                               query->filter.text);
        return;
    }
    g_string_append(out, query->kind == MS_QUERY_NOT ? "NOT (" : "(");
    for (guint i = 0; i < query->children->len; i++) {
        if (i > 0)
            g_string_append(out, query->kind == MS_QUERY_OR ? " OR " : " ");
        describe_query(query->children->pdata[i], out);
    }
    g_string_append_c(out, ')');
}
