/* LABEL and LABELS: what people do with labels. */
#include "service/personal/labelling.h"

#include "base/file.h"
#include "base/sort.h"
#include "engine/traits.h"
#include "service/indexing/tiers.h"
#include "service/personal/label_names.h"
#include "service/personal/labels.h"
#include "service/resolve.h"
#include "service/search/search.h"

struct job {
    struct ms_labelling *labelling;
    const char *name;
    const struct ms_search_result *found;
};

/* For mail that has no place yet. *mark_r is left alone if it has gone, or can never be read. */
static enum ms_status read_mark(struct ms_user *user, const struct ms_meta *meta,
                                const struct ms_mailbox *mailbox, uint32_t uid, uint64_t *mark_r,
                                struct ms_error *err)
{
    if (user->source == nullptr)
        return MS_OK;
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    struct ms_stored_message stored;
    enum ms_status status = ms_folder_read(folder, uid, &stored, err);
    if (status != MS_OK)
        return status == MS_FAILED ? status : MS_OK;
    struct ms_identity identity = ms_identity_of(meta, stored.data, stored.len);
    *mark_r = ms_identity_mark(&identity);
    return MS_OK;
}

static enum ms_status collect_marks(struct ms_user *user, struct ms_txn *txn,
                                    const struct ms_meta *meta,
                                    const struct ms_folder_result *found, GArray *marks,
                                    struct ms_error *err)
{
    if (found->definite.count == 0)
        return MS_OK;
    struct ms_mailbox_ref ref = {found->name, found->id.guid, found->id.uidvalidity};
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_resolve_mailbox(user, txn, &ref, &mailbox, err));
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox->number, &places, err));
    const struct ms_place *all = (const struct ms_place *)places->data;
    struct ms_traits_reader reader = {.txn = txn};
    size_t at = 0;
    for (uint32_t uid = 0; (uid = ms_uids_next(&found->definite, uid)) != 0;) {
        at = ms_places_seek(places, at, uid);
        struct ms_traits traits = {};
        if (at < places->len && all[at].uid == uid)
            MS_TRY(ms_traits_read(&reader, all[at].message, &traits, err));
        else
            MS_TRY(read_mark(user, meta, mailbox, uid, &traits.mark, err));
        if (traits.mark != 0)
            g_array_append_val(marks, traits.mark);
    }
    return MS_OK;
}

static int compare_marks(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* The ids whose marks change. Removing covers each id that a rename has given the name. */
static GArray *choose_ids(struct ms_personal *personal, const struct job *job)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!job->labelling->remove)
        return g_array_append_vals(ids, &(uint32_t){ms_label_intern(personal, job->name)}, 1);
    g_autofree char *name = ms_label_resolve(personal->aliases, job->name);
    for (guint i = 0; i < personal->labels->len; i++) {
        const struct ms_label *label = &g_array_index(personal->labels, struct ms_label, i);
        if (strcmp(label->name, name) == 0)
            g_array_append_val(ids, label->id);
    }
    return ids;
}

static enum ms_status store_marks(struct ms_personal *personal, const struct job *job,
                                  GArray *marks, struct ms_error *err)
{
    struct ms_labelling *labelling = job->labelling;
    g_autoptr(GArray) ids = choose_ids(personal, job);
    g_array_sort(marks, compare_marks);
    const uint64_t *all = (const uint64_t *)marks->data;
    for (guint i = 0; i < marks->len; i++) {
        if (i > 0 && all[i] == all[i - 1])
            continue;
        uint32_t changes = 0;
        for (guint k = 0; k < ids->len; k++)
            MS_TRY(ms_personal_mark(personal, g_array_index(ids, uint32_t, k), all[i],
                                    !labelling->remove, &changes, err));
        labelling->matched++;
        labelling->changed += changes > 0;
    }
    return labelling->changed > 0 ? ms_personal_commit(personal, err) : MS_OK;
}

static enum ms_status apply(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct job *job = context;
    job->labelling->matched = job->labelling->changed = 0;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < job->found->folders->len; i++)
        MS_TRY(collect_marks(user, txn, &meta, job->found->folders->pdata[i], marks, err));

    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_write(user->personal, &personal, err));
    if (ms_personal_has_other_key(&personal, meta.identity_key))
        return ms_fail(err, MS_CORRUPT, MS_OTHER_KEY_TEXT);
    ms_personal_set_key(&personal, meta.identity_key);
    MS_TRY(store_marks(&personal, job, marks, err));
    return ms_tiers_note_labels(user, txn, err);
}

enum ms_status ms_service_label(struct ms_service *service, const char *user_name,
                                struct ms_labelling *labelling, struct ms_error *err)
{
    g_autofree char *name = nullptr;
    MS_TRY(ms_label_parse(labelling->name, &name, err));
    struct ms_search search = {
        .mailbox = labelling->mailbox, .query = labelling->query, .strict = labelling->strict};
    MS_AUTO(ms_search_result_free) struct ms_search_result *found = nullptr;
    MS_TRY(ms_service_search(service, user_name, &search, &found, err));
    if (found->unsettled > 0)
        return ms_fail(err, MS_FAILED,
                       "nothing was changed, as the search could not settle %u messages; try "
                       "again once they are indexed, or narrow it",
                       found->unsettled);
    if (found->total == 0)
        return MS_OK;
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    return ms_user_write(user, apply, &(struct job){labelling, name, found}, err);
}

enum ms_status ms_service_change_label(struct ms_service *service, const char *user_name,
                                       enum ms_vocabulary_change change, const char *name,
                                       const char *other, struct ms_error *err)
{
    g_autofree char *first = nullptr;
    g_autofree char *second = nullptr;
    MS_TRY(ms_label_parse(name, &first, err));
    if (change != MS_LABEL_DELETE)
        MS_TRY(ms_label_parse(other, &second, err));
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_TRY(ms_resolve_user(user, err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_write(user->personal, &personal, err));
    if (change == MS_LABEL_DELETE)
        MS_TRY(ms_label_delete(&personal, first, err));
    else
        MS_TRY((change == MS_LABEL_ALIAS ? ms_label_alias : ms_label_rename)(&personal, first,
                                                                             second, err));
    return ms_personal_commit(&personal, err);
}

static void report_clear(void *element)
{
    struct ms_label_report *report = element;
    g_free(report->name);
    g_free(report->alias_of);
}

static enum ms_status report_label(struct ms_user *user, const char *name, GArray *reports,
                                   struct ms_error *err)
{
    const struct ms_bitset *messages;
    MS_TRY(ms_labels_find(user, name, &messages, err));
    MS_AUTO_BITSET struct ms_bitset present = ms_bitset_copy(messages);
    if (ms_labels_placed(user) != nullptr)
        ms_bitset_intersect(&present, ms_labels_placed(user));
    struct ms_label_report report = {.name = g_strdup(name), .messages = ms_bitset_size(&present)};
    g_array_append_val(reports, report);
    return MS_OK;
}

static enum ms_status list(struct ms_user *user, const struct ms_snapshot *snapshot, void *context,
                           struct ms_error *err)
{
    GArray *reports = g_array_set_size(context, 0);
    MS_TRY(ms_labels_update(user, snapshot, nullptr, err));
    g_autoptr(GPtrArray) names = ms_labels_names(user);
    for (guint i = 0; i < names->len; i++)
        MS_TRY(report_label(user, names->pdata[i], reports, err));
    GHashTable *aliases = ms_labels_aliases(user);
    g_autoptr(GPtrArray) sorted = ms_sorted_keys(aliases);
    for (guint i = 0; i < sorted->len; i++) {
        const char *alias = sorted->pdata[i];
        struct ms_label_report report = {.name = g_strdup(alias),
                                         .alias_of = g_strdup(g_hash_table_lookup(aliases, alias))};
        g_array_append_val(reports, report);
    }
    return MS_OK;
}

enum ms_status ms_service_list_labels(struct ms_service *service, const char *user_name,
                                      GArray **reports_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autoptr(GArray) reports = g_array_new(FALSE, FALSE, sizeof(struct ms_label_report));
    g_array_set_clear_func(reports, report_clear);
    MS_TRY(ms_user_read(user, list, reports, err));
    *reports_r = g_steal_pointer(&reports);
    return MS_OK;
}

enum ms_status ms_service_delete_personal(struct ms_service *service, const char *user_name,
                                          struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    const char *dir = ms_catalog_dir(user->personal);
    if (access(dir, F_OK) < 0 && errno == ENOENT)
        return MS_OK;
    /* This is the deletion, so that nobody ever sees half a store. */
    MS_TRY(ms_catalog_set_aside(user->personal, err));
    return ms_remove_tree(dir, err);
}
