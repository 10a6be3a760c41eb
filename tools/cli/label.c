/* mailseek label, export and import. */
#include "catch_up.h"
#include "json_line.h"
#include "proto/line.h"
#include "report.h"
#include "table.h"
#include "terminal.h"
#include "verbs.h"

/* Escaping at most doubles a text, and a line of an export is far shorter than this. */
#define IMPORT_REQUEST_BYTES (MS_REQUEST_LINE_MAX / 4)

static enum ms_status list_labels(const struct session *session, bool json, struct ms_error *err)
{
    MS_AUTO_REPORT char **report = NULL;
    MS_TRY(report_ask(session, REQUEST("LABELS", session->user), &report, err));
    MS_AUTO(table_free) struct table *table = table_new("Label|>Messages|Alias of");
    for (struct record label = report_head(report, "label"); record_next(&label);) {
        if (json) {
            json_line_print(record_json(&label, KEYS("messages")));
            continue;
        }
        table_add(table, "%s", record_text(&label, "label"));
        table_add(table, "%s", record_text(&label, "messages"));
        table_add(table, "%s", record_text(&label, "alias_of"));
    }
    table_print(table);
    return MS_OK;
}

static void print_outcome(const struct options *options, const struct record *outcome)
{
    uint32_t matched = (uint32_t)record_number(outcome, "matched");
    uint32_t changed = (uint32_t)record_number(outcome, "changed");
    if (options->json)
        json_line_print(record_json(outcome, KEYS("matched", "changed")));
    else if (options->query == NULL)
        puts("Done.");
    else if (strcmp(options->label.action, "add") == 0)
        printf("Labelled %u of %u matching %s%s.\n", changed, COUNT_OF(matched, "message"));
    else
        printf("Took the label from %u of %u matching %s%s.\n", changed,
               COUNT_OF(matched, "message"));
}

enum ms_status verb_label(const struct session *session, const struct options *options,
                          struct ms_error *err)
{
    /* What cannot be indexed now is left to the request, which says so if it matters. */
    struct catch_up_counts counts;
    struct ms_error ignored;
    if (options->query != NULL || (options->label.action == NULL && session->embedded != NULL))
        catch_up(session, CATCH_UP_PENDING, &counts, &ignored);
    if (options->label.action == NULL)
        return list_labels(session, options->json, err);

    MS_AUTO_REPORT char **report = NULL;
    MS_TRY(report_ask(session,
                      REQUEST("LABEL", session->user, FOLDER_FIELDS(session), options->label.action,
                              options->label.name,
                              options->query != NULL ? options->query : options->label.other,
                              options->search.strict ? "strict=1" : "strict=0"),
                      &report, err));
    struct record outcome = report_head(report, "label");
    print_outcome(options, &outcome);
    return MS_OK;
}

enum ms_status verb_export(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    MS_AUTO_REPORT char **report = NULL;
    MS_TRY(report_ask(
        session,
        REQUEST("EXPORT", session->user, NO_FOLDER_FIELDS, options->here ? "here=1" : "here=0"),
        &report, err));
    struct record head = report_head(report, "label");
    fputs(record_text(&head, "export"), stdout);
    return MS_OK;
}

static enum ms_status read_export(const char *path, char ***lines_r, struct ms_error *err)
{
    g_autofree char *text = NULL;
    size_t len;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &len, &failure))
        return ms_fail(err, MS_FAILED, "%s", failure->message);
    const char *start = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    if (*start == '\0' || !g_utf8_validate_len(text, len, NULL))
        return ms_fail(err, MS_INVALID, "%s is no export of mailseek's", path);
    *lines_r = g_strsplit_set(start, "\r\n", -1);
    return MS_OK;
}

enum ms_status verb_import(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    g_auto(GStrv) lines = NULL;
    MS_TRY(read_export(options->file, &lines, err));
    char **next = lines + 1;
    do {
        /* Each request starts with the export's first line. */
        g_autoptr(GString) part = g_string_new(lines[0]);
        while (*next != NULL) {
            g_string_append_printf(part, "\n%s", *next++);
            if (part->len >= IMPORT_REQUEST_BYTES)
                break;
        }
        MS_TRY(report_ask(session, REQUEST("IMPORT", session->user, NO_FOLDER_FIELDS, part->str),
                          NULL, err));
    } while (*next != NULL);
    puts("Imported the labels and saved searches.");
    return MS_OK;
}
