#include "service/indexing/reindex.h"

#include "engine/flaws.h"
#include "engine/message.h"
#include "service/census.h"
#include "service/rebuild.h"
#include "service/resolve.h"

static enum ms_status make_pending(struct ms_txn *txn, struct ms_mailbox *mailbox,
                                   const struct ms_uids *uids, struct ms_error *err)
{
    ms_mailbox_forget(mailbox, uids);
    ms_uids_unite(&mailbox->pending, uids);
    return ms_places_remove(txn, mailbox->number, uids, err);
}

enum ms_status ms_reindex_skipped(struct ms_txn *txn, struct ms_mailbox *mailbox,
                                  struct ms_error *err)
{
    g_autoptr(GArray) flaws = nullptr;
    MS_TRY(ms_flaws_load(txn, mailbox->number, &flaws, err));
    MS_AUTO_UIDS struct ms_uids skipped = {};
    for (guint i = 0; i < flaws->len; i++) {
        const struct ms_flaw *flaw = &g_array_index(flaws, struct ms_flaw, i);
        if (flaw->kind == MS_FLAW_SKIPPED)
            ms_uids_add(&skipped, flaw->uid);
    }
    return make_pending(txn, mailbox, &skipped, err);
}

/* Makes pending each UID of the folder that holds one of the messages. */
static enum ms_status unindex_copies(struct ms_user *user, struct ms_txn *txn,
                                     struct ms_mailbox *mailbox, const struct ms_bitset *messages,
                                     struct ms_error *err)
{
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox->number, &places, err));
    MS_AUTO_UIDS struct ms_uids uids = {};
    for (guint i = 0; i < places->len; i++) {
        const struct ms_place *place = &g_array_index(places, struct ms_place, i);
        if (place->message < messages->limit && ms_bitset_has(messages, place->message))
            ms_uids_add(&uids, place->uid);
    }
    if (uids.count == 0)
        return MS_OK;
    MS_TRY(make_pending(txn, mailbox, &uids, err));
    ms_user_request_pass(user, mailbox->name);
    return ms_mailbox_put(txn, mailbox, err);
}

/* The folder's messages are parsed anew and get new numbers. So their copies in other folders have
 * to follow, or they would no longer count as one hit. */
static enum ms_status rebuild_folder(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                     struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_resolve_mailbox(user, txn, ref, &mailbox, err));
    ms_user_request_pass(user, mailbox->name);
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    MS_AUTO_BITSET struct ms_bitset messages = ms_bitset_new(meta.next_message);
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load_checked(txn, mailbox, &messages, &places, err));
    for (guint i = 0; i < places->len; i++)
        MS_TRY(ms_message_retire(txn, g_array_index(places, struct ms_place, i).message, err));

    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++)
        MS_TRY(unindex_copies(user, txn, mailboxes->pdata[i], &messages, err));
    user->service->followup.tidy = true;
    return ms_txn_commit(&txn, err);
}

static enum ms_status rebuild(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct ms_mailbox_ref *const *ref = context;
    return *ref != nullptr ? rebuild_folder(user, *ref, err)
                           : ms_user_start_rebuild(user, false, err);
}

static enum ms_status check_listable(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                     struct ms_error *err)
{
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_for_reading(user, &(struct ms_snapshot){}, ref, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        MS_AUTO_CENSUS struct ms_census census = {};
        MS_TRY(ms_census_take(user, mailboxes->pdata[i], &census, err));
    }
    return MS_OK;
}

enum ms_status ms_service_rebuild(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *mailbox, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (user->source == nullptr)
        return ms_fail(err, MS_INVALID,
                       "the mail is not at hand, as it is pushed; delete the folders "
                       "and have the mail server push it again");
    MS_TRY(check_listable(user, mailbox, err));
    return ms_user_write(user, rebuild, &mailbox, err);
}
