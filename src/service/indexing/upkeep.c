/* RESCAN, OPTIMIZE and the upkeep that follows expunges and commits. */
#include "base/file.h"
#include "engine/blob.h"
#include "engine/message.h"
#include "service/census.h"
#include "service/indexing/reindex.h"
#include "service/personal/answers.h"
#include "service/resolve.h"

static enum ms_status rescan_mailbox(struct ms_user *user, struct ms_mailbox *listed,
                                     struct ms_error *err)
{
    /* Listing can be slow, so it comes before the transaction. */
    listed->stamp = 0;
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, listed, &folder, err));
    ms_folder_doubt(folder);
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(user, listed, &census, err));

    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    struct ms_mailbox_ref ref = {listed->name, listed->id.guid, listed->id.uidvalidity};
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_resolve_mailbox(user, txn, &ref, &mailbox, err));
    /* Expunges that came after the listing still hold. */
    ms_uids_subtract(&mailbox->expunged, &listed->expunged);
    MS_TRY(ms_reindex_skipped(txn, mailbox, err));
    MS_TRY(ms_census_store(user, txn, &census, mailbox, err));
    if (mailbox->pending.count > 0 || mailbox->retry.count > 0)
        ms_user_request_pass(user, mailbox->name);
    if (ms_mailbox_is_stored(txn, mailbox))
        return MS_OK;
    MS_TRY(ms_mailbox_put(txn, mailbox, err));
    return ms_txn_commit(&txn, err);
}

static enum ms_status rescan(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct ms_mailbox_ref *const *ref = context;
    if (*ref == nullptr)
        MS_TRY(ms_resolve_commit_drop_gone(user, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    g_autoptr(GPtrArray) mailboxes = nullptr;
    struct ms_snapshot snapshot = {.txn = txn, .usable = true};
    MS_TRY(ms_resolve_for_reading(user, &snapshot, *ref, &mailboxes, err));
    ms_txn_end(&txn);
    for (guint i = 0; i < mailboxes->len; i++)
        MS_TRY(rescan_mailbox(user, mailboxes->pdata[i], err));
    return MS_OK;
}

enum ms_status ms_service_rescan(struct ms_service *service, const char *user_name,
                                 const struct ms_mailbox_ref *mailbox, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (user->source == nullptr)
        return ms_fail(err, MS_INVALID,
                       "no mail can be listed, as fts_mail_location is not set; rescan from the "
                       "mail server that pushes it");
    /* First, so that a request for no user leaves nothing on disk. */
    MS_TRY(ms_resolve_user(user, err));
    enum ms_status status = ms_user_write(user, rescan, &mailbox, err);
    /* A folder that a mail server names by GUID exists, though maybe not in this user's store. */
    return mailbox != nullptr && mailbox->guid[0] != '\0' ? ms_allow_missing(status) : status;
}

static enum ms_status drop_vanished_of(struct ms_user *user, const struct ms_mailbox *listed,
                                       struct ms_error *err)
{
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(user, listed, &census, err));
    if (!census.taken)
        return MS_OK;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_mailbox_get(txn, listed->number, &mailbox, err));
    MS_TRY(ms_census_store(user, txn, &census, mailbox, err));
    MS_TRY(ms_mailbox_put(txn, mailbox, err));
    return ms_txn_commit(&txn, err);
}

/* Folders and messages that have left the store, though no request said so. */
static enum ms_status drop_vanished(struct ms_user *user, struct ms_error *err)
{
    MS_TRY(ms_resolve_commit_drop_gone(user, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_all(user, txn, &mailboxes, err));
    ms_txn_end(&txn);
    for (guint i = 0; i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[i];
        if (mailbox->indexed.count > 0)
            MS_TRY(ms_allow_missing(drop_vanished_of(user, mailbox, err)));
    }
    return MS_OK;
}

struct tidying {
    bool thorough;
    bool more;
};

static enum ms_status tidy(struct ms_user *user, void *context, struct ms_error *err)
{
    struct tidying *tidying = context;
    if (tidying->thorough)
        MS_TRY(drop_vanished(user, err));
    MS_TRY(ms_messages_collect(user->catalog, tidying->thorough, err));
    MS_TRY(user->service->driver->tidy(user->engine, tidying->thorough, &tidying->more, err));
    /* Between steps an engine may have files in the making. */
    if (!tidying->more)
        MS_TRY(ms_blobs_sweep(user->catalog, err));
    if (tidying->thorough && !tidying->more) {
        MS_TRY(ms_catalog_rewrite(user->catalog, err));
        g_autofree char *answers = ms_user_file(user, MS_ANSWERS_DIR);
        MS_TRY(ms_remove_tree(answers, err));
    }
    /* This is the upkeep that the steps above may have asked for. */
    user->service->followup.tidy = false;
    return MS_OK;
}

enum ms_status ms_service_tidy(struct ms_service *service, const char *user_name, bool thorough,
                               bool *more_r, struct ms_error *err)
{
    *more_r = false;
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (access(user->paths.index_dir, F_OK) < 0 && errno == ENOENT)
        return MS_OK;
    struct tidying tidying = {.thorough = thorough};
    MS_TRY(ms_user_write(user, tidy, &tidying, err));
    *more_r = tidying.more;
    return MS_OK;
}

struct compaction {
    const struct ms_mailbox_ref *ref;
    bool *more;
};

static enum ms_status compact(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct compaction *compaction = context;
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_resolve_mailbox(user, txn, compaction->ref, &mailbox, err));
    ms_txn_end(&txn);
    if (mailbox->number == 0)
        return MS_OK;
    return user->service->driver->compact_folder(user->engine, mailbox->number, compaction->more,
                                                 err);
}

enum ms_status ms_service_compact(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *mailbox, bool *more_r,
                                  struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (service->driver->compact_folder == nullptr || access(user->paths.index_dir, F_OK) < 0)
        return ms_service_tidy(service, user_name, true, more_r, err);
    *more_r = false;
    return ms_user_write(user, compact, &(struct compaction){mailbox, more_r}, err);
}
