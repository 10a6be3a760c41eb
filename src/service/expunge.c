/* EXPUNGE: a tombstone in the catalog. The engine drops the text later, in its upkeep. */
#include "service/access.h"
#include "service/claim.h"

static enum ms_status expunge(struct ms_user *user, const struct ms_mailbox_ref *ref,
                              const struct ms_uids *uids, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_claim_for_expunge(user, ref, &txn, &mailbox, err));
    /* Also for mail that is not indexed yet: a pass may be reading it now. */
    ms_uids_unite(&mailbox->expunged, uids);
    ms_mailbox_forget(mailbox, uids);
    if (ms_mailbox_is_stored(txn, mailbox))
        return MS_OK;
    MS_TRY(ms_mailbox_put(txn, mailbox, err));
    MS_TRY(ms_places_remove(txn, mailbox->number, uids, err));
    user->service->followup.tidy = true;
    return ms_txn_commit(&txn, err);
}

enum ms_status ms_service_expunge(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *mailbox, const struct ms_uids *uids,
                                  struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_AUTO_UIDS struct ms_uids real = ms_uids_copy(uids);
    ms_uids_keep_range(&real, 1, UINT32_MAX);
    enum ms_status status = expunge(user, mailbox, &real, err);
    if (status == MS_CORRUPT)
        ms_user_report_damage(user, err);
    return ms_allow_missing(status);
}
