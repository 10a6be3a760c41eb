/* The store is a catalog with one table, and a format version of its own. Its records:
 *
 *   "head"           the varints revision and last_id; the key after its varint length, which is 0
 *                    if there is none; a varint count of labels, each a varint id and a name; a
 *                    varint count of aliases, each two names. A name follows its varint length.
 *   "m", id, mark    empty: the message has the label. Both numbers are big-endian, u32 and u64.
 *   "s", name        the definition of a saved search */
#include "service/personal/personal.h"

#define HEAD MS_KEY_TEXT("head")

enum {
    FORMAT_VERSION = 1,
    MARK_PREFIX_BYTES = 1 + sizeof(uint32_t),
};

struct ms_catalog *ms_personal_store_new(const char *index_dir)
{
    g_autofree char *dir = g_strconcat(index_dir, MS_PERSONAL_SUFFIX, nullptr);
    return ms_catalog_new_plain(dir, FORMAT_VERSION);
}

static enum ms_status explain(enum ms_status status, struct ms_error *err)
{
    if (status != MS_CORRUPT)
        return status;
    (void)ms_error_prefix(
        err,
        "the user's labels and saved searches are damaged; move mailseek%s away from "
        "beside the index, and import an export",
        MS_PERSONAL_SUFFIX);
    err->status = MS_FAILED;
    return MS_FAILED;
}

static void label_clear(void *label)
{
    g_free(((struct ms_label *)label)->name);
}

static enum ms_status decode_head(struct ms_bytes record, struct ms_personal *personal,
                                  struct ms_error *err)
{
    struct ms_reader reader = ms_reader_of(record);
    personal->revision = ms_read_varint(&reader);
    personal->last_id = (uint32_t)ms_read_varint(&reader);
    struct ms_bytes key = ms_read_bytes(&reader);
    if (key.len == sizeof personal->key)
        ms_personal_set_key(personal, key.data);
    for (uint64_t left = ms_read_varint(&reader); left > 0 && !reader.failed; left--) {
        struct ms_label label = {.id = (uint32_t)ms_read_varint(&reader)};
        label.name = ms_read_string(&reader);
        g_array_append_val(personal->labels, label);
    }
    for (uint64_t left = ms_read_varint(&reader); left > 0 && !reader.failed; left--) {
        char *alias = ms_read_string(&reader);
        g_hash_table_insert(personal->aliases, alias, ms_read_string(&reader));
    }
    return reader.failed ? ms_fail(err, MS_CORRUPT, "the head record is malformed") : MS_OK;
}

static GString *encode_head(const struct ms_personal *personal)
{
    GString *record = g_string_new(nullptr);
    ms_put_varint(record, personal->revision);
    ms_put_varint(record, personal->last_id);
    ms_put_bytes(record, personal->key, personal->has_key ? sizeof personal->key : 0);
    ms_put_varint(record, personal->labels->len);
    for (guint i = 0; i < personal->labels->len; i++) {
        const struct ms_label *label = &g_array_index(personal->labels, struct ms_label, i);
        ms_put_varint(record, label->id);
        ms_put_string(record, label->name);
    }
    ms_put_varint(record, g_hash_table_size(personal->aliases));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, personal->aliases);
    for (void *alias, *name; g_hash_table_iter_next(&iter, &alias, &name);) {
        ms_put_string(record, alias);
        ms_put_string(record, name);
    }
    return record;
}

static enum ms_status begin(struct ms_catalog *store, bool write, struct ms_personal *personal,
                            struct ms_error *err)
{
    *personal = (struct ms_personal){
        .labels = g_array_new(FALSE, FALSE, sizeof(struct ms_label)),
        .aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_array_set_clear_func(personal->labels, label_clear);
    MS_TRY((write ? ms_txn_begin_write : ms_txn_begin_read)(store, &personal->txn, err));
    struct ms_bytes record;
    MS_TRY(ms_txn_get(personal->txn, MS_TABLE_META, HEAD, &record, err));
    return decode_head(record, personal, err);
}

enum ms_status ms_personal_read(struct ms_catalog *store, struct ms_personal *personal_r,
                                struct ms_error *err)
{
    return explain(ms_allow_missing(begin(store, false, personal_r, err)), err);
}

enum ms_status ms_personal_write(struct ms_catalog *store, struct ms_personal *personal_r,
                                 struct ms_error *err)
{
    enum ms_status status = begin(store, true, personal_r, err);
    return explain(personal_r->txn != nullptr ? ms_allow_missing(status) : status, err);
}

enum ms_status ms_personal_commit(struct ms_personal *personal, struct ms_error *err)
{
    if (MAX(personal->labels->len, g_hash_table_size(personal->aliases)) > MS_LABELS_MAX)
        return ms_fail(err, MS_LIMIT, "a user can have %d labels, and as many aliases",
                       MS_LABELS_MAX);
    uint64_t now = (uint64_t)g_get_real_time();
    personal->revision = MAX(personal->revision + 1, now);
    g_autoptr(GString) head = encode_head(personal);
    MS_TRY(explain(ms_txn_put(personal->txn, MS_TABLE_META, HEAD, ms_bytes_of(head), err), err));
    return explain(ms_txn_commit(&personal->txn, err), err);
}

void ms_personal_end(struct ms_personal *personal)
{
    ms_txn_end(&personal->txn);
    g_clear_pointer(&personal->labels, g_array_unref);
    g_clear_pointer(&personal->aliases, g_hash_table_unref);
}

bool ms_personal_has_other_key(const struct ms_personal *personal, const uint8_t *key)
{
    return personal->has_key && memcmp(personal->key, key, sizeof personal->key) != 0;
}

void ms_personal_set_key(struct ms_personal *personal, const uint8_t *key)
{
    memcpy(personal->key, key, sizeof personal->key);
    personal->has_key = true;
}

static enum ms_status each(const struct ms_personal *personal, struct ms_bytes prefix,
                           ms_record_fn *visit, void *context, struct ms_error *err)
{
    if (personal->txn == nullptr)
        return MS_OK;
    return explain(ms_txn_each(personal->txn, MS_TABLE_META, prefix, visit, context, err), err);
}

enum ms_status ms_personal_check(struct ms_catalog *store, struct ms_error *err)
{
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(store, &personal, err));
    return each(&personal, MS_KEY_ALL, ms_record_accept, nullptr, err);
}

struct mark_key {
    uint8_t bytes[MARK_PREFIX_BYTES + sizeof(uint64_t)];
};

static struct mark_key mark_key(uint32_t label, uint64_t mark)
{
    struct mark_key key = {{'m'}};
    ms_store_u32(key.bytes + 1, GUINT32_SWAP_LE_BE(label));
    ms_store_u64(key.bytes + MARK_PREFIX_BYTES, GUINT64_SWAP_LE_BE(mark));
    return key;
}

static enum ms_status collect_mark(void *marks, struct ms_bytes key,
                                   [[maybe_unused]] struct ms_bytes record, struct ms_error *err)
{
    if (key.len != sizeof(struct mark_key))
        return ms_fail(err, MS_CORRUPT, "a label's record is malformed");
    uint64_t mark = ms_load_u64(key.data + MARK_PREFIX_BYTES);
    mark = GUINT64_SWAP_LE_BE(mark);
    g_array_append_val(marks, mark);
    return MS_OK;
}

enum ms_status ms_personal_marks(const struct ms_personal *personal, uint32_t label, GArray *marks,
                                 struct ms_error *err)
{
    struct mark_key key = mark_key(label, 0);
    return each(personal, (struct ms_bytes){key.bytes, MARK_PREFIX_BYTES}, collect_mark, marks,
                err);
}

enum ms_status ms_personal_mark(struct ms_personal *personal, uint32_t label, uint64_t mark,
                                bool has_it, uint32_t *changed, struct ms_error *err)
{
    struct mark_key full = mark_key(label, mark);
    struct ms_bytes key = {full.bytes, sizeof full.bytes};
    struct ms_bytes record;
    enum ms_status status = ms_txn_get(personal->txn, MS_TABLE_META, key, &record, err);
    MS_TRY(explain(ms_allow_missing(status), err));
    if ((status == MS_OK) == has_it)
        return MS_OK;
    ++*changed;
    return explain(has_it ? ms_txn_put(personal->txn, MS_TABLE_META, key, MS_KEY_TEXT(""), err)
                          : ms_txn_delete(personal->txn, MS_TABLE_META, key, err),
                   err);
}

enum ms_status ms_personal_unmark_all(struct ms_personal *personal, uint32_t label,
                                      struct ms_error *err)
{
    struct mark_key key = mark_key(label, 0);
    struct ms_bytes prefix = {key.bytes, MARK_PREFIX_BYTES};
    return explain(ms_txn_delete_prefix(personal->txn, MS_TABLE_META, prefix, err), err);
}

static struct ms_bytes bytes_of_text(const char *text)
{
    return (struct ms_bytes){(const uint8_t *)text, strlen(text)};
}

enum ms_status ms_personal_save(struct ms_personal *personal, const char *name,
                                const char *definition, struct ms_error *err)
{
    if (*name == '\0' || strlen(name) > MS_SAVED_NAME_MAX_BYTES)
        return ms_fail(err, MS_INVALID, "the name of a saved search has 1 to %d bytes",
                       MS_SAVED_NAME_MAX_BYTES);
    g_autofree char *key = g_strconcat("s", name, nullptr);
    if (definition == nullptr)
        return explain(ms_txn_delete(personal->txn, MS_TABLE_META, bytes_of_text(key), err), err);
    return explain(ms_txn_put(personal->txn, MS_TABLE_META, bytes_of_text(key),
                              bytes_of_text(definition), err),
                   err);
}

enum ms_status ms_personal_saved(const struct ms_personal *personal, const char *name,
                                 char **definition_r, struct ms_error *err)
{
    if (personal->txn == nullptr || strlen(name) > MS_SAVED_NAME_MAX_BYTES)
        return ms_fail(err, MS_NOT_FOUND, "no such saved search");
    g_autofree char *key = g_strconcat("s", name, nullptr);
    struct ms_bytes record;
    MS_TRY(
        explain(ms_txn_get(personal->txn, MS_TABLE_META, bytes_of_text(key), &record, err), err));
    *definition_r = g_strndup((const char *)record.data, record.len);
    return MS_OK;
}

struct walk {
    ms_saved_fn *visit;
    void *context;
};

static enum ms_status visit_saved(void *context, struct ms_bytes key, struct ms_bytes record,
                                  struct ms_error *)
{
    const struct walk *walk = context;
    g_autofree char *name = g_strndup((const char *)key.data + 1, key.len - 1);
    g_autofree char *definition = g_strndup((const char *)record.data, record.len);
    walk->visit(walk->context, name, definition);
    return MS_OK;
}

enum ms_status ms_personal_each_saved(const struct ms_personal *personal, ms_saved_fn *visit,
                                      void *context, struct ms_error *err)
{
    return each(personal, MS_KEY_TEXT("s"), visit_saved, &(struct walk){visit, context}, err);
}
