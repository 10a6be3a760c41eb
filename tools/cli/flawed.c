#include "flawed.h"

#include "json_line.h"
#include "report.h"
#include "terminal.h"

/* Returns whether to go on. */
typedef bool visit_fn(const struct record *message, void *context);

static enum ms_status visit_all(const struct session *session, const char *folder, visit_fn *visit,
                                void *context, struct ms_error *err)
{
    for (uint32_t offset = 0;;) {
        g_autofree char *from = g_strdup_printf("%u", offset);
        MS_AUTO_REPORT char **report = nullptr;
        MS_TRY(report_ask(session, REQUEST("SKIPPED", session->user, folder, "", "0", from),
                          &report, err));
        struct record message = report_head(report, "folder");
        int64_t total = record_number(&message, "total");
        uint32_t page_start = offset;
        for (; record_next(&message); offset++) {
            if (!visit(&message, context))
                return MS_OK;
        }
        if (offset >= total || offset == page_start)
            return MS_OK;
    }
}

static bool print_json(const struct record *message, void *)
{
    json_line_print(record_json(message, KEYS("uid")));
    return true;
}

/* Causes and paths are too long for columns, and are of no use when cut. */
static bool print_text(const struct record *message, void *context)
{
    uint32_t *count = context;
    (*count)++;
    const char *cause = record_text(message, "cause");
    const char *file = record_find(message, "file");
    terminal_say("%s, UID %s: %s: %s", record_text(message, "folder"), record_text(message, "uid"),
                 record_text(message, "state"), cause);
    if (file != nullptr)
        terminal_say("    %s", file);
    return true;
}

enum ms_status flawed_print(const struct session *session, bool json, struct ms_error *err)
{
    uint32_t count = 0;
    MS_TRY(visit_all(session, session->mailbox != nullptr ? session->mailbox->name : "",
                     json ? print_json : print_text, &count, err));
    if (!json && count == 0)
        puts("No message is skipped, degraded or waiting for another try.");
    return MS_OK;
}

static bool keep_cause(const struct record *message, void *context)
{
    char **cause = context;
    if (record_has(message, "state", "waiting"))
        *cause = g_strdup(record_text(message, "cause"));
    return *cause == nullptr;
}

char *flawed_first_cause(const struct session *session, const char *folder)
{
    char *cause = nullptr;
    struct ms_error ignored;
    (void)visit_all(session, folder, keep_cause, &cause, &ignored);
    return cause;
}
