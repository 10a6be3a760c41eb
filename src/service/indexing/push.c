/* PUSH: from the bytes that a client sent to one commit. */
#include "service/indexing/push.h"

#include "base/metrics.h"
#include "service/access.h"
#include "service/claim.h"
#include "service/indexing/ingest.h"
#include "service/personal/stated_flags.h"

struct pushing {
    const struct ms_mailbox_ref *ref;
    const struct ms_push *push;
    size_t done;
};

/* Commits only if the folder is new or has changed. */
static enum ms_status claim_record(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                   struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_TRY(ms_claim_for_writing(user, txn, ref, mailbox_r, err));
    if (ms_mailbox_is_stored(txn, *mailbox_r))
        return MS_OK;
    MS_TRY(ms_mailbox_put(txn, *mailbox_r, err));
    return ms_txn_commit(&txn, err);
}

static bool is_needed(const struct ms_mailbox *mailbox, const struct ms_pushed *pushed)
{
    if (ms_uids_contains(&mailbox->indexed, pushed->uid))
        return ms_uids_contains(&mailbox->retry, pushed->uid) ||
               ms_uids_contains(&mailbox->shallow, pushed->uid);
    return !ms_uids_contains(&mailbox->expunged, pushed->uid);
}

static bool announce(const struct ms_push *push, uint32_t uid)
{
    return push->on_message == nullptr || push->on_message(push->context, uid);
}

static enum ms_status take_message(struct ms_ingest *ingest, const struct ms_pushed *pushed,
                                   struct ms_error *err)
{
    switch (pushed->fate) {
    case MS_PUSH_OMITTED:
        return ms_ingest_skip(ingest, pushed->uid, MS_METRIC_SKIPPED_UNREADABLE,
                              "it is too large to be pushed", err);
    case MS_PUSH_UNREADABLE:
        ms_ingest_defer(ingest, pushed->uid, "the mail server cannot read it");
        return MS_OK;
    case MS_PUSH_DEADLY:
        return ms_ingest_skip(ingest, pushed->uid, MS_METRIC_SKIPPED_CRASH,
                              "it stopped a worker twice", err);
    case MS_PUSH_INDEX:
        break;
    }
    return ms_ingest_add(ingest, pushed->uid, &pushed->message, err);
}

static enum ms_status take_messages(struct ms_ingest *ingest, const struct ms_mailbox *mailbox,
                                    struct pushing *pushing, struct ms_uids *taken,
                                    struct ms_error *err)
{
    const struct ms_push *push = pushing->push;
    int64_t deadline = g_get_monotonic_time() + MS_INGEST_TIME;
    enum ms_status status = MS_OK;
    bool go_on = true;
    for (pushing->done = 0; go_on && pushing->done < push->count; pushing->done++) {
        const struct ms_pushed *pushed = &push->messages[pushing->done];
        if (pushed->uid == ms_uids_last(taken) || !is_needed(mailbox, pushed))
            continue;
        go_on = announce(push, pushed->uid);
        status = take_message(ingest, pushed, err);
        ms_uids_add(taken, pushed->uid);
        go_on = go_on && status == MS_OK && !ms_ingest_is_full(ingest) &&
                g_get_monotonic_time() < deadline;
    }
    announce(push, 0);
    return status;
}

static bool has_flags(const struct pushing *pushing)
{
    for (size_t i = 0; i < pushing->done; i++) {
        if (pushing->push->messages[i].flags != nullptr)
            return true;
    }
    return false;
}

static enum ms_status store_flags(struct ms_txn *txn, uint32_t mailbox,
                                  const struct pushing *pushing, struct ms_error *err)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    g_autoptr(GHashTable) stated = ms_flags_new();
    for (size_t i = 0; i < pushing->done; i++) {
        const struct ms_pushed *pushed = &pushing->push->messages[i];
        if (pushed->flags == nullptr)
            continue;
        ms_uids_add(&uids, pushed->uid);
        struct ms_uid_range one = {pushed->uid, pushed->uid};
        ms_stated_flags_add(stated, &(struct ms_uids){&one, 1, 1}, pushed->flags);
    }
    enum ms_status status = ms_stated_flags_store(txn, mailbox, MS_FLAGS_SET, &uids, stated, err);
    /* Too many flags must not keep mail out of the index. */
    return status == MS_LIMIT ? MS_OK : status;
}

static enum ms_status commit(struct ms_user *user, struct ms_ingest *ingest, uint32_t number,
                             const struct pushing *pushing, const struct ms_uids *taken,
                             struct ms_error *err)
{
    MS_TRY(ms_ingest_flush(ingest, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_allow_missing(ms_mailbox_get(txn, number, &mailbox, err)));
    if (mailbox == nullptr) {
        /* The folder was deleted meanwhile, and these messages with it. */
        user->service->followup.tidy = true;
        return MS_OK;
    }
    if (user->source != nullptr)
        ms_mailbox_note_unlisted(mailbox, taken);
    MS_TRY(ms_ingest_publish(ingest, txn, mailbox, err));
    if (has_flags(pushing))
        MS_TRY(store_flags(txn, number, pushing, err));
    MS_TRY(ms_mailbox_put(txn, mailbox, err));
    return ms_txn_commit(&txn, err);
}

static enum ms_status run_push(struct ms_user *user, void *context, struct ms_error *err)
{
    struct pushing *pushing = context;
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(claim_record(user, pushing->ref, &mailbox, err));
    MS_AUTO(ms_ingest_free) struct ms_ingest *ingest = nullptr;
    MS_TRY(ms_ingest_begin(user, mailbox, nullptr, &ingest, err));
    MS_AUTO_UIDS struct ms_uids taken = {};
    MS_TRY(take_messages(ingest, mailbox, pushing, &taken, err));
    if (taken.count == 0 && !has_flags(pushing))
        return MS_OK;
    return commit(user, ingest, mailbox->number, pushing, &taken, err);
}

enum ms_status ms_service_push(struct ms_service *service, const char *user_name,
                               const struct ms_mailbox_ref *mailbox, const struct ms_push *push,
                               size_t *done_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_claim_open_user(service, user_name, mailbox, &user, err));
    struct pushing pushing = {.ref = mailbox, .push = push};
    MS_TRY(ms_user_write(user, run_push, &pushing, err));
    *done_r = pushing.done;
    return MS_OK;
}
