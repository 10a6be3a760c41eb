#include "source/imap/fetch.h"

enum {
    /* Their UIDs fit in the 8,000 bytes that servers allow a command (RFC 7162, section 4). */
    BATCH_MAX_MESSAGES = 512,
    /* By the sizes that the server states. A larger message is fetched alone. */
    BATCH_BYTES = 2 << 20,
    /* Some servers only estimate sizes. */
    BATCH_MAX_BYTES = 4 * BATCH_BYTES,
    /* For all that comes with a lone message. */
    FRAMING_MAX_BYTES = 1 << 20,
};

struct message {
    uint32_t uid;
    uint32_t size;
    int64_t received;
    GString *text; /* or NULL */
};

struct request {
    struct ms_imap_fetcher *fetcher;
    const struct ms_uids *uids;
};

static void message_clear(struct message *message)
{
    if (message->text != nullptr)
        g_string_free(g_steal_pointer(&message->text), TRUE);
}

static void message_free(void *message)
{
    message_clear(message);
    g_free(message);
}

void ms_imap_fetcher_init(struct ms_imap_fetcher *fetcher)
{
    *fetcher = (struct ms_imap_fetcher){
        .messages = g_hash_table_new_full(nullptr, nullptr, nullptr, message_free)};
}

void ms_imap_fetcher_reset(struct ms_imap_fetcher *fetcher)
{
    ms_uids_clear(&fetcher->expected);
    g_hash_table_remove_all(fetcher->messages);
}

void ms_imap_fetcher_clear(struct ms_imap_fetcher *fetcher)
{
    ms_uids_clear(&fetcher->expected);
    g_clear_pointer(&fetcher->messages, g_hash_table_unref);
}

static struct message *find(const struct ms_imap_fetcher *fetcher, uint32_t uid)
{
    return g_hash_table_lookup(fetcher->messages, GUINT_TO_POINTER(uid));
}

static bool take_item(struct ms_imap_cursor *response, struct message *message)
{
    if (ms_imap_take_word(response, "UID"))
        return ms_imap_take_number(response, &message->uid);
    if (ms_imap_take_word(response, "INTERNALDATE"))
        return ms_imap_take_time(response, &message->received);
    if (ms_imap_take_word(response, "RFC822.SIZE")) {
        if (!ms_imap_take_number(response, &message->size))
            message->size = UINT32_MAX;
        return true;
    }
    if (!ms_imap_take_word(response, "BODY[]")) {
        g_autoptr(GString) name = ms_imap_take_string(response);
        return name != nullptr && ms_imap_skip_value(response);
    }
    message_clear(message);
    return ms_imap_take_word(response, "NIL") ||
           (message->text = ms_imap_take_string(response)) != nullptr;
}

/* A server may spread a message's items over several responses. */
static void merge(struct ms_imap_fetcher *fetcher, struct message *news)
{
    struct message *known = find(fetcher, news->uid);
    if (known == nullptr) {
        known = g_new0(struct message, 1);
        g_hash_table_insert(fetcher->messages, GUINT_TO_POINTER(news->uid), known);
    }
    known->size = MAX(known->size, news->size);
    if (news->received != 0)
        known->received = news->received;
    if (known->text == nullptr)
        known->text = g_steal_pointer(&news->text);
}

static bool on_fetch(struct ms_imap_cursor *response, void *context)
{
    const struct request *request = context;
    uint32_t position;
    if (!ms_imap_take_number(response, &position) || !ms_imap_take_word(response, "FETCH"))
        return true;
    MS_AUTO(message_clear) struct message news = {};
    bool valid = ms_imap_take_char(response, '(');
    while (valid && !ms_imap_take_char(response, ')'))
        valid = take_item(response, &news);
    if (!valid || (news.text != nullptr && news.uid == 0))
        return false;
    if (ms_uids_contains(request->uids, news.uid))
        merge(request->fetcher, &news);
    return true;
}

static enum ms_status ask(struct ms_imap_fetcher *fetcher, struct ms_imap_session *session,
                          const struct ms_uids *uids, const char *items, size_t max_bytes,
                          struct ms_error *err)
{
    g_autoptr(GString) arguments = g_string_new(nullptr);
    ms_uids_format(uids, arguments);
    g_string_append_printf(arguments, " (%s)", items);
    struct ms_imap_command command = {"UID FETCH", .rest = arguments->str, .max_bytes = max_bytes,
                                      .on_response = on_fetch,
                                      .context = &(struct request){fetcher, uids}};
    return ms_imap_session_run(session, &command, err);
}

/* Servers send no text, or an empty one, for a message that they cannot read or that has just been
 * expunged. Only a FETCH of that one message tells which. */
static void drop_empty_texts(struct ms_imap_fetcher *fetcher, const struct ms_uids *uids)
{
    for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0;) {
        struct message *message = find(fetcher, uid);
        if (message != nullptr && message->text != nullptr && message->text->len == 0)
            message_clear(message);
    }
}

static enum ms_status ask_sizes(struct ms_imap_fetcher *fetcher, struct ms_imap_session *session,
                                uint32_t first, struct ms_error *err)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    uint32_t uid = first;
    for (int i = 0; i < BATCH_MAX_MESSAGES && uid != 0; i++) {
        ms_uids_add(&uids, uid);
        uid = ms_uids_next(&fetcher->expected, uid);
    }
    g_hash_table_remove_all(fetcher->messages);
    enum ms_status status = ask(fetcher, session, &uids, "RFC822.SIZE", BATCH_MAX_BYTES, err);
    if (status != MS_OK)
        ms_uids_subtract(&fetcher->expected, &uids);
    return status;
}

static struct ms_uids choose_batch(const struct ms_imap_fetcher *fetcher, uint32_t first)
{
    struct ms_uids batch = {};
    uint64_t bytes = 0;
    for (uint32_t uid = first; uid != 0; uid = ms_uids_next(&fetcher->expected, uid)) {
        const struct message *message = find(fetcher, uid);
        if (message == nullptr || (bytes += message->size) > BATCH_BYTES)
            break;
        ms_uids_add(&batch, uid);
    }
    return batch;
}

/* What a batch fails to bring is no longer expected, and so is fetched alone: a message that the
 * server chokes on then costs no other. */
static enum ms_status fetch_batch(struct ms_imap_fetcher *fetcher, struct ms_imap_session *session,
                                  uint32_t first, struct ms_error *err)
{
    if (find(fetcher, first) == nullptr)
        MS_TRY(ask_sizes(fetcher, session, first, err));
    MS_AUTO_UIDS struct ms_uids batch = choose_batch(fetcher, first);
    if (batch.count == 0)
        return MS_OK;
    ms_uids_subtract(&fetcher->expected, &batch);
    enum ms_status status =
        ask(fetcher, session, &batch, "INTERNALDATE BODY.PEEK[]", BATCH_MAX_BYTES, err);
    drop_empty_texts(fetcher, &batch);
    return status;
}

static enum ms_status fetch_alone(struct ms_imap_fetcher *fetcher, struct ms_imap_session *session,
                                  uint32_t uid, struct ms_error *err)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    ms_uids_add(&uids, uid);
    g_hash_table_remove(fetcher->messages, GUINT_TO_POINTER(uid));
    enum ms_status status = ask(fetcher, session, &uids, "INTERNALDATE BODY.PEEK[]",
                                MS_MESSAGE_MAX_BYTES + FRAMING_MAX_BYTES, err);
    const struct message *message = find(fetcher, uid);
    if (strcmp(session->code, "EXPUNGEISSUED") == 0 || (status == MS_OK && message == nullptr))
        status = ms_fail(err, MS_NOT_FOUND, "the message has been expunged");
    else if (status == MS_OK && message->text == nullptr)
        status = ms_fail(err, MS_FAILED, "the server sent no text for the message");
    if (status != MS_OK)
        g_hash_table_remove(fetcher->messages, GUINT_TO_POINTER(uid));
    return status;
}

static bool has_text(const struct ms_imap_fetcher *fetcher, uint32_t uid)
{
    const struct message *message = find(fetcher, uid);
    return message != nullptr && message->text != nullptr;
}

enum ms_status ms_imap_fetcher_fetch(struct ms_imap_fetcher *fetcher,
                                     struct ms_imap_session *session, uint32_t uid,
                                     struct ms_error *err)
{
    if (ms_uids_contains(&fetcher->expected, uid) && ms_uids_next(&fetcher->expected, uid) != 0)
        (void)fetch_batch(fetcher, session, uid, err);
    if (has_text(fetcher, uid))
        return MS_OK;
    /* Whatever broke the batch may have been another message's fault. */
    if (session->broken)
        return err->status = MS_FAILED;
    return fetch_alone(fetcher, session, uid, err);
}

GString *ms_imap_fetcher_take(struct ms_imap_fetcher *fetcher, uint32_t uid, int64_t *received_r)
{
    if (!has_text(fetcher, uid))
        return nullptr;
    struct message *message = find(fetcher, uid);
    GString *text = g_steal_pointer(&message->text);
    *received_r = message->received;
    g_hash_table_remove(fetcher->messages, GUINT_TO_POINTER(uid));
    return text;
}
