#include "service/resolve.h"

#include "service/claim.h"

static bool contradicts(const struct ms_mailbox_ref *ref, const struct ms_mailbox_id *id)
{
    if (ref->uidvalidity != 0 && id->uidvalidity != 0 && ref->uidvalidity != id->uidvalidity)
        return true;
    return ref->guid[0] != '\0' && !id->guid_is_ours && strcmp(ref->guid, id->guid) != 0;
}

static enum ms_status check_identity(const struct ms_mailbox_ref *ref,
                                     const struct ms_mailbox_id *id, struct ms_error *err)
{
    if (!contradicts(ref, id))
        return MS_OK;
    return ms_fail(err, MS_NOT_FOUND,
                   "folder \"%s\" has GUID %s and UIDVALIDITY %u, and the request names another",
                   ref->name, id->guid, id->uidvalidity);
}

/* For a folder that was renamed, or that the client knows under a namespace prefix. */
static enum ms_status find_by_guid(struct ms_source *source, const struct ms_mailbox_ref *ref,
                                   struct ms_folder **folder_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_source_list_folders(source, &names, err));
    for (guint i = 0; i < names->len; i++) {
        if (ms_source_find_folder(source, names->pdata[i], folder_r, err) == MS_OK &&
            strcmp(ms_folder_id(*folder_r)->guid, ref->guid) == 0)
            return MS_OK;
    }
    return ms_fail(err, MS_NOT_FOUND, "no folder is named \"%s\" or has GUID %s", ref->name,
                   ref->guid);
}

enum ms_status ms_resolve_user(struct ms_user *user, struct ms_error *err)
{
    g_autoptr(GPtrArray) names = nullptr;
    return user->source != nullptr ? ms_source_list_folders(user->source, &names, err) : MS_OK;
}

enum ms_status ms_resolve_folder(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                 struct ms_folder **folder_r, struct ms_error *err)
{
    if (user->source == nullptr)
        return ms_fail(err, MS_INVALID, "no mail can be read, as fts_mail_location is not set");
    enum ms_status status = ms_source_find_folder(user->source, ref->name, folder_r, err);
    if (status == MS_NOT_FOUND && ref->guid[0] != '\0')
        status = find_by_guid(user->source, ref, folder_r, err);
    MS_TRY(status);
    return check_identity(ref, ms_folder_id(*folder_r), err);
}

enum ms_status ms_resolve_folder_of(struct ms_user *user, const struct ms_mailbox *mailbox,
                                    struct ms_folder **folder_r, struct ms_error *err)
{
    struct ms_mailbox_ref ref = {mailbox->name, mailbox->id.guid, mailbox->id.uidvalidity};
    MS_TRY(ms_resolve_folder(user, &ref, folder_r, err));
    if (!ms_mailbox_id_equal(ms_folder_id(*folder_r), &mailbox->id))
        return ms_fail(err, MS_NOT_FOUND, "folder \"%s\" has been replaced", mailbox->name);
    return MS_OK;
}

/* A folder that was copied with its control files has the GUID of its original. */
static bool is_still_there(struct ms_user *user, const struct ms_mailbox *mailbox)
{
    struct ms_folder *folder;
    struct ms_error ignored;
    return ms_source_find_folder(user->source, mailbox->name, &folder, &ignored) == MS_OK &&
           ms_mailbox_id_equal(ms_folder_id(folder), &mailbox->id);
}

/* Replaces the new record *mailbox of a source's folder with the stored one, if there is one. */
static enum ms_status load_record(struct ms_user *user, struct ms_txn *txn,
                                  struct ms_mailbox **mailbox, struct ms_error *err)
{
    const struct ms_mailbox_id *id = &(*mailbox)->id;
    MS_AUTO_MAILBOX struct ms_mailbox *stored = nullptr;
    MS_TRY(ms_allow_missing(ms_mailbox_find_name(txn, (*mailbox)->name, &stored, err)));
    /* A push may have brought a GUID that the store does not keep. */
    if (stored != nullptr && id->guid_is_ours && !stored->id.guid_is_ours &&
        stored->id.uidvalidity == id->uidvalidity)
        stored->id = *id;
    if (stored == nullptr || !ms_mailbox_id_equal(&stored->id, id)) {
        ms_mailbox_free(&stored);
        MS_TRY(ms_allow_missing(ms_mailbox_find_guid(txn, id->guid, &stored, err)));
        if (stored == nullptr || !ms_mailbox_id_equal(&stored->id, id))
            return MS_OK;
        if (strcmp(stored->name, (*mailbox)->name) != 0 && is_still_there(user, stored))
            return MS_OK;
        ms_mailbox_set_name(stored, (*mailbox)->name);
    }
    ms_mailbox_free(mailbox);
    *mailbox = g_steal_pointer(&stored);
    return MS_OK;
}

enum ms_status ms_resolve_mailbox(struct ms_user *user, struct ms_txn *txn,
                                  const struct ms_mailbox_ref *ref, struct ms_mailbox **mailbox_r,
                                  struct ms_error *err)
{
    if (user->source == nullptr)
        return ms_claim_for_reading(txn, ref, mailbox_r, err);
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder(user, ref, &folder, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox =
        ms_mailbox_new(ms_folder_name(folder), ms_folder_id(folder));
    uint64_t stamp = ms_folder_stamp(folder);
    if (txn != nullptr)
        MS_TRY(load_record(user, txn, &mailbox, err));
    mailbox->source_stamp = stamp;
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}

static enum ms_status list_named(struct ms_txn *txn, GPtrArray **mailboxes_r, struct ms_error *err)
{
    MS_TRY(ms_mailbox_list(txn, mailboxes_r, err));
    for (guint i = (*mailboxes_r)->len; i-- > 0;) {
        if (ms_mailbox_is_nameless((*mailboxes_r)->pdata[i]))
            g_ptr_array_remove_index(*mailboxes_r, i);
    }
    return MS_OK;
}

enum ms_status ms_resolve_all(struct ms_user *user, struct ms_txn *txn, GPtrArray **mailboxes_r,
                              struct ms_error *err)
{
    if (user->source == nullptr && txn != nullptr)
        return list_named(txn, mailboxes_r, err);
    g_autoptr(GPtrArray) mailboxes = ms_mailbox_array_new();
    g_autoptr(GPtrArray) names = nullptr;
    if (user->source != nullptr)
        MS_TRY(ms_source_list_folders(user->source, &names, err));
    for (guint i = 0; names != nullptr && i < names->len; i++) {
        struct ms_mailbox *mailbox = nullptr;
        struct ms_mailbox_ref ref = {.name = names->pdata[i], .guid = ""};
        MS_TRY(ms_allow_missing(ms_resolve_mailbox(user, txn, &ref, &mailbox, err)));
        if (mailbox != nullptr)
            g_ptr_array_add(mailboxes, mailbox);
    }
    *mailboxes_r = g_steal_pointer(&mailboxes);
    return MS_OK;
}

enum ms_status ms_resolve_for_reading(struct ms_user *user, const struct ms_snapshot *snapshot,
                                      const struct ms_mailbox_ref *ref, GPtrArray **mailboxes_r,
                                      struct ms_error *err)
{
    if (ref == nullptr) {
        MS_TRY(ms_resolve_all(user, snapshot->txn, mailboxes_r, err));
    } else {
        struct ms_mailbox *mailbox;
        MS_TRY(ms_resolve_mailbox(user, snapshot->txn, ref, &mailbox, err));
        *mailboxes_r = ms_mailbox_array_new();
        g_ptr_array_add(*mailboxes_r, mailbox);
    }
    for (guint i = 0; !snapshot->usable && i < (*mailboxes_r)->len; i++)
        ms_mailbox_unindex((*mailboxes_r)->pdata[i]);
    return MS_OK;
}

enum ms_status ms_resolve_drop_gone(struct ms_user *user, struct ms_txn *txn, struct ms_error *err)
{
    g_autoptr(GPtrArray) present = nullptr;
    MS_TRY(ms_resolve_all(user, txn, &present, err));
    MS_AUTO_UIDS struct ms_uids numbers = {};
    for (guint i = 0; i < present->len; i++) {
        const struct ms_mailbox *mailbox = present->pdata[i];
        if (mailbox->number != 0)
            ms_uids_add(&numbers, mailbox->number);
    }
    g_autoptr(GPtrArray) stored = nullptr;
    MS_TRY(ms_mailbox_list(txn, &stored, err));
    for (guint i = 0; i < stored->len; i++) {
        const struct ms_mailbox *mailbox = stored->pdata[i];
        if (ms_uids_contains(&numbers, mailbox->number) || ms_mailbox_awaits_listing(mailbox))
            continue;
        MS_TRY(ms_mailbox_delete(txn, mailbox, err));
        user->service->followup.tidy = true;
    }
    return MS_OK;
}

enum ms_status ms_resolve_commit_drop_gone(struct ms_user *user, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_TRY(ms_resolve_drop_gone(user, txn, err));
    return ms_txn_commit(&txn, err);
}
