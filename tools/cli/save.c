/* mailseek save: stores, deletes and lists saved searches. */
#include "json_line.h"
#include "report.h"
#include "table.h"
#include "terminal.h"
#include "verbs.h"

static enum ms_status list_saved(const struct session *session, bool json, struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session, REQUEST("SAVED", session->user), &report, err));
    MS_AUTO(table_free) struct table *table = table_new("Name|>Limit|Sort|Query");
    for (struct record saved = report_head(report, "saved"); record_next(&saved);) {
        if (json) {
            json_line_print(record_json(&saved, KEYS("strict", "limit")));
            continue;
        }
        table_add(table, "%s", record_text(&saved, "saved"));
        table_add(table, "%s", record_text(&saved, "limit"));
        table_add(table, "%s", record_text(&saved, "sort"));
        table_add(table, "%s%s", record_has(&saved, "strict", "1") ? "--strict " : "",
                  record_text(&saved, "query"));
    }
    table_print(table);
    return MS_OK;
}

enum ms_status verb_save(const struct session *session, const struct options *options,
                         struct ms_error *err)
{
    if (options->saved == nullptr)
        return list_saved(session, options->json, err);
    const struct mailseek_search *search = &options->search;
    g_autofree char *limit = g_strdup_printf("limit=%u", search->limit);
    MS_TRY(report_ask(
        session,
        options->query == nullptr
            ? REQUEST("UNSAVE", session->user, NO_FOLDER_FIELDS, options->saved)
            : REQUEST("SAVE", session->user, NO_FOLDER_FIELDS, options->query, options->saved,
                      limit, search->strict ? "strict=1" : "strict=0",
                      search->sort == MAILSEEK_SORT_DATE ? "sort=date" : "sort=relevance"),
        nullptr, err));
    if (!options->json)
        terminal_say("%s the search \"%s\".", options->query != nullptr ? "Saved" : "Deleted",
                     options->saved);
    return MS_OK;
}
