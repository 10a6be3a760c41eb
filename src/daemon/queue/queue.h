/* The work that waits for index workers, and who goes next. It is a plain data structure: times
 * are the caller's, in microseconds of a monotonic clock. Each call costs O(log n) or less.
 *
 * A job runs one slice at a time, and a user runs one job at a time. The most urgent class goes
 * first, and within a class users take turns. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"
#include "base/uids.h"

enum ms_priority {
    MS_PRIORITY_CATCH_UP, /* a search waits for it */
    MS_PRIORITY_FRESH,    /* a delivery, or a request that has not had a slice yet */
    MS_PRIORITY_AWAITED,  /* it needed more than one slice, and a client still waits */
    MS_PRIORITY_BULK,     /* it needed more than one slice, or nobody asked for it */
    MS_PRIORITY_UPKEEP,
    MS_PRIORITY_SWEEP,
    MS_PRIORITY_COUNT,
};

/* A class that has waited this long gets one slice ahead of the more urgent ones. It is short
 * enough for a client that gives up after two seconds without progress. */
constexpr GTimeSpan MS_QUEUE_PATIENCE = G_TIME_SPAN_SECOND;
/* The same for bulk work and upkeep. */
constexpr GTimeSpan MS_QUEUE_BULK_PATIENCE = 5 * G_TIME_SPAN_SECOND;
/* How long after its PREPEND a client is taken to be waiting. */
constexpr GTimeSpan MS_QUEUE_CATCH_UP_TIME = 30 * G_TIME_SPAN_SECOND;
/* Upkeep waits this long, so that one run serves a burst of changes. */
constexpr GTimeSpan MS_QUEUE_TIDY_DELAY = 2 * G_TIME_SPAN_SECOND;

enum ms_job_kind {
    MS_JOB_PASS,    /* index a mailbox */
    MS_JOB_TIDY,    /* a user's upkeep */
    MS_JOB_REQUEST, /* a client's request that needs the user's write lock */
    MS_JOB_SWEEP,   /* look for a user's unannounced changes; for user "", list the users */
    MS_JOB_PUSH,    /* one commit of pushed mail */
};

/* Owned by the queue. */
struct ms_job {
    enum ms_job_kind kind;
    const char *user;
    struct ms_mailbox_ref mailbox; /* of a pass */
    uint32_t max_uid;              /* of a pass */
    uint32_t max_backlog;          /* of a pass: see struct ms_slice */
    struct ms_uids skip;           /* messages that have killed a worker twice */
    void *request;                 /* what ms_queue_add_request() or _push() was given */
};

/* How a slice ended. */
enum ms_outcome {
    MS_OUTCOME_DONE,   /* nothing is left, or nothing can be done */
    MS_OUTCOME_MORE,   /* it made progress and needs another slice */
    MS_OUTCOME_RETRY,  /* it was held up by something that may pass */
    MS_OUTCOME_PAUSED, /* it is bulk work, and waits for free disk */
};

struct ms_queue;

/* Passes and upkeep are refused with MS_LIMIT while the jobs take up `max_bytes`. */
struct ms_queue *ms_queue_new(size_t max_bytes);
void ms_queue_free(struct ms_queue **queue);

/* Hears of each pass and upkeep job as it is asked for, and as it ends. */
typedef void ms_queue_observer(void *context, const struct ms_job *job, bool ended);
void ms_queue_observe(struct ms_queue *queue, ms_queue_observer *observer, void *context);

/* Asks for a pass, as CATCH_UP, FRESH or BULK. It merges with the mailbox's pass if there is one,
 * and a pass that is running will run again. CATCH_UP moves it to the front. */
enum ms_status ms_queue_add_pass(struct ms_queue *queue, const char *user,
                                 const struct ms_mailbox_ref *mailbox, uint32_t max_uid,
                                 enum ms_priority priority, int64_t now, struct ms_error *err);
/* Asks for a FRESH pass that is given up if more than `max_backlog` messages await it. The lowest
 * limit of merged requests holds, unless one of them has none. */
enum ms_status ms_queue_add_limited_pass(struct ms_queue *queue, const char *user,
                                         const struct ms_mailbox_ref *mailbox, uint32_t max_uid,
                                         uint32_t max_backlog, int64_t now, struct ms_error *err);
enum ms_status ms_queue_add_tidy(struct ms_queue *queue, const char *user, int64_t now,
                                 struct ms_error *err);
/* Never refused: the sweeper has one at a time. */
void ms_queue_add_sweep(struct ms_queue *queue, const char *user, int64_t now);
/* Requests never merge and are never refused: each connection has at most one. */
void ms_queue_add_request(struct ms_queue *queue, const char *user, void *request, int64_t now);
/* The same for one that is bulk work, though its client waits. */
void ms_queue_add_bulk_request(struct ms_queue *queue, const char *user, void *request,
                               int64_t now);
/* The same for pushed mail, as FRESH or AWAITED. It is never withdrawn. */
void ms_queue_add_push(struct ms_queue *queue, const char *user, void *request,
                       enum ms_priority priority, int64_t now);
/* Removes the user's passes and upkeep, of which none may be running. */
void ms_queue_drop_user(struct ms_queue *queue, const char *user);
/* Until that time, at most `limit` jobs that are less urgent than FRESH run at once. */
void ms_queue_limit_long_jobs(struct ms_queue *queue, unsigned limit, int64_t until);
/* Removes any request that is not running and returns it, or NULL. */
void *ms_queue_withdraw_request(struct ms_queue *queue);

/* Makes the deferred jobs ready that are due. */
void ms_queue_advance(struct ms_queue *queue, int64_t now);
/* When the next one will be, or INT64_MAX. */
int64_t ms_queue_next_due(const struct ms_queue *queue);

/* The job whose slice runs next, or NULL. Its user is taken until one of the next two calls. */
const struct ms_job *ms_queue_take(struct ms_queue *queue, int64_t now);
/* Ends the slice, and frees the job unless it goes on. Retries back off. */
void ms_queue_finish(struct ms_queue *queue, const struct ms_job *running, enum ms_outcome outcome,
                     int64_t now);
/* Ends a slice of a pass whose worker died while it read that message. The second time, the
 * message joins those to skip. */
void ms_queue_finish_crashed(struct ms_queue *queue, const struct ms_job *running, uint32_t uid,
                             int64_t now);
/* Puts back, for a moment, a job that was taken but cannot start. */
void ms_queue_postpone(struct ms_queue *queue, const struct ms_job *running, int64_t now);
/* Whether no client waits for the job, and it is no fresh delivery. */
bool ms_queue_is_bulk(const struct ms_job *job);
/* How many jobs wait for free disk. */
unsigned ms_queue_paused(const struct ms_queue *queue);
/* Whether finishing the running job with MS_OUTCOME_RETRY would drop it. */
bool ms_queue_is_last_try(const struct ms_job *job);

/* Whether work that should not wait for a whole slice could start if the running job ended. */
bool ms_queue_should_yield(const struct ms_queue *queue, const struct ms_job *running);

/* Notes how many messages the slice of a pass has left. Until a slice has said, each request that
 * raised the pass's highest UID counts as one message. */
void ms_queue_set_waiting(const struct ms_job *running, uint32_t messages);
/* Sets the gauges of depth, lag and pause. Unlike the other calls it looks at every job. */
void ms_queue_measure(const struct ms_queue *queue, int64_t now);
