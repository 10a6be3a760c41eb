/* DELETEFOLDER and RENAMEFOLDER. They go by the catalog alone: a store no longer has the folder. */
#include "service/access.h"
#include "service/claim.h"
#include "service/indexing/push.h"

/* A NULL name deletes the folder. The engine drops its text later, in its upkeep. */
static enum ms_status change_record(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                    const char *new_name, struct ms_error *err)
{
    /* A read first, as a write would create the catalog of a user who has none. */
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    ms_txn_end(&txn);

    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_claim_find(txn, ref, &mailbox, err));
    if (new_name != nullptr) {
        MS_TRY(ms_claim_name(txn, mailbox, new_name, err));
        MS_TRY(ms_mailbox_put(txn, mailbox, err));
    } else {
        MS_TRY(ms_mailbox_delete(txn, mailbox, err));
        user->service->followup.tidy = true;
    }
    return ms_txn_commit(&txn, err);
}

static enum ms_status change_folder(struct ms_service *service, const char *user_name,
                                    const struct ms_mailbox_ref *ref, const char *new_name,
                                    struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    enum ms_status status = change_record(user, ref, new_name, err);
    if (status == MS_CORRUPT)
        ms_user_report_damage(user, err);
    return ms_allow_missing(status);
}

enum ms_status ms_service_delete_folder(struct ms_service *service, const char *user,
                                        const struct ms_mailbox_ref *mailbox, struct ms_error *err)
{
    return change_folder(service, user, mailbox, nullptr, err);
}

enum ms_status ms_service_rename_folder(struct ms_service *service, const char *user,
                                        const struct ms_mailbox_ref *mailbox, const char *new_name,
                                        struct ms_error *err)
{
    return change_folder(service, user, mailbox, new_name, err);
}
