/* The verbs, without sockets. Each worker, and the embedded CLI, has one service, which keeps a
 * bounded number of users open. Any number of processes may serve the same user.
 *
 * A request whose GUID or UIDVALIDITY contradicts the named folder is about a folder that we do
 * not have: its checkpoint is 0, nothing in it matches, and nothing is indexed or expunged. */
#pragma once

#include <stdatomic.h>

#include "base/mailbox_id.h"
#include "base/uids.h"
#include "service/config/config.h"

struct ms_service;

/* Borrows the config for its lifetime. On MS_OK the caller owns *service_r. */
enum ms_status ms_service_open(const struct ms_config *config, struct ms_service **service_r,
                               struct ms_error *err);
void ms_service_close(struct ms_service **service);
const struct ms_config *ms_service_config(const struct ms_service *service);

/* For a new service that is to live long: it follows changes to large Maildirs as they happen. */
void ms_service_watch_folders(struct ms_service *service);
/* For a service that nobody else waits for: its slices give the decoder its full time. */
void ms_service_wait_for_decoder(struct ms_service *service);

/* Work that the last calls left for an index worker, all of it for the user they were given. */
struct ms_followup {
    GPtrArray *index; /* names of folders that need a pass; NULL for none */
    bool tidy;        /* ms_service_tidy() has work */
    bool complete;    /* so has ms_service_complete() */
};
/* Hands over the work noted so far. The caller owns the array. */
struct ms_followup ms_service_take_followup(struct ms_service *service);

/* Calls that read. They never wait for a writer. */

struct ms_folder_status {
    char *name;
    struct ms_mailbox_id id;
    uint32_t checkpoint;
    uint32_t last_uid;
    uint32_t indexed; /* messages */
    uint32_t pending;
};

struct ms_user_status {
    GArray *folders; /* of struct ms_folder_status; owns their names */
    uint64_t index_bytes;
};

/* STATUS: the folder's checkpoint and the checksum of the settings; both 0 if it has no index. */
enum ms_status ms_service_checkpoint(struct ms_service *service, const char *user,
                                     const struct ms_mailbox_ref *mailbox, uint32_t *checkpoint_r,
                                     uint32_t *checksum_r, struct ms_error *err);

/* One folder, or all if `mailbox` is NULL, as the source lists them now. An unknown folder is
 * MS_NOT_FOUND. On MS_OK the caller unrefs status_r->folders. */
enum ms_status ms_service_status(struct ms_service *service, const char *user,
                                 const struct ms_mailbox_ref *mailbox,
                                 struct ms_user_status *status_r, struct ms_error *err);

/* Reads and verifies the user's whole index. Damage is MS_CORRUPT, and starts a rebuild. */
enum ms_status ms_service_check(struct ms_service *service, const char *user, struct ms_error *err);

/* One short catalog commit, which does not wait for indexing. */
enum ms_status ms_service_expunge(struct ms_service *service, const char *user,
                                  const struct ms_mailbox_ref *mailbox, const struct ms_uids *uids,
                                  struct ms_error *err);

/* Calls that take the user's write lock. They return MS_BUSY if another process has it. */

/* One of `count` shares of a pass that processes index at the same time. They share the write lock,
 * which needs an engine with parallel_batches. A count below 2 is the whole pass. */
struct ms_stripe {
    uint32_t index;
    uint32_t count;
};

struct ms_slice {
    uint32_t max_uid;           /* index no further than this */
    const struct ms_uids *skip; /* messages to give up on unread, or NULL */
    /* Optional. Called before each message is read, and with 0 once none is being read. Returning
     * false asks the slice to commit and end after that message. */
    bool (*on_message)(void *context, uint32_t uid);
    void *context;
    uint32_t max_backlog; /* index nothing if more messages than this are pending; 0 = no limit */
    const struct ms_uids *again; /* optional: which to retry if nothing is pending */
    struct ms_stripe stripe;
};

struct ms_slice_result {
    uint32_t indexed;   /* messages that this slice took on */
    uint32_t remaining; /* still pending up to max_uid: call again */
    bool retry;         /* a passing fault left messages for a later pass */
};

/* One slice of an index pass: at most one commit, in about a second at most. It also drops mail
 * that has left the source, and rebuilds an outdated or damaged index. A folder that the source
 * does not hold is MS_NOT_FOUND. */
enum ms_status ms_service_index_slice(struct ms_service *service, const char *user,
                                      const struct ms_mailbox_ref *mailbox,
                                      const struct ms_slice *slice,
                                      struct ms_slice_result *result_r, struct ms_error *err);

struct ms_completion {
    uint32_t completed;
    uint32_t remaining;
};

/* One step of completing the user's messages that were indexed without an attachment. It gives the
 * decoder its full time, until *stop is set, and holds no lock meanwhile. `stop` may be NULL. */
enum ms_status ms_service_complete(struct ms_service *service, const char *user,
                                   const atomic_bool *stop, struct ms_completion *result_r,
                                   struct ms_error *err);

/* Drops what the source no longer lists and forgets expunges; missing mail is left as followup.
 * If `mailbox` is NULL it covers every folder, and drops the folders that are gone. */
enum ms_status ms_service_rescan(struct ms_service *service, const char *user,
                                 const struct ms_mailbox_ref *mailbox, struct ms_error *err);

/* One step of upkeep; call again while *more_r is set. A thorough series is OPTIMIZE. */
enum ms_status ms_service_tidy(struct ms_service *service, const char *user, bool thorough,
                               bool *more_r, struct ms_error *err);
/* A thorough step for one folder's part of the index, if the engine keeps folders apart. */
enum ms_status ms_service_compact(struct ms_service *service, const char *user,
                                  const struct ms_mailbox_ref *mailbox, bool *more_r,
                                  struct ms_error *err);
