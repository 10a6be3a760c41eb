/* The queue's insides, shared by queue.c and the queue_*.c files. */
#pragma once

#include "daemon/queue/queue.h"

/* One user's ready jobs of one class. While it has any, it stands in that class's line. */
struct lane {
    struct user *user;
    GQueue jobs;
    GList link;
    int64_t waiting_since;
};

struct user {
    char *name;
    unsigned job_count;
    bool taken;
    GHashTable *passes; /* mailbox name -> GSList of struct job */
    struct job *tidy;
    struct lane lanes[MS_PRIORITY_COUNT];
};

enum job_state {
    JOB_LOOSE, /* new, or between two of the others */
    JOB_READY,
    JOB_DEFERRED,
    JOB_RUNNING,
};

struct job {
    struct ms_job public; /* first, so that either pointer gives the other */
    struct user *user;
    enum job_state state;
    enum ms_priority priority;
    /* The most urgent request that came during the slice, or MS_PRIORITY_COUNT. */
    enum ms_priority asked_again;
    GList link;           /* in its lane, while ready */
    GList request_link;   /* among the requests, if it is one */
    GSequenceIter *place; /* among the deferred, while deferred */
    int64_t due;
    int64_t ready_since;
    /* Messages that were known as its last slice began, and that were announced after that. */
    uint32_t waiting;
    uint32_t announced;
    int64_t waiting_since;
    int64_t announced_since;
    bool paused; /* its last turn found too little free disk */
    int64_t awaited_until;
    bool backlog;            /* its last slice left work */
    unsigned stripes_out;    /* of its slice, with workers */
    bool alone;              /* it is never striped again */
    unsigned failures;       /* in a row */
    struct ms_uids suspects; /* messages that have killed a worker once */
    /* All that the merged requests have stated about the mailbox. */
    char guid[MS_GUID_LEN + 1];
    uint32_t uidvalidity;
    char name[];
};

struct class
{
    GQueue line; /* of struct lane; taken users keep their place and are passed over */
    int64_t last_promoted;
};

struct ms_queue {
    GHashTable *users; /* name -> struct user */
    GHashTable *jobs;  /* owns them all */
    struct class classes[MS_PRIORITY_COUNT];
    GSequence *deferred; /* of struct job, by due time */
    GQueue requests;
    size_t bytes;
    size_t max_bytes;
    unsigned paused_count;
    ms_queue_observer *observer;
    void *observer_context;
    unsigned long_jobs; /* running */
    unsigned long_jobs_limit;
    int64_t limited_until;
};

/* Whether some job could start on an idle worker. */
bool ms_queue_has_ready(const struct ms_queue *queue);

/* Takes a ready or deferred job out of its place. Each of the others needs a loose job. */
void ms_job_unlink(struct ms_queue *queue, struct job *job);
/* To the back of its lane. */
void ms_job_make_ready(struct ms_queue *queue, struct job *job, int64_t now);
void ms_job_defer(struct ms_queue *queue, struct job *job, int64_t due);
/* Frees it, and its user with the last job. */
void ms_job_remove(struct ms_queue *queue, struct job *job);

/* For the lag: one more message was announced, and a slice begins. */
void ms_job_note_mail(struct job *job, int64_t now);
void ms_job_begin_slice(struct job *job, int64_t now);
