#include "service/census.h"

#include "engine/folder_flags.h"
#include "service/resolve.h"
#include "service/vanished.h"

void ms_census_clear(struct ms_census *census)
{
    ms_uids_clear(&census->uids);
    g_clear_pointer(&census->flags, g_hash_table_unref);
    *census = (struct ms_census){};
}

enum ms_status ms_census_take(struct ms_user *user, const struct ms_mailbox *mailbox,
                              struct ms_census *census, struct ms_error *err)
{
    if (user->source == nullptr || (mailbox->stamp != 0 && mailbox->stamp == mailbox->source_stamp))
        return MS_OK;
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    const struct ms_listing *listing;
    MS_TRY(ms_folder_list(folder, &listing, err));
    if (!ms_mailbox_id_equal(ms_folder_id(folder), &mailbox->id))
        return ms_fail(err, MS_FAILED, "folder \"%s\" was replaced while it was being listed",
                       mailbox->name);
    *census = (struct ms_census){
        .taken = true,
        .uids = ms_uids_copy(&listing->uids),
        .last_uid = listing->last_uid,
        .unnumbered = listing->unnumbered,
        .stamp = ms_folder_stamp(folder),
        .flags = listing->flags != nullptr ? g_hash_table_ref(listing->flags) : nullptr,
    };
    return MS_OK;
}

void ms_census_apply(const struct ms_census *census, struct ms_mailbox *mailbox,
                     struct ms_uids *vanished)
{
    if (!census->taken)
        return;
    MS_AUTO_UIDS struct ms_uids gone = ms_uids_copy(&mailbox->indexed);
    ms_uids_subtract(&gone, &census->uids);
    /* A message can be indexed before the store has given out its UID. */
    ms_uids_keep_range(&gone, 1, MAX(census->last_uid, mailbox->last_uid));
    ms_uids_subtract(&mailbox->unlisted, &census->uids);
    if (!ms_mailbox_awaits_listing(mailbox))
        ms_uids_clear(&mailbox->unlisted);
    ms_uids_subtract(&gone, &mailbox->unlisted);
    ms_mailbox_forget(mailbox, &gone);
    ms_uids_unite(vanished, &gone);

    ms_uids_clear(&mailbox->pending);
    mailbox->pending = ms_uids_copy(&census->uids);
    ms_uids_subtract(&mailbox->pending, &mailbox->indexed);
    ms_uids_subtract(&mailbox->pending, &mailbox->expunged);
    mailbox->last_uid = MAX(mailbox->last_uid, census->last_uid);
    mailbox->unnumbered = census->unnumbered;
    mailbox->stamp = mailbox->unlisted.count == 0 ? census->stamp : 0;
}

enum ms_status ms_census_store(struct ms_user *user, struct ms_txn *txn,
                               const struct ms_census *census, struct ms_mailbox *mailbox,
                               struct ms_error *err)
{
    if (mailbox->number == 0)
        MS_TRY(ms_mailbox_put(txn, mailbox, err));
    if (census->flags != nullptr)
        MS_TRY(ms_folder_flags_store(txn, mailbox->number, census->flags, err));
    MS_AUTO_UIDS struct ms_uids vanished = {};
    ms_census_apply(census, mailbox, &vanished);
    if (vanished.count > 0)
        user->service->followup.tidy = true;
    ms_vanished_note(user, mailbox->number, &vanished);
    return ms_places_remove(txn, mailbox->number, &vanished, err);
}
