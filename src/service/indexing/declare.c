/* DECLARE: the client's listing of a folder, in place of a source's. */
#include "service/access.h"
#include "service/claim.h"
#include "service/indexing/push.h"
#include "service/resolve.h"

/* So that the checkpoint counts at once. An index that holds nothing suits any settings. */
static enum ms_status start_index_if_new(const struct ms_user *user, struct ms_txn *txn,
                                         struct ms_error *err)
{
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    if (meta.settings != 0)
        return MS_OK;
    meta.settings = user->service->settings;
    return ms_meta_put(txn, &meta, err);
}

/* Adds to `dropped` the indexed mail that leaves the record. */
static void apply(const struct ms_declaration *declaration, struct ms_mailbox *mailbox,
                  struct ms_uids *dropped)
{
    MS_AUTO_UIDS struct ms_uids absent = ms_uids_copy(&declaration->range);
    ms_uids_subtract(&absent, &declaration->present);
    if (declaration->rescan) {
        ms_uids_unite(dropped, &absent);
        ms_uids_intersect(dropped, &mailbox->indexed);
        ms_mailbox_forget(mailbox, dropped);
        ms_uids_subtract(&mailbox->expunged, &declaration->range);
    }
    ms_uids_subtract(&mailbox->pending, &absent);
    ms_uids_unite(&mailbox->pending, &declaration->present);
    ms_uids_subtract(&mailbox->pending, &mailbox->indexed);
    ms_uids_subtract(&mailbox->pending, &mailbox->expunged);
    ms_uids_unite(&mailbox->declared, &declaration->range);
    mailbox->stamp = 0;
}

static enum ms_status store(struct ms_user *user, const struct ms_mailbox_ref *ref,
                            const struct ms_declaration *declaration, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_claim_for_writing(user, txn, ref, &mailbox, err));
    MS_AUTO_UIDS struct ms_uids dropped = {};
    apply(declaration, mailbox, &dropped);
    if (ms_mailbox_is_stored(txn, mailbox))
        return MS_OK;
    MS_TRY(start_index_if_new(user, txn, err));
    MS_TRY(ms_mailbox_put(txn, mailbox, err));
    MS_TRY(ms_places_remove(txn, mailbox->number, &dropped, err));
    user->service->followup.tidy |= dropped.count > 0;
    return ms_txn_commit(&txn, err);
}

struct report {
    const struct ms_mailbox_ref *ref;
    const struct ms_uids *present;
    struct ms_declared *declared;
};

static enum ms_status read_wanted(struct ms_user *user, const struct ms_snapshot *snapshot,
                                  void *context, struct ms_error *err)
{
    const struct report *report = context;
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    if (ms_claim_suffices(user, report->ref))
        MS_TRY(ms_claim_for_reading(snapshot->txn, report->ref, &mailbox, err));
    else
        MS_TRY(ms_resolve_mailbox(user, snapshot->txn, report->ref, &mailbox, err));
    if (!snapshot->usable)
        ms_mailbox_unindex(mailbox);
    if (mailbox->number == 0) /* the catalog has just been lost */
        ms_uids_unite(&mailbox->pending, report->present);

    struct ms_declared *declared = report->declared;
    declared->id = mailbox->id;
    declared->checkpoint = ms_mailbox_checkpoint(mailbox);
    ms_uids_unite(&declared->wanted, &mailbox->pending);
    ms_uids_unite(&declared->wanted, &mailbox->retry);
    return MS_OK;
}

enum ms_status ms_service_declare(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *mailbox,
                                  const struct ms_declaration *declaration,
                                  struct ms_declared *declared_r, struct ms_error *err)
{
    *declared_r = (struct ms_declared){};
    struct ms_user *user;
    MS_TRY(ms_claim_open_user(service, user_name, mailbox, &user, err));
    enum ms_status status = store(user, mailbox, declaration, err);
    if (status == MS_CORRUPT)
        ms_user_report_damage(user, err);
    else
        MS_TRY(status);
    struct report report = {mailbox, &declaration->present, declared_r};
    return ms_user_read(user, read_wanted, &report, err);
}
