/* mailseek show and mailseek why: one message, as the index and the scan see it. */
#include "json_line.h"
#include "report.h"
#include "terminal.h"
#include "verbs.h"

static const struct {
    const char *state;
    const char *meaning;
} states[] = {
    {"indexed", "indexed"},
    {"pending", "pending: not indexed yet, so searches read it from the mail store"},
    {"expunged", "expunged: no search finds it, until a rescan"},
    {"skipped", "skipped: the index has none of its text, until a rescan"},
    {"degraded", "indexed, but degraded"},
    {"waiting", "waiting for another try"},
};

static void print_state(const struct record *head)
{
    const char *meaning = record_text(head, "state");
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (record_has(head, "state", states[i].state))
            meaning = states[i].meaning;
    }
    terminal_say("Message: %s, UID %s", record_text(head, "folder"), record_text(head, "uid"));
    if (record_find(head, "file") != nullptr)
        terminal_say("File:    %s", record_text(head, "file"));
    terminal_say("State:   %s", meaning);
    if (record_find(head, "cause") != nullptr)
        terminal_say("Cause:   %s", record_text(head, "cause"));
    if (record_number(head, "changed") != 0)
        puts("Note:    the mail has changed since it was indexed; see rescan --rebuild");
    if (record_number(head, "incomplete") != 0)
        puts("Note:    an attachment could not be decoded just now, so its text is missing here");
}

static void print_json(struct record record, const char *list_key)
{
    const char *const *numbers =
        KEYS("uid", "changed", "incomplete", "omitted_bytes", "omitted_values", "negated");
    json_t *object = record_json(&record, numbers);
    json_t *list = json_array();
    while (record_next(&record))
        json_array_append_new(list, record_json(&record, numbers));
    json_object_set_new(object, list_key, list);
    json_line_print(object);
}

/* Indented, so that no line of a message can pass for one of ours. */
static void print_indented(const char *text)
{
    while (*text != '\0') {
        size_t len = strcspn(text, "\n");
        g_autofree char *line = g_strchomp(g_strndup(text, len));
        terminal_say("%s%s", *line != '\0' ? "    " : "", line);
        text += len + (text[len] == '\n');
    }
}

static void print_fields(struct record field)
{
    const struct terminal terminal = terminal_of(stdout);
    const char *last_kind = "";
    while (record_next(&field)) {
        const char *kind = record_text(&field, "field");
        bool is_body = strcmp(kind, "body") == 0;
        if (is_body || strcmp(kind, last_kind) != 0) {
            const char *title = strcmp(kind, "header") == 0 ? "Headers" : "Part headers and names";
            putchar('\n');
            terminal_print(&terminal, STYLE_BOLD, is_body ? "Body" : title, G_MAXSIZE);
            putchar('\n');
        }
        last_kind = kind;
        if (is_body)
            print_indented(record_text(&field, "text"));
        else
            terminal_say("    %s", record_text(&field, "text"));
    }
}

enum ms_status verb_show(const struct session *session, const struct options *options,
                         struct ms_error *err)
{
    g_autofree char *uid = g_strdup_printf("%u", options->uid);
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session,
                      REQUEST("SHOW", session->user, FOLDER_FIELDS(session), uid,
                              options->folded ? "folded=1" : "folded=0"),
                      &report, err));
    struct record head = report_head(report, "field");
    if (options->json) {
        print_json(head, "fields");
    } else {
        print_state(&head);
        print_fields(head);
        g_autofree char *omitted = g_format_size((guint64)record_number(&head, "omitted_bytes"));
        if (record_number(&head, "omitted_bytes") > 0)
            printf("\nAnother %s of text is searched, but not shown here.\n", omitted);
    }
    if (record_find(&head, "not_at_hand") != nullptr)
        return ms_fail(err, MS_FAILED, "the mail is not at hand: %s",
                       record_text(&head, "not_at_hand"));
    return MS_OK;
}

static const char *index_says(const struct record *record)
{
    if (record_find(record, "index") == nullptr)
        return "does not hold the message";
    if (record_has(record, "index", "maybe"))
        return "cannot tell by itself, and leaves it to the scan";
    return record_has(record, "index", "yes") ? "says yes" : "says no";
}

static bool is_certain(const struct record *record, const char *key)
{
    return record_has(record, key, "yes") || record_has(record, key, "no");
}

static void print_value(const struct record *value)
{
    terminal_say("%s%s:\"%s\"", record_number(value, "negated") != 0 ? "NOT " : "",
                 record_text(value, "scope"), record_text(value, "value"));
    const char *place = record_text(value, "in");
    bool found = record_has(value, "found", "literally") || record_has(value, "found", "stem");
    if (record_find(value, "filter") != nullptr && record_find(value, "found") != nullptr)
        puts(found ? "    holds" : "    does not hold");
    else if (record_has(value, "found", "literally"))
        terminal_say("    found literally, in %s", *place != '\0' ? place : "every message");
    else if (found)
        terminal_say("    found by the stem \"%s\" of the word \"%s\", in %s",
                     record_text(value, "stem"), record_text(value, "word"), place);
    else if (record_has(value, "found", "elsewhere"))
        terminal_say("    not found; it is in %s, where this value is not looked for", place);
    else if (record_has(value, "found", "inside"))
        terminal_say("    not found; it is inside a word in %s, and substring search is off",
                     place);
    else if (record_has(value, "found", "no"))
        puts("    not found");
    if (record_find(value, "excerpt") != nullptr)
        terminal_say("    | %s", record_text(value, "excerpt"));
    bool scanned = record_find(value, "found") != nullptr;
    if (!scanned || record_has(value, "index", found ? "no" : "yes"))
        printf("    %s index %s\n", scanned ? "but the" : "the", index_says(value));
}

/* What a search does: it takes the index's word, and scans only where that is not certain. */
static void print_verdict(const struct record *head)
{
    const char *judge = is_certain(head, "index") ? "index" : "scan";
    if (record_has(head, "state", "expunged"))
        puts("Result:  a search does not find it, as it is expunged");
    else if (!is_certain(head, judge))
        puts("Result:  a search cannot tell, and reports it as a maybe");
    else
        printf("Result:  a search %s\n",
               record_has(head, judge, "yes") ? "finds it" : "does not find it");
}

static void print_answers(const struct record *head)
{
    if (record_find(head, "not_at_hand") != nullptr)
        terminal_say("Scan:    the mail is not at hand: %s", record_text(head, "not_at_hand"));
    else if (!is_certain(head, "scan"))
        puts("Scan:    it depends on the attachment");
    else
        printf("Scan:    the query %s\n",
               record_has(head, "scan", "yes") ? "matches" : "does not match");

    if (!is_certain(head, "index") || !is_certain(head, "scan"))
        printf("Index:   %s\n", index_says(head));
    else if (record_has(head, "index", record_text(head, "scan")))
        puts("Index:   agrees");
    else
        printf("Index:   DISAGREES, and %s; rescan --rebuild indexes the mail again\n",
               index_says(head));
    print_verdict(head);
}

enum ms_status verb_why(const struct session *session, const struct options *options,
                        struct ms_error *err)
{
    g_autofree char *uid = g_strdup_printf("%u", options->uid);
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session,
                      REQUEST("WHY", session->user, FOLDER_FIELDS(session), uid, options->query,
                              options->search.strict ? "strict=1" : "strict=0"),
                      &report, err));
    struct record head = report_head(report, "value");
    if (options->json) {
        print_json(head, "values");
        return MS_OK;
    }
    print_state(&head);
    putchar('\n');
    for (struct record value = head; record_next(&value);)
        print_value(&value);
    if (record_number(&head, "omitted_values") > 0)
        terminal_say("and %s more values", record_text(&head, "omitted_values"));
    putchar('\n');
    print_answers(&head);
    return MS_OK;
}
