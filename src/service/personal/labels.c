#include "service/personal/labels.h"

#include "base/sort.h"
#include "engine/folder_flags.h"
#include "engine/traits.h"
#include "service/census.h"
#include "service/personal/label_names.h"
#include "service/resolve.h"
#include "service/search/copies.h"

enum {
    KEPT_LABELS_MAX = 64
};

/* One label with those below it. */
struct label {
    char *name;           /* resolved */
    GArray *marks;        /* of the messages that people gave it */
    GHashTable *mark_set; /* of pointers into `marks` */
    /* Those messages by number. A number keeps its message, so only new ones are looked up. */
    struct ms_bitset given;
    /* With flags too. Zeroed, and NULL, until they are asked for after a change. */
    struct ms_bitset messages;
    GHashTable *flagged; /* from a folder's name to the UIDs, as in base/flags.h */
};

struct ms_labels {
    struct ms_personal head; /* its transaction has ended */
    uint64_t head_version;   /* of that transaction, or 0 */
    uint64_t build;          /* of the index whose numbers the labels hold */
    GHashTable *by_name;     /* of struct label, by the name that was asked for */

    uint64_t state;       /* of the catalog and the source that `flags` reflect, or 0 */
    GPtrArray *mailboxes; /* all of the user's */
    GPtrArray *flags;     /* for each of them */
    struct ms_txn *txn;   /* NULL if there is no index to use */
    struct ms_meta meta;
    struct ms_view *view;     /* of all folders: the user's own, or else: */
    struct ms_view *own_view; /* for a search of one folder */
};

static void forget_flags([[maybe_unused]] void *name, void *element, void *)
{
    struct label *label = element;
    ms_bitset_clear(&label->messages);
    g_clear_pointer(&label->flagged, g_hash_table_unref);
}

static void label_free(void *element)
{
    struct label *label = element;
    forget_flags(nullptr, label, nullptr);
    ms_bitset_clear(&label->given);
    g_hash_table_unref(label->mark_set);
    g_array_unref(label->marks);
    g_free(label->name);
    g_free(label);
}

struct ms_labels *ms_labels_new(void)
{
    struct ms_labels *labels = g_new0(struct ms_labels, 1);
    labels->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, label_free);
    labels->flags = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    labels->own_view = ms_view_new();
    return labels;
}

void ms_labels_free(struct ms_labels **labels)
{
    struct ms_labels *done = g_steal_pointer(labels);
    if (done == nullptr)
        return;
    ms_personal_end(&done->head);
    g_hash_table_unref(done->by_name);
    g_clear_pointer(&done->mailboxes, g_ptr_array_unref);
    g_ptr_array_unref(done->flags);
    ms_view_free(&done->own_view);
    g_free(done);
}

static enum ms_status update_head(struct ms_user *user, struct ms_error *err)
{
    struct ms_labels *labels = user->labels;
    MS_AUTO_PERSONAL struct ms_personal head = {};
    MS_TRY(ms_personal_read(user->personal, &head, err));
    uint64_t version = head.txn != nullptr ? ms_txn_version(head.txn) : 0;
    ms_txn_end(&head.txn);
    if (version != labels->head_version || labels->meta.build != labels->build ||
        g_hash_table_size(labels->by_name) > KEPT_LABELS_MAX)
        g_hash_table_remove_all(labels->by_name);
    labels->head_version = version;
    labels->build = labels->meta.build;
    ms_personal_end(&labels->head);
    labels->head = head;
    head = (struct ms_personal){};

    if (labels->meta.next_message > 1 &&
        ms_personal_has_other_key(&labels->head, labels->meta.identity_key))
        return ms_fail(err, MS_STALE, MS_OTHER_KEY_TEXT);
    if (labels->head.has_key)
        memcpy(labels->meta.identity_key, labels->head.key, MS_IDENTITY_KEY_BYTES);
    return MS_OK;
}

static uint64_t state_of(const struct ms_user *user, const struct ms_snapshot *snapshot)
{
    if (!snapshot->usable)
        return 0;
    uint64_t state = ms_txn_version(snapshot->txn);
    for (guint i = 0; user->source != nullptr && i < user->labels->mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = user->labels->mailboxes->pdata[i];
        if (mailbox->source_stamp == 0)
            return 0;
        state = ms_hash(mailbox->name, strlen(mailbox->name), state ^ mailbox->source_stamp);
    }
    return state;
}

/* The source's, if the folder has changed since the catalog stored them. */
static enum ms_status load_flags(struct ms_user *user, struct ms_txn *txn,
                                 const struct ms_mailbox *mailbox, GHashTable **flags_r,
                                 struct ms_error *err)
{
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(user, mailbox, &census, err));
    if (census.flags == nullptr && mailbox->number != 0)
        return ms_folder_flags_load(txn, mailbox->number, flags_r, err);
    *flags_r = census.flags != nullptr ? g_steal_pointer(&census.flags) : ms_flags_new();
    return MS_OK;
}

static enum ms_status update_flags(struct ms_user *user, const struct ms_snapshot *snapshot,
                                   struct ms_error *err)
{
    struct ms_labels *labels = user->labels;
    uint64_t state = state_of(user, snapshot);
    if (state != 0 && state == labels->state)
        return MS_OK;
    labels->state = 0;
    g_hash_table_foreach(labels->by_name, forget_flags, nullptr);
    g_ptr_array_set_size(labels->flags, 0);
    for (guint i = 0; i < labels->mailboxes->len; i++) {
        GHashTable *flags;
        MS_TRY(load_flags(user, snapshot->txn, labels->mailboxes->pdata[i], &flags, err));
        g_ptr_array_add(labels->flags, flags);
    }
    labels->state = state;
    return MS_OK;
}

enum ms_status ms_labels_update(struct ms_user *user, const struct ms_snapshot *snapshot,
                                GPtrArray *all, struct ms_error *err)
{
    struct ms_labels *labels = user->labels;
    labels->txn = snapshot->usable ? snapshot->txn : nullptr;
    labels->meta = snapshot->usable ? snapshot->meta : (struct ms_meta){.next_message = 1};
    MS_TRY(update_head(user, err));

    g_clear_pointer(&labels->mailboxes, g_ptr_array_unref);
    if (all != nullptr)
        labels->mailboxes = g_ptr_array_ref(all);
    else
        MS_TRY(ms_resolve_for_reading(user, snapshot, nullptr, &labels->mailboxes, err));
    labels->view = all != nullptr ? user->view : labels->own_view;
    if (labels->txn != nullptr)
        MS_TRY(ms_view_update(labels->view, labels->txn, labels->mailboxes, err));
    return update_flags(user, snapshot, err);
}

static enum ms_status load_marks(struct ms_user *user, struct label *label, struct ms_error *err)
{
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(user->personal, &personal, err));
    /* By the ids of the last update: what a newer commit changed shows at the next one. */
    const GArray *ids = user->labels->head.labels;
    for (guint i = 0; i < ids->len; i++) {
        const struct ms_label *known = &g_array_index(ids, struct ms_label, i);
        if (ms_label_is_within(known->name, label->name))
            MS_TRY(ms_personal_marks(&personal, known->id, label->marks, err));
    }
    for (guint i = 0; i < label->marks->len; i++)
        g_hash_table_add(label->mark_set, &g_array_index(label->marks, uint64_t, i));
    return MS_OK;
}

static enum ms_status add_label(struct ms_user *user, const char *name, struct label **label_r,
                                struct ms_error *err)
{
    struct label *label = g_new(struct label, 1);
    *label = (struct label){
        .name = ms_label_resolve(user->labels->head.aliases, name),
        .marks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .mark_set = g_hash_table_new(g_int64_hash, g_int64_equal),
        .given = ms_bitset_new(1),
    };
    g_hash_table_insert(user->labels->by_name, g_strdup(name), label);
    enum ms_status status = load_marks(user, label, err);
    if (status != MS_OK)
        g_hash_table_remove(user->labels->by_name, name);
    *label_r = label;
    return status;
}

static enum ms_status extend_given(const struct ms_labels *labels, struct label *label,
                                   struct ms_error *err)
{
    MS_AUTO_BITSET struct ms_bitset given =
        ms_bitset_resized(&label->given, labels->meta.next_message);
    MS_AUTO_UIDS struct ms_uids deleted = {};
    if (label->marks->len > 0 && label->given.limit < given.limit)
        MS_TRY(ms_messages_deleted(labels->txn, &deleted, err));
    struct ms_traits_reader reader = {.txn = labels->txn};
    for (uint32_t number = label->given.limit - 1;
         label->marks->len > 0 && (number = ms_uids_run_end(&deleted, number) + 1) < given.limit;) {
        struct ms_traits traits;
        MS_TRY(ms_traits_read(&reader, number, &traits, err));
        if (g_hash_table_contains(label->mark_set, &traits.mark))
            ms_bitset_add(&given, number);
    }
    ms_bitset_clear(&label->given);
    label->given = ms_bitset_copy(&given);
    return MS_OK;
}

/* NULL for a flag that can be no label. The caller frees it. */
static char *label_of_flag(const struct ms_labels *labels, const char *flag)
{
    g_autofree char *name = strlen(flag) <= MS_LABEL_MAX_BYTES ? ms_label_name(flag) : nullptr;
    return name != nullptr ? ms_label_resolve(labels->head.aliases, name) : nullptr;
}

static void collect_flagged(const struct ms_labels *labels, GHashTable *flags, const char *parent,
                            struct ms_uids *flagged)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, flags);
    for (void *flag, *uids; g_hash_table_iter_next(&iter, &flag, &uids);) {
        g_autofree char *name =
            ((struct ms_uids *)uids)->count > 0 ? label_of_flag(labels, flag) : nullptr;
        if (name != nullptr && ms_label_is_within(name, parent))
            ms_uids_unite(flagged, uids);
    }
}

static void add_flags(const struct ms_labels *labels, enum ms_merge strategy, struct label *label)
{
    label->flagged = ms_flags_new();
    for (guint i = 0; i < labels->mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = labels->mailboxes->pdata[i];
        struct ms_uids *flagged = ms_flags_uids(label->flagged, mailbox->name);
        collect_flagged(labels, labels->flags->pdata[i], label->name, flagged);
    }
    if (labels->txn != nullptr)
        ms_copies_add_flagged(ms_view_scope(labels->view), strategy, label->flagged,
                              &label->messages);
}

enum ms_status ms_labels_find(struct ms_user *user, const char *name,
                              const struct ms_bitset **messages_r, struct ms_error *err)
{
    struct label *label = g_hash_table_lookup(user->labels->by_name, name);
    if (label == nullptr)
        MS_TRY(add_label(user, name, &label, err));
    if (label->flagged == nullptr) {
        MS_TRY(extend_given(user->labels, label, err));
        label->messages = ms_bitset_copy(&label->given);
        add_flags(user->labels, user->service->config->merge_flags, label);
    }
    *messages_r = &label->messages;
    return MS_OK;
}

bool ms_labels_has(const struct ms_user *user, const char *name, const char *folder, uint32_t uid,
                   const struct ms_stored_message *stored)
{
    const struct ms_labels *labels = user->labels;
    const struct label *label = g_hash_table_lookup(labels->by_name, name);
    if (ms_uids_contains(ms_flags_uids(label->flagged, folder), uid))
        return true;
    struct ms_identity identity = ms_identity_of(&labels->meta, stored->data, stored->len);
    if (g_hash_table_contains(label->mark_set, &(uint64_t){ms_identity_mark(&identity)}))
        return true;
    uint32_t number;
    MS_AUTO(ms_message_clear) struct ms_message copy = {};
    struct ms_error ignored;
    return labels->txn != nullptr &&
           ms_message_find(labels->txn, &identity, &number, &copy, &ignored) == MS_OK &&
           number < label->messages.limit && ms_bitset_has(&label->messages, number);
}

const struct ms_bitset *ms_labels_placed(const struct ms_user *user)
{
    return user->labels->txn != nullptr ? ms_view_messages(user->labels->view) : nullptr;
}

GPtrArray *ms_labels_names(const struct ms_user *user)
{
    const struct ms_labels *labels = user->labels;
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < labels->head.labels->len; i++)
        g_hash_table_add(found,
                         g_strdup(g_array_index(labels->head.labels, struct ms_label, i).name));
    GHashTableIter iter;
    for (guint i = 0; i < labels->flags->len; i++) {
        g_hash_table_iter_init(&iter, labels->flags->pdata[i]);
        for (void *flag, *uids; g_hash_table_iter_next(&iter, &flag, &uids);) {
            char *name =
                ((struct ms_uids *)uids)->count > 0 ? label_of_flag(labels, flag) : nullptr;
            if (name != nullptr)
                g_hash_table_add(found, name);
        }
    }
    return ms_sorted_keys(found);
}

GHashTable *ms_labels_aliases(const struct ms_user *user)
{
    return user->labels->head.aliases;
}
