#include "service/indexing/ingest.h"

#include "base/log.h"
#include "base/metrics.h"
#include "service/indexing/attachments.h"
#include "service/indexing/flaw_notes.h"
#include "service/indexing/tiers.h"
#include "service/search/filtering.h"
#include "service/summary.h"

enum {
    /* Bounds the catalog's share of a commit where the engine sets no bound, as for copies. */
    COMMIT_MAX_MESSAGES = 20000
};

struct new_message {
    struct ms_message record;
    struct ms_traits traits;
    char *file_names; /* or NULL */
    uint32_t number;
    uint32_t supersedes; /* the number that it had with its headers alone, or 0 */
    bool complete;
};

struct ms_ingest {
    struct ms_user *user;
    const struct ms_mailbox *mailbox;
    struct ms_folder *folder;
    struct ms_txn *txn;
    struct ms_meta meta;
    struct ms_batch *batch;  /* NULL until the engine gets a message */
    GArray *places;          /* of struct ms_place */
    GPtrArray *messages;     /* of struct new_message, by number */
    GHashTable *by_identity; /* the complete ones among them */
    struct ms_flaw_notes *notes;
    struct ms_uids taken;
    struct ms_uids unread;
    struct ms_uids incomplete;
    struct ms_uids shallow;
    bool defers_content;
    int64_t began;
    uint32_t count;
};

static void new_message_free(void *element)
{
    struct new_message *message = element;
    ms_message_clear(&message->record);
    g_free(message->file_names);
    g_free(message);
}

enum ms_status ms_ingest_begin(struct ms_user *user, const struct ms_mailbox *mailbox,
                               struct ms_folder *folder, struct ms_ingest **ingest_r,
                               struct ms_error *err)
{
    MS_AUTO(ms_ingest_free) struct ms_ingest *ingest = g_new(struct ms_ingest, 1);
    *ingest = (struct ms_ingest){
        .user = user,
        .mailbox = mailbox,
        .folder = folder,
        .defers_content = folder != nullptr && ms_tiers_defers_content(user, mailbox),
        .began = g_get_monotonic_time(),
        .places = g_array_new(FALSE, FALSE, sizeof(struct ms_place)),
        .messages = g_ptr_array_new_with_free_func(new_message_free),
        .by_identity = ms_identity_table_new(),
        .notes = ms_flaw_notes_new(),
    };
    MS_TRY(ms_txn_begin_read(user->catalog, &ingest->txn, err));
    MS_TRY(ms_meta_get(ingest->txn, &ingest->meta, err));
    *ingest_r = g_steal_pointer(&ingest);
    return MS_OK;
}

void ms_ingest_free(struct ms_ingest **ingest)
{
    struct ms_ingest *done = g_steal_pointer(ingest);
    if (done == nullptr)
        return;
    ms_txn_end(&done->txn);
    if (done->batch != nullptr)
        done->user->service->driver->batch_free(done->batch);
    g_array_unref(done->places);
    g_hash_table_unref(done->by_identity);
    g_ptr_array_unref(done->messages);
    ms_flaw_notes_free(&done->notes);
    ms_uids_clear(&done->taken);
    ms_uids_clear(&done->unread);
    ms_uids_clear(&done->incomplete);
    ms_uids_clear(&done->shallow);
    g_free(done);
}

static void log_message(const struct ms_ingest *ingest, enum ms_log_level level,
                        const char *outcome, uint32_t uid, const char *cause)
{
    g_autofree char *file =
        ingest->folder != nullptr ? ms_folder_describe(ingest->folder, uid) : nullptr;
    ms_log(level, outcome, "user", ingest->user->name, "folder", ingest->mailbox->name, "guid",
           ingest->mailbox->id.guid, "uid", MS_LOG_NUMBER(uid), "file", file, "cause", cause,
           nullptr);
}

static void take(struct ms_ingest *ingest, uint32_t uid)
{
    ms_uids_add(&ingest->taken, uid);
    ingest->count++;
}

static struct ms_place place_of(uint32_t uid, uint32_t number, const struct ms_message *message)
{
    return (struct ms_place){
        .uid = uid, .message = number, .date = message->date, .length = message->length};
}

/* How a message is taken on. */
struct intake {
    struct ms_identity identity;
    struct ms_place place; /* its message is 0 unless the index holds a copy that will do */
    bool is_shallow;
    uint32_t supersedes;
};

static void use_copy(struct intake *intake, uint32_t number, const struct ms_message *copy)
{
    if (copy->is_shallow && !intake->is_shallow) {
        intake->supersedes = number;
        return;
    }
    intake->place = place_of(intake->place.uid, number, copy);
    intake->is_shallow = copy->is_shallow;
}

static enum ms_status find_copy(struct ms_ingest *ingest, struct intake *intake,
                                struct ms_error *err)
{
    const struct ms_identity *identity = &intake->identity;
    const struct new_message *fresh = g_hash_table_lookup(ingest->by_identity, identity);
    if (fresh != nullptr) {
        use_copy(intake, fresh->number, &fresh->record);
        return MS_OK;
    }
    uint32_t number;
    MS_AUTO(ms_message_clear) struct ms_message stored = {};
    enum ms_status status = ms_message_find(ingest->txn, identity, &number, &stored, err);
    if (status == MS_OK)
        use_copy(intake, number, &stored);
    return ms_allow_missing(status);
}

/* Numbers the message, whose folded text is the service's document. */
static struct new_message *add_record(struct ms_ingest *ingest, const struct ms_mail *mail,
                                      const struct ms_stored_message *stored)
{
    struct new_message *message = g_new0(struct new_message, 1);
    message->number = ingest->meta.next_message++;
    ms_summarize(mail, stored, &message->record);
    message->record.length = (uint32_t)ingest->user->service->document.fields.text->len;
    message->traits =
        ms_filtering_traits(ingest->user->service, mail, stored, &message->file_names);
    g_ptr_array_add(ingest->messages, message);
    return message;
}

static enum ms_status index_document(struct ms_ingest *ingest, const struct ms_place *place,
                                     struct ms_error *err)
{
    struct ms_user *user = ingest->user;
    const struct ms_engine_driver *driver = user->service->driver;
    if (ingest->batch == nullptr)
        MS_TRY(
            driver->batch_begin(user->engine, ingest->txn, ingest->mailbox, &ingest->batch, err));
    int64_t start = ms_metric_clock();
    MS_TRY(driver->batch_add(ingest->batch, place, &user->service->document, err));
    ms_metric_since(MS_METRIC_STAGE_WRITE, start);
    return MS_OK;
}

static const struct ms_mail *build_document(const struct ms_ingest *ingest,
                                            const struct ms_stored_message *stored, bool is_shallow)
{
    struct ms_service *service = ingest->user->service;
    int64_t start = ms_metric_clock();
    service->decoding.time = 0;
    const struct ms_mail *mail =
        is_shallow ? ms_builder_build_headers(service->builder, stored->data, stored->len)
                   : ms_attachments_build_for_index(ingest->user, stored, ingest->began);
    int64_t parsed = ms_metric_since(MS_METRIC_STAGE_PARSE, start + service->decoding.time);
    ms_document_fold(&service->document, &mail->fields);
    ms_metric_since(MS_METRIC_STAGE_TOKENIZE, parsed);
    return mail;
}

static void count_damage(const struct ms_mail *mail)
{
    if (mail->damage == MS_DAMAGE_EMPTY)
        ms_metric_count(MS_METRIC_SKIPPED_EMPTY);
    else if (mail->damage == MS_DAMAGE_ATTACHMENT || mail->incomplete)
        ms_metric_count(MS_METRIC_DEGRADED_ATTACHMENT);
    else if (mail->damage == MS_DAMAGE_PARSE)
        ms_metric_count(MS_METRIC_DEGRADED_PARSE);
}

static enum ms_status parse_and_index(struct ms_ingest *ingest, struct intake *intake,
                                      const struct ms_stored_message *stored, struct ms_error *err)
{
    struct ms_place *place = &intake->place;
    const struct ms_mail *mail = build_document(ingest, stored, intake->is_shallow);
    count_damage(mail);
    if (mail->damage == MS_DAMAGE_EMPTY)
        log_message(ingest, MS_LOG_WARN, "message skipped", place->uid, mail->cause);
    else if (mail->incomplete)
        log_message(ingest, MS_LOG_WARN, "message degraded until its attachment is decoded",
                    place->uid, mail->cause);
    else if (mail->damage != MS_DAMAGE_NONE)
        log_message(ingest, MS_LOG_INFO, "message degraded", place->uid, mail->cause);
    if (mail->incomplete)
        ms_uids_add(&ingest->incomplete, place->uid);
    if (place->message == 0) {
        struct new_message *message = add_record(ingest, mail, stored);
        message->record.identity = intake->identity;
        message->supersedes = intake->supersedes;
        message->traits.mark = ms_identity_mark(&intake->identity);
        message->complete = !mail->incomplete;
        if (message->complete)
            g_hash_table_insert(ingest->by_identity, &message->record.identity, message);
        *place = place_of(place->uid, message->number, &message->record);
    }
    ms_flaw_notes_add_mail(ingest->notes, place, mail);
    return index_document(ingest, place, err);
}

enum ms_status ms_ingest_add(struct ms_ingest *ingest, uint32_t uid,
                             const struct ms_stored_message *stored, struct ms_error *err)
{
    int64_t start = ms_metric_clock();
    struct intake intake = {
        .identity = ms_identity_of(&ingest->meta, stored->data, stored->len),
        .place.uid = uid,
        /* What is taken on a second time has come for its content. */
        .is_shallow = ingest->defers_content && !ms_uids_contains(&ingest->mailbox->indexed, uid),
    };
    MS_TRY(find_copy(ingest, &intake, err));
    if (intake.place.message == 0 || !ingest->user->service->driver->shares_messages)
        MS_TRY(parse_and_index(ingest, &intake, stored, err));
    else
        MS_TRY(ms_flaw_notes_add_copy(ingest->notes, ingest->txn, &intake.place, err));
    if (intake.is_shallow)
        ms_uids_add(&ingest->shallow, uid);
    intake.place.received = (uint32_t)CLAMP(stored->received, 0, UINT32_MAX);
    g_array_append_val(ingest->places, intake.place);
    take(ingest, uid);
    ms_metric_since(MS_METRIC_BUILD_TIME, start);
    ms_metric_observe(MS_METRIC_MESSAGE_BYTES, (int64_t)stored->len);
    return MS_OK;
}

enum ms_status ms_ingest_skip(struct ms_ingest *ingest, uint32_t uid, enum ms_metric reason,
                              const char *cause, struct ms_error *err)
{
    ms_metric_count(reason);
    log_message(ingest, MS_LOG_WARN, "message skipped", uid, cause);
    ms_flaw_notes_add(ingest->notes, uid, MS_FLAW_SKIPPED, cause);
    const struct ms_stored_message nothing = {.data = ""};
    const struct new_message *message =
        add_record(ingest, build_document(ingest, &nothing, false), &nothing);
    struct ms_place place = place_of(uid, message->number, &message->record);
    g_array_append_val(ingest->places, place);
    take(ingest, uid);
    return index_document(ingest, &place, err);
}

void ms_ingest_defer(struct ms_ingest *ingest, uint32_t uid, const char *cause)
{
    if (ms_uids_contains(&ingest->mailbox->indexed, uid))
        return;
    log_message(ingest, MS_LOG_WARN, "message cannot be read and will be retried", uid, cause);
    ms_metric_count(MS_METRIC_INDEX_READ_FAULTS);
    ms_flaw_notes_add(ingest->notes, uid, MS_FLAW_WAITING, cause);
    ms_uids_add(&ingest->unread, uid);
    take(ingest, uid);
}

uint32_t ms_ingest_count(const struct ms_ingest *ingest)
{
    return ingest->count;
}

bool ms_ingest_is_full(const struct ms_ingest *ingest)
{
    const struct ms_service *service = ingest->user->service;
    uint32_t limit = service->config->commit_limit;
    return ingest->count >= (limit != 0 ? limit : COMMIT_MAX_MESSAGES) ||
           (ingest->batch != nullptr && service->driver->batch_is_full(ingest->batch));
}

enum ms_status ms_ingest_flush(struct ms_ingest *ingest, struct ms_error *err)
{
    ms_txn_end(&ingest->txn);
    if (ingest->batch == nullptr)
        return MS_OK;
    return ingest->user->service->driver->batch_flush(ingest->batch, err);
}

/* Another stripe has committed since this one began, and taken the numbers that it used. It may
 * have had a copy of a message, too; ours is then left without a place. */
static enum ms_status renumber(struct ms_ingest *ingest, struct ms_txn *txn, uint32_t shift,
                               struct ms_error *err)
{
    uint32_t first = ingest->meta.next_message - ingest->messages->len;
    g_autofree uint32_t *numbers = g_new0(uint32_t, ingest->messages->len);
    for (guint i = 0; i < ingest->messages->len; i++) {
        struct new_message *message = ingest->messages->pdata[i];
        numbers[i] = message->number += shift;
        MS_AUTO(ms_message_clear) struct ms_message copy = {};
        if (message->complete)
            MS_TRY(ms_allow_missing(
                ms_message_find(txn, &message->record.identity, &numbers[i], &copy, err)));
        if (copy.is_shallow && !message->record.is_shallow) {
            message->supersedes = numbers[i];
            numbers[i] = message->number;
        } else if (message->supersedes >= first) {
            message->supersedes += shift;
        }
        message->complete &= numbers[i] == message->number;
    }
    for (guint i = 0; i < ingest->places->len; i++) {
        struct ms_place *place = &g_array_index(ingest->places, struct ms_place, i);
        if (place->message >= first)
            place->message = numbers[place->message - first];
    }
    ms_flaw_notes_renumber(ingest->notes, first, shift);
    return MS_OK;
}

static enum ms_status publish_messages(struct ms_ingest *ingest, struct ms_txn *txn,
                                       struct ms_error *err)
{
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    meta.next_message += ingest->messages->len;
    if (meta.next_message != ingest->meta.next_message)
        MS_TRY(renumber(ingest, txn, meta.next_message - ingest->meta.next_message, err));
    guint count = ingest->messages->len;
    g_autofree struct ms_traits *traits = g_new(struct ms_traits, count);
    for (guint i = 0; i < count; i++) {
        const struct new_message *message = ingest->messages->pdata[i];
        MS_TRY(ms_message_put(txn, message->number, &message->record, message->complete, err));
        if (message->file_names != nullptr)
            MS_TRY(ms_file_names_put(txn, message->number, message->file_names, err));
        traits[i] = message->traits;
    }
    MS_TRY(ms_traits_append(txn, meta.next_message - count, traits, count, err));
    return ms_meta_put(txn, &meta, err);
}

static enum ms_status publish_content(const struct ms_ingest *ingest, struct ms_txn *txn,
                                      struct ms_mailbox *mailbox, struct ms_error *err)
{
    ms_uids_unite(&mailbox->shallow, &ingest->shallow);
    g_autoptr(GHashTable) successors = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < ingest->messages->len; i++) {
        const struct new_message *message = ingest->messages->pdata[i];
        if (message->supersedes != 0 && message->complete)
            g_hash_table_insert(successors, GUINT_TO_POINTER(message->supersedes),
                                GUINT_TO_POINTER(message->number));
    }
    return ms_tiers_supply(ingest->user, txn, successors, mailbox, err);
}

enum ms_status ms_ingest_publish(struct ms_ingest *ingest, struct ms_txn *txn,
                                 struct ms_mailbox *mailbox, struct ms_error *err)
{
    struct ms_service *service = ingest->user->service;
    if (ingest->messages->len > 0)
        MS_TRY(publish_messages(ingest, txn, err));
    MS_TRY(ms_places_add(txn, mailbox->number, (const struct ms_place *)ingest->places->data,
                         ingest->places->len, err));
    MS_TRY(ms_flaw_notes_publish(ingest->notes, txn, mailbox->number, &ingest->taken, err));
    ms_mailbox_forget(mailbox, &ingest->taken);
    ms_uids_unite(&mailbox->indexed, &ingest->taken);
    ms_uids_unite(&mailbox->retry, &ingest->incomplete);
    ms_uids_unite(&mailbox->retry, &ingest->unread);
    ms_uids_unite(&mailbox->unread, &ingest->unread);
    MS_TRY(publish_content(ingest, txn, mailbox, err));

    /* Expunges do not wait for us, so some may have come since the batch began. */
    MS_AUTO_UIDS struct ms_uids overtaken = ms_uids_copy(&ingest->taken);
    ms_uids_intersect(&overtaken, &mailbox->expunged);
    ms_mailbox_forget(mailbox, &overtaken);
    MS_TRY(ms_places_remove(txn, mailbox->number, &overtaken, err));

    bool untidy = false;
    if (ingest->batch != nullptr)
        MS_TRY(service->driver->batch_publish(ingest->batch, txn, &untidy, err));
    ms_metric_add(MS_METRIC_INDEX_MESSAGES, ingest->places->len);
    service->followup.tidy |= untidy || overtaken.count > 0;
    return MS_OK;
}
