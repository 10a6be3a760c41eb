#include "service/personal/stated_flags.h"

#include "service/access.h"
#include "service/claim.h"
#include "service/indexing/tiers.h"

void ms_stated_flags_add(GHashTable *stated, const struct ms_uids *uids, const char *names)
{
    g_auto(GStrv) flags = g_strsplit(names, " ", -1);
    for (char **flag = flags; *flag != nullptr && g_hash_table_size(stated) <= MS_FOLDER_FLAGS_MAX;
         flag++) {
        g_autofree char *name = ms_label_name(*flag);
        if (name != nullptr)
            ms_uids_unite(ms_flags_uids(stated, name), uids);
    }
}

enum ms_status ms_stated_flags_store(struct ms_txn *txn, uint32_t mailbox,
                                     enum ms_flag_change change, const struct ms_uids *uids,
                                     GHashTable *stated, struct ms_error *err)
{
    g_autoptr(GHashTable) flags = nullptr;
    MS_TRY(ms_folder_flags_load(txn, mailbox, &flags, err));
    guint before = g_hash_table_size(flags);
    GHashTableIter iter;
    void *flag;
    void *holders;
    g_hash_table_iter_init(&iter, flags);
    while (change != MS_FLAGS_ADD && g_hash_table_iter_next(&iter, &flag, &holders)) {
        /* A source's listing has stored them in its own spelling. */
        g_autofree char *name = ms_label_name(flag);
        if (change == MS_FLAGS_SET || (name != nullptr && g_hash_table_contains(stated, name)))
            ms_uids_subtract(holders, uids);
    }
    g_hash_table_iter_init(&iter, stated);
    while (change != MS_FLAGS_REMOVE && g_hash_table_iter_next(&iter, &flag, &holders))
        ms_uids_unite(ms_flags_uids(flags, flag), holders);
    if (g_hash_table_size(flags) > MAX(before, MS_FOLDER_FLAGS_MAX))
        return ms_fail(err, MS_LIMIT, "a folder can have %d different flags", MS_FOLDER_FLAGS_MAX);
    return ms_folder_flags_store(txn, mailbox, flags, err);
}

static enum ms_status change_flags(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                   enum ms_flag_change change, const struct ms_uids *uids,
                                   GHashTable *stated, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    /* Like an expunge, it may come before the message, or after its folder has gone. */
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_claim_for_expunge(user, ref, &txn, &mailbox, err));
    if (!ms_mailbox_is_stored(txn, mailbox))
        MS_TRY(ms_mailbox_put(txn, mailbox, err));
    MS_TRY(ms_stated_flags_store(txn, mailbox->number, change, uids, stated, err));
    MS_TRY(ms_tiers_note_labels(user, txn, err));
    return ms_txn_commit(&txn, err);
}

enum ms_status ms_service_flags(struct ms_service *service, const char *user_name,
                                const struct ms_mailbox_ref *mailbox, enum ms_flag_change change,
                                const struct ms_uids *uids, const char *names, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autoptr(GHashTable) stated = ms_flags_new();
    ms_stated_flags_add(stated, uids, names);
    enum ms_status status = change_flags(user, mailbox, change, uids, stated, err);
    if (status == MS_CORRUPT)
        ms_user_report_damage(user, err);
    return ms_allow_missing(status);
}
