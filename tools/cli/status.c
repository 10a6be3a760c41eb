/* mailseek status: how far each folder is indexed, and what waits in the daemon's queue. */
#include "flawed.h"
#include "json_line.h"
#include "report.h"
#include "status_queue.h"
#include "table.h"
#include "terminal.h"
#include "verbs.h"

static const char *const flaw_kinds[] = {"skipped", "degraded", "waiting"};

struct status {
    struct mailseek_result *folders;
    char **report;
    GHashTable *details; /* from a folder's name to its struct record in the report */
};

static void status_clear(struct status *status)
{
    mailseek_result_free(&status->folders);
    g_clear_pointer(&status->details, g_hash_table_unref);
    report_free(&status->report);
}

static enum ms_status status_ask(const struct session *session, struct status *status,
                                 struct ms_error *err)
{
    MS_TRY(session_folders(session, &status->folders, err));
    MS_TRY(report_ask(session, REQUEST("DETAILS", session->user, FOLDER_FIELDS(session)),
                      &status->report, err));
    status->details = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    for (struct record folder = report_head(status->report, "folder"); record_next(&folder);)
        g_hash_table_insert(status->details, (char *)record_text(&folder, "folder"),
                            g_memdup2(&folder, sizeof folder));
    return MS_OK;
}

/* 0 for a folder that went between the two requests. */
static int64_t detail(const struct status *status, const struct mailseek_folder *folder,
                      const char *key)
{
    const struct record *record = g_hash_table_lookup(status->details, folder->mailbox.name);
    return record != nullptr ? record_number(record, key) : 0;
}

static void print_json(const struct status *status)
{
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(status->folders, i)) != nullptr; i++) {
        json_t *line = json_pack(
            "{ss sI sI sI sI sI sI}", "folder", folder->mailbox.name, "uidvalidity",
            (json_int_t)folder->mailbox.uidvalidity, "indexed", (json_int_t)folder->indexed,
            "pending", (json_int_t)folder->pending, "checkpoint", (json_int_t)folder->checkpoint,
            "last_uid", (json_int_t)folder->last_uid, "index_bytes",
            (json_int_t)detail(status, folder, "index_bytes"));
        for (size_t k = 0; k < G_N_ELEMENTS(flaw_kinds); k++)
            json_object_set_new(line, flaw_kinds[k],
                                json_integer(detail(status, folder, flaw_kinds[k])));
        json_line_print(line);
    }
}

static void print_flaw_counts(const struct status *status)
{
    uint32_t counts[G_N_ELEMENTS(flaw_kinds)] = {};
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(status->folders, i)) != nullptr; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(flaw_kinds); k++)
            counts[k] += (uint32_t)detail(status, folder, flaw_kinds[k]);
    }
    if (counts[0] + counts[1] + counts[2] > 0)
        printf("%u skipped, %u degraded, %u waiting for another try; --skipped lists them.\n",
               counts[0], counts[1], counts[2]);
}

static void print_table(const struct status *status)
{
    MS_AUTO(table_free)
    struct table *table = table_new("Folder|>Indexed|>Lag|>Size|>Checkpoint|>Last UID");
    uint32_t indexed = 0;
    uint32_t pending = 0;
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(status->folders, i)) != nullptr; i++) {
        int64_t bytes = detail(status, folder, "index_bytes");
        g_autofree char *size = bytes > 0 ? g_format_size((guint64)bytes) : g_strdup("-");
        table_add(table, "%s", folder->mailbox.name);
        table_add(table, "%u", folder->indexed);
        table_add(table, "%u", folder->pending);
        table_add(table, "%s", size);
        table_add(table, "%u", folder->checkpoint);
        table_add(table, "%u", folder->last_uid);
        indexed += folder->indexed;
        pending += folder->pending;
    }
    table_print(table);
    g_autofree char *size = g_format_size(mailseek_result_summary(status->folders)->index_bytes);
    printf("\n%u %s%s indexed, %u pending. The whole index takes %s.\n",
           COUNT_OF(indexed, "message"), pending, size);
    print_flaw_counts(status);
}

static enum ms_status status_as_json(const struct session *session, const struct status *status,
                                     struct ms_error *err)
{
    json_auto_t *summary = json_object();
    if (session->user != nullptr) {
        print_json(status);
        json_object_set_new(
            summary, "total_index_bytes",
            json_integer((json_int_t)mailseek_result_summary(status->folders)->index_bytes));
    }
    if (session->embedded == nullptr)
        MS_TRY(queue_add_json(session, summary, err));
    json_line_print(json_incref(summary));
    return MS_OK;
}

enum ms_status verb_status(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    if (options->skipped)
        return flawed_print(session, options->json, err);
    MS_AUTO(status_clear) struct status status = {};
    if (session->user != nullptr)
        MS_TRY(status_ask(session, &status, err));
    if (options->json)
        return status_as_json(session, &status, err);
    if (session->embedded != nullptr)
        embedded_describe(session->embedded);
    if (session->user != nullptr)
        print_table(&status);
    return session->embedded == nullptr ? queue_print(session, err) : MS_OK;
}
