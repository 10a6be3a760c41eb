/* What passes between the supervisor and a worker: frames on a socket pair, and a page of memory.
 *
 * A frame is u32 head length, u32 text length, the head, the text. A worker sends an empty result
 * when it is ready, then one result for each task, and exits when its input ends.
 *
 *   task    head: varint kind, user, folder name, GUID, varint UIDVALIDITY, varint max UID,
 *                 varint bulk, varint max backlog, varints stripe index and count, UIDs
 *           text: the request line, for MS_TASK_REQUEST; for MS_TASK_PUSH, see push_task.h
 *   result  head: varint outcome, varint waiting, varint tidy, varint complete, names of folders
 *                 to index up to the head's end
 *           text: the reply line, if the task has one
 *
 * Strings carry their length and a NUL. Both ends are one build, so there is no version. */
#pragma once

#include <event2/buffer.h>
#include <stdatomic.h>

#include "base/metrics_block.h"
#include "daemon/queue/queue.h"
#include "service/service.h"

struct ms_worker_page {
    /* Written by the worker. They outlast it. */
    atomic_uint progress; /* rises as it begins a task, and with each message */
    atomic_uint uid;      /* the message that it is reading, or 0 */
    struct ms_metrics metrics;
    /* Written by the supervisor. */
    atomic_bool yield; /* more urgent work waits: end the slice soon */
    atomic_bool stop;  /* end it now */
};

enum ms_task_kind {
    MS_TASK_REQUEST,  /* user, line */
    MS_TASK_EXPUNGE,  /* user, mailbox, uids */
    MS_TASK_SLICE,    /* user, mailbox, the two limits, and in uids the messages to skip */
    MS_TASK_TIDY,     /* user */
    MS_TASK_COMPLETE, /* user */
    MS_TASK_SWEEP,    /* user, or "" for a reply that lists the users */
    MS_TASK_PUSH,     /* user, mailbox, text */
};

/* What a kind does not use may be left zero. */
struct ms_task {
    enum ms_task_kind kind;
    const char *user;
    struct ms_mailbox_ref mailbox;
    uint32_t max_uid;
    uint32_t max_backlog;
    struct ms_stripe stripe;
    struct ms_uids uids;
    struct ms_bytes line;
    bool bulk;             /* of a slice: it waits if the disk is nearly full */
    bool step;             /* for the pool: the worker keeps state for the user's next such task */
    struct evbuffer *text; /* is moved out, and reaches the worker as `line` */
};

struct ms_task_result {
    enum ms_outcome outcome;
    uint32_t waiting; /* messages that a slice has left, if it knows */
    struct ms_followup followup;
};

/* The supervisor's end. */

void ms_channel_put_task(struct evbuffer *output, const struct ms_task *task);

/* Moves the next result's text to `reply`. MS_NOT_FOUND: no whole frame has come. MS_CORRUPT: the
 * worker sent nonsense. On MS_OK the caller owns result_r->followup.index. */
enum ms_status ms_channel_take_result(struct evbuffer *input, struct ms_task_result *result_r,
                                      struct evbuffer *reply);

/* The number that follows a reply's "OK". False if there is none. */
bool ms_channel_reply_number(struct evbuffer *reply, uint32_t *number_r);

/* The worker's end, which blocks. */

/* Whether a task, or the end of input, has come within that time. */
bool ms_channel_await_task(int fd, int timeout_ms);

/* Each of the others returns false once the supervisor has closed its end. */

bool ms_channel_write_ready(int fd);
/* The task points into `frame`. The caller clears task_r->uids. */
bool ms_channel_read_task(int fd, GString *frame, struct ms_task *task_r);
bool ms_channel_write_result(int fd, const struct ms_task_result *result, const GString *reply);
