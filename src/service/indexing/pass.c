/* One slice of an index pass: from the source's listing to one commit. */
#include "base/metrics.h"
#include "service/census.h"
#include "service/indexing/attachments.h"
#include "service/indexing/ingest.h"
#include "service/indexing/prefetch.h"
#include "service/indexing/tiers.h"
#include "service/resolve.h"

enum {
    /* Lasting faults must not make every later delivery slow. */
    RETRIES_PER_SLICE = 32,
    /* Stripes are narrow, so that they move up together and the checkpoint follows. */
    STRIPE_UIDS = 64,
};

struct pass {
    const struct ms_mailbox_ref *ref;
    const struct ms_slice *slice;
    struct ms_slice_result *result;
};

static enum ms_status create_record(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_TRY(ms_resolve_mailbox(user, txn, ref, mailbox_r, err));
    MS_AUTO_MAILBOX struct ms_mailbox *namesake = nullptr;
    MS_TRY(ms_allow_missing(ms_mailbox_find_name(txn, (*mailbox_r)->name, &namesake, err)));
    if (namesake != nullptr)
        MS_TRY(ms_resolve_drop_gone(user, txn, err));
    MS_TRY(ms_mailbox_put(txn, *mailbox_r, err));
    return ms_txn_commit(&txn, err);
}

static enum ms_status load_or_create_record(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                            struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    MS_TRY(ms_resolve_mailbox(user, txn, ref, mailbox_r, err));
    if ((*mailbox_r)->number != 0)
        return MS_OK;
    ms_txn_end(&txn);
    ms_mailbox_free(mailbox_r);
    return create_record(user, ref, mailbox_r, err);
}

static struct ms_uids pending_up_to(const struct ms_mailbox *mailbox, uint32_t max_uid)
{
    struct ms_uids uids = ms_uids_copy(&mailbox->pending);
    ms_uids_keep_range(&uids, 1, max_uid);
    return uids;
}

static void keep_stripe(struct ms_uids *uids, struct ms_stripe stripe)
{
    MS_AUTO_UIDS struct ms_uids stripes = {};
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0; uid |= STRIPE_UIDS - 1) {
        if (uid / STRIPE_UIDS % stripe.count == stripe.index)
            ms_uids_add_range(&stripes, uid, uid | (STRIPE_UIDS - 1));
    }
    ms_uids_intersect(uids, &stripes);
}

/* Incomplete messages are left to ms_service_complete(), unless this service may wait for them. */
static const struct ms_uids *retriable(const struct ms_user *user, const struct ms_mailbox *mailbox)
{
    return user->service->waits_for_decoder ? &mailbox->retry : &mailbox->unread;
}

/* From a random start, so that messages that keep failing cannot starve the others. */
static struct ms_uids choose_retries(const struct ms_uids *retry)
{
    struct ms_uids chosen = {};
    uint32_t uid = ms_uids_any(retry);
    for (uint32_t i = 0; i < MIN(ms_uids_size(retry), RETRIES_PER_SLICE); i++) {
        ms_uids_add(&chosen, uid);
        uid = ms_uids_next_around(retry, uid);
    }
    return chosen;
}

static enum ms_status take_message(struct ms_ingest *ingest, struct ms_folder *folder, uint32_t uid,
                                   const struct ms_slice *slice, struct ms_error *err)
{
    if (slice->skip != nullptr && ms_uids_contains(slice->skip, uid))
        return ms_ingest_skip(ingest, uid, MS_METRIC_SKIPPED_CRASH, "it stopped a worker twice",
                              err);
    struct ms_stored_message stored;
    struct ms_error cause;
    switch (ms_folder_read(folder, uid, &stored, &cause)) {
    case MS_OK:
        return ms_ingest_add(ingest, uid, &stored, err);
    case MS_INVALID:
    case MS_LIMIT:
        return ms_ingest_skip(ingest, uid, MS_METRIC_SKIPPED_UNREADABLE, cause.text, err);
    default:
        /* If it is gone, the next listing drops it. */
        ms_ingest_defer(ingest, uid, cause.text);
        return MS_OK;
    }
}

static bool announce(const struct ms_slice *slice, uint32_t uid)
{
    return slice->on_message == nullptr || slice->on_message(slice->context, uid);
}

static enum ms_status take_messages(const struct ms_config *config, struct ms_ingest *ingest,
                                    struct ms_folder *folder, const struct ms_uids *uids,
                                    const struct ms_slice *slice, struct ms_error *err)
{
    int64_t deadline = g_get_monotonic_time() + MS_INGEST_TIME;
    enum ms_status status = MS_OK;
    bool go_on = true;
    ms_folder_expect(folder, uids);
    MS_AUTO(ms_prefetch_clear) struct ms_prefetch prefetch = ms_prefetch_of(config, folder, uids);
    for (uint32_t uid = 0; go_on && (uid = ms_uids_next(uids, uid)) != 0;) {
        go_on = announce(slice, uid);
        ms_prefetch_advance(&prefetch);
        status = take_message(ingest, folder, uid, slice, err);
        go_on = go_on && status == MS_OK && !ms_ingest_is_full(ingest) &&
                !ms_folder_is_cut_off(folder) && g_get_monotonic_time() < deadline;
    }
    announce(slice, 0);
    return status;
}

/* Replaces *mailbox with the record as it is committed. */
static enum ms_status commit(struct ms_user *user, struct ms_ingest *ingest,
                             const struct ms_census *census, uint32_t max_uid,
                             struct ms_mailbox **mailbox, struct ms_error *err)
{
    MS_TRY(ms_ingest_flush(ingest, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *before = g_steal_pointer(mailbox);
    enum ms_status status = ms_mailbox_get(txn, before->number, mailbox, err);
    if (status == MS_NOT_FOUND) {
        user->service->followup.tidy = true;
        return ms_fail(err, status, "the folder was deleted while it was being indexed");
    }
    MS_TRY(status);
    struct ms_mailbox *record = *mailbox;
    ms_mailbox_set_name(record, before->name);

    MS_TRY(ms_census_store(user, txn, census, record, err));
    MS_TRY(ms_ingest_publish(ingest, txn, record, err));
    record->known_to = MAX(record->known_to, MIN(max_uid, record->last_uid));
    if (ms_ingest_count(ingest) == 0 && ms_mailbox_is_stored(txn, record))
        return MS_OK;
    MS_TRY(ms_mailbox_put(txn, record, err));
    return ms_txn_commit(&txn, err);
}

/* Adds the messages whose headers are indexed, and whose content is now wanted too. */
static enum ms_status add_due(struct ms_user *user, const struct ms_mailbox *mailbox,
                              uint32_t max_uid, struct ms_uids *uids, struct ms_error *err)
{
    MS_TRY(ms_tiers_due(user, mailbox, uids, err));
    ms_uids_keep_range(uids, 1, max_uid);
    return MS_OK;
}

static enum ms_status run_slice(struct ms_user *user, void *context, struct ms_error *err)
{
    const struct pass *pass = context;
    uint32_t max_uid = pass->slice->max_uid;
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(load_or_create_record(user, pass->ref, &mailbox, err));
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(user, mailbox, &census, err));
    MS_AUTO_UIDS struct ms_uids vanished = {};
    ms_census_apply(&census, mailbox, &vanished);

    MS_AUTO_UIDS struct ms_uids pending = pending_up_to(mailbox, max_uid);
    if (pass->slice->max_backlog > 0 && ms_uids_size(&pending) > pass->slice->max_backlog) {
        ms_metric_count(MS_METRIC_AUTOINDEX_SKIPPED);
        return MS_OK;
    }
    const struct ms_uids *again = pass->slice->again;
    MS_AUTO_UIDS struct ms_uids retries =
        again != nullptr ? ms_uids_copy(again) : choose_retries(retriable(user, mailbox));
    ms_uids_intersect(&retries, &mailbox->retry);
    bool has_news = pending.count > 0;
    uint32_t shallow_before = ms_uids_size(&mailbox->shallow);
    if (!has_news)
        MS_TRY(add_due(user, mailbox, max_uid, &pending, err));
    if (!has_news && pending.count > 0)
        ms_uids_unite(&pending, &retries);
    if (pass->slice->stripe.count > 1) {
        keep_stripe(&pending, pass->slice->stripe);
        ms_uids_clear(&retries);
    }
    uint32_t retries_before = ms_uids_size(retriable(user, mailbox));
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    MS_AUTO(ms_ingest_free) struct ms_ingest *ingest = nullptr;
    MS_TRY(ms_ingest_begin(user, mailbox, folder, &ingest, err));
    MS_TRY(take_messages(user->service->config, ingest, folder,
                         pending.count > 0 ? &pending : &retries, pass->slice, err));
    MS_TRY(commit(user, ingest, &census, max_uid, &mailbox, err));

    MS_AUTO_UIDS struct ms_uids left = pending_up_to(mailbox, max_uid);
    /* Content that cannot be read waits for a later pass. */
    if (left.count == 0 && (has_news || ms_uids_size(&mailbox->shallow) < shallow_before))
        MS_TRY(add_due(user, mailbox, max_uid, &left, err));
    uint32_t retries_left = ms_uids_size(retriable(user, mailbox));
    ms_attachments_request_completion(user, mailbox);
    *pass->result = (struct ms_slice_result){
        .indexed = ms_ingest_count(ingest),
        .remaining = ms_uids_size(&left) + (retries_left < retries_before ? retries_left : 0),
        .retry = retries_left > 0,
    };
    return MS_OK;
}

enum ms_status ms_service_index_slice(struct ms_service *service, const char *user_name,
                                      const struct ms_mailbox_ref *mailbox,
                                      const struct ms_slice *slice,
                                      struct ms_slice_result *result_r, struct ms_error *err)
{
    *result_r = (struct ms_slice_result){};
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    /* First, so that a request for no user or no folder leaves nothing on disk. */
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder(user, mailbox, &folder, err));
    struct pass pass = {mailbox, slice, result_r};
    if (slice->stripe.count > 1)
        return ms_user_write_shared(user, run_slice, &pass, err);
    return ms_user_write(user, run_slice, &pass, err);
}
