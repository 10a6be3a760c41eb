/* Requests that do not wait for each other's replies. Replies are read whenever sending waits, so
 * neither side can block the other for good. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "client/deadline.h"
#include "client/failure.h"
#include "client/pool.h"
#include "client/push.h"
#include "proto/line.h"

enum {
    /* Small pieces are gathered into writes of this size. Larger ones are sent from where they are.
     */
    GATHER_BYTES = 64 << 10,
    /* Far above the longest NO. */
    REPLIES_BYTES = 8 << 10,
};

struct mailseek_batch {
    struct mailseek *client;
    struct ms_pool *pool; /* NULL unless it holds a connection */
    struct ms_wire wire;
    uint64_t owed;       /* bytes of the message in hand that the caller has yet to write */
    bool omitting;       /* and they are dropped */
    const char *flags;   /* of the next push, or NULL */
    uint32_t unanswered; /* requests */
    uint32_t refused;
    struct mailseek_error first_refusal;
    struct mailseek_error failure;
    size_t gathered_len;
    size_t replies_len;
    char replies[REPLIES_BYTES];
    char gathered[GATHER_BYTES];
};

enum mailseek_status mailseek_batch_new(struct mailseek *client, struct mailseek_batch **batch_r,
                                        struct mailseek_error *err)
{
    *batch_r = nullptr;
    if (ms_client_pool(client, "") == nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "a batch needs a daemon");
    *batch_r = calloc(1, sizeof **batch_r);
    if (*batch_r == nullptr)
        return ms_client_no_memory(err);
    (*batch_r)->client = client;
    return MAILSEEK_OK;
}

static void give_back(struct mailseek_batch *batch, bool connection_is_sound)
{
    if (batch->pool != nullptr)
        ms_pool_give_back(batch->pool, batch->wire, connection_is_sound);
    batch->pool = nullptr;
    batch->gathered_len = batch->replies_len = 0;
}

static void reset(struct mailseek_batch *batch, bool connection_is_sound)
{
    give_back(batch, connection_is_sound);
    batch->owed = batch->unanswered = batch->refused = 0;
    batch->flags = nullptr;
    batch->failure.status = MAILSEEK_OK;
}

void mailseek_batch_free(struct mailseek_batch **batch)
{
    if (*batch == nullptr)
        return;
    reset(*batch, false);
    free(*batch);
    *batch = nullptr;
}

/* The static functions below describe a failure in batch->failure. */

static enum mailseek_status take_reply(struct mailseek_batch *batch, char *line, size_t len)
{
    if (batch->unanswered == 0)
        return ms_client_fail(&batch->failure, MAILSEEK_BAD_REPLY,
                              "the peer sent too many replies");
    batch->unanswered--;
    line[len] = '\0';
    struct ms_exchange exchange = {.success = "OK", .reply = {.text = line, .len = len}};
    struct mailseek_error cause;
    enum mailseek_status status = ms_exchange_judge(&exchange, &cause);
    if (status == MAILSEEK_BAD_REPLY)
        batch->failure = cause;
    else if (status == MAILSEEK_REFUSED && batch->refused++ == 0)
        batch->first_refusal = cause;
    return batch->failure.status;
}

static enum mailseek_status take_replies(struct mailseek_batch *batch)
{
    char *line = batch->replies;
    const char *end = line + batch->replies_len;
    for (char *lf; (lf = memchr(line, '\n', (size_t)(end - line))) != nullptr; line = lf + 1)
        MS_CLIENT_TRY(take_reply(batch, line, (size_t)(lf - line)));
    batch->replies_len = (size_t)(end - line);
    memmove(batch->replies, line, batch->replies_len);
    if (batch->replies_len == sizeof batch->replies)
        return ms_client_fail(&batch->failure, MAILSEEK_BAD_REPLY, "a reply is too long");
    return MAILSEEK_OK;
}

/* Waits for replies or for the other events, and takes the replies that have come. */
static enum mailseek_status wait_for(struct mailseek_batch *batch, short events)
{
    int64_t deadline = ms_deadline_in(ms_client_options(batch->client)->call_timeout_ms);
    int cause = ms_wire_wait(&batch->wire, (short)(POLLIN | events), deadline);
    if (cause != 0)
        return ms_wire_fail(&batch->wire, cause, &batch->failure);
    ssize_t len = ms_wire_recv(&batch->wire, batch->replies + batch->replies_len,
                               sizeof batch->replies - batch->replies_len);
    if (len < 0 && ms_wire_may_try_again(errno))
        return MAILSEEK_OK;
    if (len <= 0)
        return ms_wire_fail(&batch->wire, len == 0 ? ECONNRESET : errno, &batch->failure);
    batch->replies_len += (size_t)len;
    return take_replies(batch);
}

static enum mailseek_status send_all(struct mailseek_batch *batch, const char *data, size_t len)
{
    for (const char *end = data + len; data < end;) {
        ssize_t sent = ms_wire_send(&batch->wire, data, (size_t)(end - data));
        if (sent >= 0)
            data += sent;
        else if (ms_wire_may_try_again(errno))
            MS_CLIENT_TRY(wait_for(batch, POLLOUT));
        else
            return ms_wire_fail(&batch->wire, errno, &batch->failure);
    }
    return MAILSEEK_OK;
}

static enum mailseek_status flush(struct mailseek_batch *batch)
{
    size_t len = batch->gathered_len;
    batch->gathered_len = 0;
    return send_all(batch, batch->gathered, len);
}

static enum mailseek_status put(struct mailseek_batch *batch, const void *data, size_t len)
{
    if (len > sizeof batch->gathered - batch->gathered_len)
        MS_CLIENT_TRY(flush(batch));
    if (len > sizeof batch->gathered)
        return send_all(batch, data, len);
    memcpy(batch->gathered + batch->gathered_len, data, len);
    batch->gathered_len += len;
    return MAILSEEK_OK;
}

/* Between two requests, waits until at most that many are unanswered. */
static enum mailseek_status drain(struct mailseek_batch *batch, uint32_t unanswered)
{
    MS_CLIENT_TRY(batch->failure.status);
    if (batch->owed > 0)
        return ms_client_fail(&batch->failure, MAILSEEK_INVALID,
                              "a message is shorter than its stated length");
    if (batch->unanswered > unanswered)
        MS_CLIENT_TRY(flush(batch));
    while (batch->unanswered > unanswered)
        MS_CLIENT_TRY(wait_for(batch, 0));
    return MAILSEEK_OK;
}

/* Finishes with one replica before it turns to another. */
static enum mailseek_status turn_to(struct mailseek_batch *batch, struct ms_pool *pool)
{
    if (pool == batch->pool)
        return MAILSEEK_OK;
    MS_CLIENT_TRY(drain(batch, 0));
    give_back(batch, batch->replies_len == 0);
    MS_CLIENT_TRY(ms_pool_borrow(pool, &batch->wire, &batch->failure));
    batch->pool = pool;
    return MAILSEEK_OK;
}

static enum mailseek_status put_request(struct mailseek_batch *batch, struct ms_call *call)
{
    MS_CLIENT_TRY(drain(batch, MS_PUSH_WINDOW_REQUESTS - 1));
    MS_CLIENT_TRY(ms_call_end_line(call, &batch->failure));
    MS_CLIENT_TRY(turn_to(batch, ms_client_pool(batch->client, call->user)));
    batch->unanswered++;
    return put(batch, call->request.text, call->request.len);
}

static enum mailseek_status put_piece(struct mailseek_batch *batch, const void *data, size_t len)
{
    MS_CLIENT_TRY(batch->failure.status);
    if (len > batch->owed)
        return ms_client_fail(&batch->failure, MAILSEEK_INVALID,
                              "a message is longer than its stated length");
    batch->owed -= len;
    return batch->omitting || len == 0 ? MAILSEEK_OK : put(batch, data, len);
}

static enum mailseek_status report(const struct mailseek_batch *batch, enum mailseek_status status,
                                   struct mailseek_error *err)
{
    if (status != MAILSEEK_OK && err != nullptr)
        *err = batch->failure;
    return status;
}

enum mailseek_status mailseek_batch_begin(struct mailseek_batch *batch, const char *user,
                                          const struct mailseek_mailbox *mailbox, uint32_t uid,
                                          int64_t received, uint64_t len,
                                          struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call =
        ms_push_call_begin(batch->client, user, mailbox, uid, received, len);
    if (batch->flags != nullptr) {
        ms_call_add_text(&call, "flags=");
        ms_call_append_text(&call, batch->flags);
        batch->flags = nullptr;
    }
    MS_CLIENT_TRY(report(batch, put_request(batch, &call), err));
    batch->owed = len;
    batch->omitting = len > MS_PUSH_MAX_BYTES;
    return MAILSEEK_OK;
}

void mailseek_batch_next_flags(struct mailseek_batch *batch, const char *flags)
{
    batch->flags = flags;
}

enum mailseek_status mailseek_batch_write(struct mailseek_batch *batch, const void *data,
                                          size_t len, struct mailseek_error *err)
{
    return report(batch, put_piece(batch, data, len), err);
}

enum mailseek_status mailseek_batch_push(struct mailseek_batch *batch, const char *user,
                                         const struct mailseek_mailbox *mailbox, uint32_t uid,
                                         int64_t received, const struct iovec *parts,
                                         size_t part_count, struct mailseek_error *err)
{
    uint64_t len = 0;
    for (size_t i = 0; i < part_count; i++)
        len += parts[i].iov_len;
    MS_CLIENT_TRY(mailseek_batch_begin(batch, user, mailbox, uid, received, len, err));
    for (size_t i = 0; i < part_count; i++)
        MS_CLIENT_TRY(mailseek_batch_write(batch, parts[i].iov_base, parts[i].iov_len, err));
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_batch_unreadable(struct mailseek_batch *batch, const char *user,
                                               const struct mailseek_mailbox *mailbox, uint32_t uid,
                                               struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_push_call_begin(batch->client, user, mailbox, uid, 0, 0);
    ms_call_add_text(&call, "unreadable=1");
    return report(batch, put_request(batch, &call), err);
}

enum mailseek_status mailseek_batch_expunge(struct mailseek_batch *batch, const char *user,
                                            const struct mailseek_mailbox *mailbox, uint32_t uid,
                                            struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(batch->client, "EXPUNGE", MS_CALL_PLAIN, user);
    ms_call_add_mailbox(&call, mailbox);
    ms_call_add_number(&call, "", uid);
    return report(batch, put_request(batch, &call), err);
}

enum mailseek_status mailseek_batch_finish(struct mailseek_batch *batch, struct mailseek_error *err)
{
    enum mailseek_status status = report(batch, drain(batch, 0), err);
    bool sound = status == MAILSEEK_OK && batch->replies_len == 0 && batch->gathered_len == 0;
    if (status == MAILSEEK_OK && batch->refused > 0)
        status =
            ms_client_fail(err, MAILSEEK_REFUSED, "%u of the batch refused, the first with: %s",
                           batch->refused, batch->first_refusal.text);
    reset(batch, sound);
    return status;
}
