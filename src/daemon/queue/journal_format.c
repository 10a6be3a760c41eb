#include "daemon/queue/journal_format.h"

#include "base/bytes.h"

GString *ms_journal_record(uint64_t serial, const struct ms_journal_entry *entry)
{
    g_autoptr(GString) body = g_string_new(nullptr);
    ms_put_varint(body, serial);
    if (entry != nullptr) {
        bool is_pass = entry->kind == MS_JOURNAL_PASS;
        ms_put_varint(body, entry->kind);
        ms_put_varint(body, entry->bulk);
        ms_put_varint(body, entry->max_uid);
        ms_put_varint(body, entry->max_backlog);
        ms_put_varint(body, entry->mailbox.uidvalidity);
        ms_put_string(body, entry->user);
        ms_put_string(body, is_pass ? entry->mailbox.name : "");
        ms_put_string(body, is_pass ? entry->mailbox.guid : "");
    }
    GString *record = g_string_new(nullptr);
    ms_put_bytes(record, body->str, body->len);
    ms_put_u32(record, (uint32_t)ms_hash(body->str, body->len, 0));
    return record;
}

struct work {
    uint64_t serial;
    struct ms_reader entry;
};

static int compare_serials(const void *first, const void *second, void *)
{
    const struct work *a = first;
    const struct work *b = second;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* Returns false at a damaged record. */
static bool apply_record(struct ms_reader *file, GTree *unfinished)
{
    struct ms_bytes body = ms_read_bytes(file);
    uint32_t checksum = ms_read_u32(file);
    if (file->failed || checksum != (uint32_t)ms_hash(body.data, body.len, 0))
        return false;
    struct work work = {.entry = ms_reader_of(body)};
    work.serial = ms_read_varint(&work.entry);
    g_tree_remove(unfinished, &work);
    if (work.entry.next < work.entry.end)
        g_tree_insert(unfinished, g_memdup2(&work, sizeof work), nullptr);
    return true;
}

static void visit_entry(struct ms_reader reader, ms_journal_visitor *visit, void *context)
{
    struct ms_journal_entry entry = {.kind = (enum ms_journal_kind)ms_read_varint(&reader)};
    entry.bulk = ms_read_varint(&reader) != 0;
    entry.max_uid = (uint32_t)ms_read_varint(&reader);
    entry.max_backlog = (uint32_t)ms_read_varint(&reader);
    entry.mailbox.uidvalidity = (uint32_t)ms_read_varint(&reader);
    g_autofree char *user = ms_read_string(&reader);
    g_autofree char *name = ms_read_string(&reader);
    g_autofree char *guid = ms_read_string(&reader);
    entry.user = user;
    entry.mailbox.name = name;
    entry.mailbox.guid = guid;
    if (!reader.failed)
        visit(context, &entry);
}

enum ms_status ms_journal_read(const char *path, ms_journal_visitor *visit, void *context,
                               struct ms_error *err)
{
    g_autofree char *data = nullptr;
    size_t len;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(path, &data, &len, &error)) {
        bool missing = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
        return missing ? MS_OK : ms_fail(err, MS_FAILED, "%s", error->message);
    }
    if (!g_str_has_prefix(data, MS_JOURNAL_HEADER))
        return ms_fail(err, MS_CORRUPT, "%s is damaged, or of another version", path);

    struct ms_reader file = ms_reader_of((struct ms_bytes){(const uint8_t *)data, len});
    ms_read_fixed(&file, strlen(MS_JOURNAL_HEADER));
    g_autoptr(GTree) unfinished = g_tree_new_full(compare_serials, nullptr, g_free, nullptr);
    bool intact = true;
    while (intact && file.next < file.end)
        intact = apply_record(&file, unfinished);
    for (GTreeNode *node = g_tree_node_first(unfinished); node; node = g_tree_node_next(node))
        visit_entry(((const struct work *)g_tree_node_key(node))->entry, visit, context);
    return intact ? MS_OK : ms_fail(err, MS_CORRUPT, "%s ends in a damaged record", path);
}
