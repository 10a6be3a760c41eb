#include "service/vanished.h"

#include "base/log.h"
#include "base/metrics.h"
#include "service/user.h"

constexpr GTimeSpan EXPUNGE_PATIENCE = 30 * G_TIME_SPAN_SECOND;

enum {
    NOTES_MAX = 10000
};

struct note {
    int64_t due;
    char *user;
    uint32_t mailbox;
    struct ms_uids uids;
};

static void note_free(void *element)
{
    struct note *note = element;
    g_free(note->user);
    ms_uids_clear(&note->uids);
    g_free(note);
}

void ms_vanished_note(struct ms_user *user, uint32_t mailbox, const struct ms_uids *uids)
{
    GQueue *notes = &user->service->vanished;
    if (uids->count == 0 || notes->length == NOTES_MAX)
        return;
    struct note *note = g_new(struct note, 1);
    *note = (struct note){g_get_monotonic_time() + EXPUNGE_PATIENCE, g_strdup(user->name), mailbox,
                          ms_uids_copy(uids)};
    g_queue_push_tail(notes, note);
}

void ms_vanished_clear(struct ms_service *service)
{
    g_queue_clear_full(&service->vanished, note_free);
}

static enum ms_status report(struct ms_service *service, struct note *note, struct ms_error *err)
{
    static struct ms_log_limit limit;
    struct ms_user *user;
    MS_TRY(ms_user_open(service, note->user, &user, err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_read(user->catalog, &txn, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_mailbox_get(txn, note->mailbox, &mailbox, err));
    ms_uids_subtract(&note->uids, &mailbox->expunged);
    uint32_t count = ms_uids_size(&note->uids);
    ms_metric_add(MS_METRIC_VANISHED, count);
    if (count > 0)
        ms_log_limited(&limit, MS_LOG_INFO, "mail has vanished with no EXPUNGE", "user", user->name,
                       "folder", mailbox->name, "messages", MS_LOG_NUMBER(count), "first_uid",
                       MS_LOG_NUMBER(ms_uids_next(&note->uids, 0)), nullptr);
    return MS_OK;
}

void ms_vanished_report(struct ms_service *service)
{
    for (struct note *note; (note = g_queue_peek_head(&service->vanished)) != nullptr &&
                            note->due <= g_get_monotonic_time();) {
        /* The folder or its user may have been deleted since. */
        struct ms_error ignored;
        (void)report(service, note, &ignored);
        note_free(g_queue_pop_head(&service->vanished));
    }
}
