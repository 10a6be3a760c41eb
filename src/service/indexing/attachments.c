/* A message whose part is delayed is indexed without it and stays in its mailbox's `retry` set.
 * Completing it has two steps, so that nobody waits behind a decoder: its parts are decoded into
 * the cache with no lock held, and then a slice indexes it again from the cache. Pushed mail
 * has its parts decoded in the background, and is completed when it is pushed again. */
#include "service/indexing/attachments.h"

#include "base/metrics.h"
#include "base/random.h"
#include "service/resolve.h"

/* Most documents take a tenth of this. */
constexpr GTimeSpan MESSAGE_PATIENCE = 200 * G_TIME_SPAN_MILLISECOND;
/* With the commit itself, the checkpoint still rises once a second. */
constexpr GTimeSpan COMMIT_PATIENCE = 700 * G_TIME_SPAN_MILLISECOND;
/* After this long a step starts on no further message, so that users take turns. */
constexpr GTimeSpan STEP_TIME = 2 * G_TIME_SPAN_SECOND;

enum {
    STEP_MESSAGES = 256, /* of one folder */
    STEP_TEXT_BYTES = 16 << 20,
    /* One message gets the time of this many slow parts. Its others follow in later steps. */
    SLOW_PARTS = 4,
};

static struct ms_attachment_text decode_part(void *context, const struct ms_attachment *part)
{
    struct ms_service *service = context;
    int64_t start = ms_metric_clock();
    struct ms_attachment_text text =
        ms_decoder_read(service->decoder, part, service->decoding.patience);
    service->decoding.time += ms_metric_clock() - start;
    service->decoding.faults += text.reading != MS_READING_DONE;
    if (text.reading == MS_READING_DELAYED && service->decoding.is_only_chance) {
        if (service->background == nullptr)
            service->background = ms_background_new(&service->config->decoder);
        ms_background_add(service->background, part);
    }
    return text;
}

void ms_attachments_open(struct ms_service *service)
{
    service->decoder = ms_decoder_new(&service->config->decoder);
    ms_builder_configure(service->builder, &service->config->builder,
                         service->decoder != nullptr ? decode_part : nullptr, service);
}

void ms_service_wait_for_decoder(struct ms_service *service)
{
    service->waits_for_decoder = true;
}

const struct ms_mail *ms_attachments_build(struct ms_service *service,
                                           const struct ms_stored_message *stored,
                                           struct ms_patience patience)
{
    service->decoding.patience = patience;
    service->decoding.time = 0;
    service->decoding.faults = 0;
    const struct ms_mail *mail = ms_builder_build(service->builder, stored->data, stored->len);
    service->decoding.patience = (struct ms_patience){};
    service->decoding.is_only_chance = false;
    return mail;
}

static struct ms_patience full_patience(const struct ms_decoder *decoder, const atomic_bool *stop)
{
    return (struct ms_patience){
        g_get_monotonic_time() + SLOW_PARTS * ms_decoder_longest_wait(decoder), stop};
}

static struct ms_patience index_patience(const struct ms_service *service, int64_t began)
{
    if (service->decoder == nullptr)
        return (struct ms_patience){};
    if (service->waits_for_decoder)
        return full_patience(service->decoder, nullptr);
    struct ms_patience commit = {.deadline = began + COMMIT_PATIENCE};
    return ms_patience_within(commit, MESSAGE_PATIENCE);
}

const struct ms_mail *ms_attachments_build_for_index(const struct ms_user *user,
                                                     const struct ms_stored_message *stored,
                                                     int64_t began)
{
    struct ms_service *service = user->service;
    if (service->background != nullptr)
        ms_background_collect(service->background, service->decoder);
    service->decoding.is_only_chance = user->source == nullptr;
    const struct ms_mail *mail =
        ms_attachments_build(service, stored, index_patience(service, began));
    ms_metric_observe(MS_METRIC_STAGE_DECODE, service->decoding.time);
    ms_metric_add(MS_METRIC_DECODER_DEGRADED, service->decoding.faults);
    return mail;
}

/* The mailbox's messages that are indexed without the text of a part. The caller clears the set. */
static struct ms_uids incomplete_in(const struct ms_mailbox *mailbox)
{
    struct ms_uids uids = ms_uids_copy(&mailbox->retry);
    ms_uids_subtract(&uids, &mailbox->unread);
    return uids;
}

static uint32_t count_incomplete(const struct ms_mailbox *mailbox)
{
    return ms_uids_size(&mailbox->retry) - ms_uids_size(&mailbox->unread);
}

void ms_attachments_request_completion(struct ms_user *user, const struct ms_mailbox *mailbox)
{
    if (user->source != nullptr && count_incomplete(mailbox) > 0)
        user->service->followup.complete = true;
}

static enum ms_status list_mailboxes(struct ms_user *user, const struct ms_snapshot *snapshot,
                                     void *context, struct ms_error *err)
{
    GPtrArray **mailboxes = context;
    g_clear_pointer(mailboxes, g_ptr_array_unref);
    return ms_resolve_for_reading(user, snapshot, nullptr, mailboxes, err);
}

/* Adds to `ready` the messages that a slice can now deal with at once. */
static enum ms_status decode_ahead(struct ms_user *user, const struct ms_mailbox *mailbox,
                                   struct ms_patience step, struct ms_uids *ready,
                                   struct ms_error *err)
{
    struct ms_service *service = user->service;
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    MS_AUTO_UIDS struct ms_uids incomplete = incomplete_in(mailbox);
    uint32_t uid = ms_uids_any(&incomplete);
    size_t text_bytes = 0;
    for (uint32_t left = MIN(ms_uids_size(&incomplete), STEP_MESSAGES); left > 0; left--) {
        struct ms_stored_message stored;
        struct ms_error ignored;
        const struct ms_mail *mail = nullptr;
        if (ms_folder_read(folder, uid, &stored, &ignored) == MS_OK) {
            mail =
                ms_attachments_build(service, &stored, full_patience(service->decoder, step.stop));
            text_bytes += mail->fields.text->len;
        }
        /* What becomes of mail that cannot be read is for the slice to say. */
        if (mail == nullptr || !mail->incomplete)
            ms_uids_add(ready, uid);
        if (text_bytes >= STEP_TEXT_BYTES || ms_patience_is_over(step) ||
            ms_decoder_is_down(service->decoder))
            break;
        uid = ms_uids_next_around(&incomplete, uid);
    }
    return MS_OK;
}

static enum ms_status complete_folder(struct ms_service *service, const char *user_name,
                                      const struct ms_mailbox *mailbox, struct ms_patience step,
                                      struct ms_completion *result, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_AUTO_UIDS struct ms_uids ready = {};
    MS_TRY(decode_ahead(user, mailbox, step, &ready, err));
    /* The user may have been deleted while the decoder worked. */
    if (ready.count == 0 || !ms_user_is_current(user))
        return MS_OK;
    struct ms_mailbox_ref ref = {mailbox->name, mailbox->id.guid, mailbox->id.uidvalidity};
    struct ms_slice_result slice;
    MS_TRY(ms_service_index_slice(service, user_name, &ref, &(struct ms_slice){.again = &ready},
                                  &slice, err));
    result->completed += slice.indexed;
    result->remaining -= slice.indexed;
    return MS_OK;
}

enum ms_status ms_service_complete(struct ms_service *service, const char *user_name,
                                   const atomic_bool *stop, struct ms_completion *result_r,
                                   struct ms_error *err)
{
    *result_r = (struct ms_completion){};
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (service->decoder == nullptr || user->source == nullptr)
        return MS_OK;
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_user_read(user, list_mailboxes, &mailboxes, err));

    struct ms_patience step = {g_get_monotonic_time() + STEP_TIME, stop};
    enum ms_status status = MS_OK;
    /* From a random start, so that one folder's faults cannot starve the others. */
    guint first = (guint)ms_random_u64();
    for (guint i = 0; status == MS_OK && i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[((size_t)first + i) % mailboxes->len];
        result_r->remaining += count_incomplete(mailbox);
        if (count_incomplete(mailbox) == 0 || ms_patience_is_over(step) ||
            ms_decoder_is_down(service->decoder))
            continue;
        ms_decoder_hold(service->decoder, true);
        status =
            ms_allow_missing(complete_folder(service, user_name, mailbox, step, result_r, err));
        ms_decoder_hold(service->decoder, false);
    }
    /* The caller learns from the result what is left. */
    service->followup.complete = false;
    return status;
}
