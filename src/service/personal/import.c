/* IMPORT adds to what the user has, in one commit, so importing twice does no harm.
 *
 * A mark cannot be turned into that of another key without the message. So the user takes over the
 * export's key: the messages that have labels already are read to mark them anew, and the index is
 * rebuilt. Imported labels then find their mail whenever it turns up. */
#include <jansson.h>

#include "engine/traits.h"
#include "service/indexing/tiers.h"
#include "service/personal/export.h"
#include "service/personal/label_names.h"
#include "service/personal/labelling.h"
#include "service/rebuild.h"
#include "service/resolve.h"

struct import {
    char **lines;
    bool has_key;
    struct ms_meta theirs; /* only its key is set */
};

/* Reads the first digits of a text that has `len` of them. */
static bool parse_mark(const char *text, size_t len, uint64_t *mark_r)
{
    if (text == nullptr || strlen(text) != len || strspn(text, "0123456789abcdef") != len)
        return false;
    g_autofree char *digits = g_strndup(text, MS_EXPORT_MARK_DIGITS);
    *mark_r = g_ascii_strtoull(digits, nullptr, 16);
    return true;
}

static enum ms_status read_head(struct import *import, struct ms_error *err)
{
    json_auto_t *head = json_loads(import->lines[0] != nullptr ? import->lines[0] : "", 0, nullptr);
    int version = 0;
    const char *key = nullptr;
    if (json_unpack(head, "{sis?s}", "mailseek_export", &version, "key", &key) < 0)
        return ms_fail(err, MS_INVALID, "this is no export of mailseek's");
    if (version != MS_EXPORT_VERSION)
        return ms_fail(err, MS_INVALID, "the export has format %d, and this release reads %d",
                       version, MS_EXPORT_VERSION);
    import->has_key = key != nullptr;
    for (size_t i = 0; import->has_key && i < 2; i++) {
        uint64_t half;
        if (!parse_mark(key + i * MS_EXPORT_MARK_DIGITS, (2 - i) * MS_EXPORT_MARK_DIGITS, &half))
            return ms_fail(err, MS_INVALID, "the export's key is malformed");
        ms_store_u64(import->theirs.identity_key + i * sizeof half, half);
    }
    return MS_OK;
}

static enum ms_status add_label(const struct import *import, struct ms_personal *personal,
                                const char *typed, const json_t *messages, struct ms_error *err)
{
    g_autofree char *name = nullptr;
    MS_TRY(ms_label_parse(typed, &name, err));
    uint32_t id = ms_label_intern(personal, name);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        uint64_t mark;
        if (!import->has_key || !parse_mark(json_string_value(json_array_get(messages, i)),
                                            MS_EXPORT_MARK_DIGITS, &mark))
            return ms_fail(err, MS_INVALID, "a label of the export has a malformed message");
        MS_TRY(ms_personal_mark(personal, id, mark, true, &(uint32_t){}, err));
    }
    return MS_OK;
}

static enum ms_status add_alias(struct ms_personal *personal, const char *typed_alias,
                                const char *typed_name, struct ms_error *err)
{
    g_autofree char *alias = nullptr;
    g_autofree char *name = nullptr;
    MS_TRY(ms_label_parse(typed_alias, &alias, err));
    MS_TRY(ms_label_parse(typed_name, &name, err));
    g_autofree char *meaning = ms_label_resolve(personal->aliases, name);
    /* The user may have the same two names the other way round. */
    return strcmp(meaning, alias) == 0 ? MS_OK : ms_label_alias(personal, alias, name, err);
}

static enum ms_status add_line(const struct import *import, struct ms_personal *personal,
                               const char *line, struct ms_error *err)
{
    json_auto_t *object = json_loads(line, 0, nullptr);
    const char *name;
    const char *other;
    json_t *messages;
    if (json_unpack(object, "{ssso}", "label", &name, "messages", &messages) == 0 &&
        json_is_array(messages))
        return add_label(import, personal, name, messages, err);
    if (json_unpack(object, "{ssss}", "alias", &name, "of", &other) == 0)
        return add_alias(personal, name, other, err);
    if (json_unpack(object, "{ssss}", "saved", &name, "definition", &other) == 0)
        return ms_personal_save(personal, name, other, err);
    return ms_fail(err, MS_INVALID, "a line of the export is malformed, or cut short");
}

/* `new_marks` leads from each mark in use to its successor, which is 0 so far. */
static enum ms_status translate_folder(struct ms_user *user, const char *name,
                                       const struct ms_meta *ours, const struct ms_meta *theirs,
                                       GHashTable *new_marks, struct ms_error *err)
{
    struct ms_folder *folder;
    MS_TRY(ms_source_find_folder(user->source, name, &folder, err));
    const struct ms_listing *listing;
    MS_TRY(ms_folder_list(folder, &listing, err));
    MS_AUTO_UIDS struct ms_uids uids = ms_uids_copy(&listing->uids);
    for (uint32_t uid = 0; (uid = ms_uids_next(&uids, uid)) != 0;) {
        struct ms_stored_message stored;
        enum ms_status status = ms_folder_read(folder, uid, &stored, err);
        if (status == MS_FAILED)
            return status;
        if (status != MS_OK)
            continue;
        struct ms_identity identity = ms_identity_of(ours, stored.data, stored.len);
        uint64_t *successor =
            g_hash_table_lookup(new_marks, &(uint64_t){ms_identity_mark(&identity)});
        if (successor != nullptr) {
            identity = ms_identity_of(theirs, stored.data, stored.len);
            *successor = ms_identity_mark(&identity);
        }
    }
    return MS_OK;
}

static enum ms_status translate(struct ms_user *user, const struct ms_personal *personal,
                                const struct ms_meta *theirs, GHashTable *new_marks,
                                struct ms_error *err)
{
    if (user->source == nullptr)
        return ms_fail(err, MS_INVALID,
                       "the user has labels under another key than the export's, and pushed mail "
                       "is not at hand to match the two; delete those labels first");
    struct ms_meta ours = {};
    memcpy(ours.identity_key, personal->key, sizeof personal->key);
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_source_list_folders(user->source, &names, err));
    for (guint i = 0; i < names->len; i++)
        MS_TRY(translate_folder(user, names->pdata[i], &ours, theirs, new_marks, err));
    return MS_OK;
}

static enum ms_status mark_anew(struct ms_personal *personal, uint32_t id, const GArray *marks,
                                GHashTable *new_marks, struct ms_error *err)
{
    MS_TRY(ms_personal_unmark_all(personal, id, err));
    for (guint i = 0; i < marks->len; i++) {
        const uint64_t *mark = g_hash_table_lookup(new_marks, &g_array_index(marks, uint64_t, i));
        if (*mark != 0)
            MS_TRY(ms_personal_mark(personal, id, *mark, true, &(uint32_t){}, err));
    }
    return MS_OK;
}

static uint32_t id_at(const struct ms_personal *personal, guint index)
{
    return g_array_index(personal->labels, struct ms_label, index).id;
}

static enum ms_status change_key(struct ms_user *user, struct ms_personal *personal,
                                 const struct ms_meta *theirs, struct ms_error *err)
{
    g_autoptr(GPtrArray) by_label = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) new_marks =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free);
    for (guint i = 0; i < personal->labels->len; i++) {
        GArray *marks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        g_ptr_array_add(by_label, marks);
        MS_TRY(ms_personal_marks(personal, id_at(personal, i), marks, err));
        for (guint k = 0; k < marks->len; k++)
            g_hash_table_insert(new_marks, &g_array_index(marks, uint64_t, k), g_new0(uint64_t, 1));
    }
    if (g_hash_table_size(new_marks) > 0)
        MS_TRY(translate(user, personal, theirs, new_marks, err));
    for (guint i = 0; i < by_label->len; i++)
        MS_TRY(mark_anew(personal, id_at(personal, i), by_label->pdata[i], new_marks, err));
    return MS_OK;
}

static enum ms_status store(struct ms_user *user, const struct import *import, struct ms_error *err)
{
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_write(user->personal, &personal, err));
    if (import->has_key && ms_personal_has_other_key(&personal, import->theirs.identity_key))
        MS_TRY(change_key(user, &personal, &import->theirs, err));
    if (import->has_key)
        ms_personal_set_key(&personal, import->theirs.identity_key);
    for (char **line = import->lines + 1; *line != nullptr; line++) {
        if (*g_strstrip(*line) != '\0')
            MS_TRY(add_line(import, &personal, *line, err));
    }
    return ms_personal_commit(&personal, err);
}

/* A search that comes between the commit and the rebuild, or after a crash there, sees two keys and
 * does not trust the index. */
static enum ms_status run_import(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct import *import = context;
    MS_TRY(store(user, import, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    if (!import->has_key ||
        memcmp(meta.identity_key, import->theirs.identity_key, MS_IDENTITY_KEY_BYTES) == 0)
        return ms_tiers_note_labels(user, txn, err);
    ms_txn_end(&txn);
    return ms_user_start_rebuild(user, false, err);
}

enum ms_status ms_service_import(struct ms_service *service, const char *user_name,
                                 const char *lines, struct ms_error *err)
{
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
    struct import import = {.lines = split};
    MS_TRY(read_head(&import, err));
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_TRY(ms_resolve_user(user, err));
    return ms_user_write(user, run_import, &import, err);
}
