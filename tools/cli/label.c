/* mailseek label. */
#include "catch_up.h"
#include "json_line.h"
#include "report.h"
#include "table.h"
#include "terminal.h"
#include "verbs.h"

static enum ms_status list_labels(const struct session *session, bool json, struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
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
    else if (options->query == nullptr)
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
    if (options->query != nullptr ||
        (options->label.action == nullptr && session->embedded != nullptr))
        (void)catch_up(session, CATCH_UP_PENDING, &counts, &ignored);
    if (options->label.action == nullptr)
        return list_labels(session, options->json, err);

    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session,
                      REQUEST("LABEL", session->user, FOLDER_FIELDS(session), options->label.action,
                              options->label.name,
                              options->query != nullptr ? options->query : options->label.other,
                              options->search.strict ? "strict=1" : "strict=0"),
                      &report, err));
    struct record outcome = report_head(report, "label");
    print_outcome(options, &outcome);
    return MS_OK;
}
