/* The verbs of a client that brings the mail itself, and says what exists. None of them reads the
 * mail store, unless a push lacks a GUID or a UIDVALIDITY and there is a source to ask. */
#pragma once

#include "service/service.h"
#include "source/source.h"

/* With any but the first, the message is not read. */
enum ms_push_fate {
    MS_PUSH_INDEX,
    MS_PUSH_OMITTED,
    MS_PUSH_UNREADABLE, /* the client cannot read it for now, so it stays wanted */
    MS_PUSH_DEADLY,     /* it has killed a worker twice */
};

struct ms_pushed {
    uint32_t uid;
    struct ms_stored_message message;
    enum ms_push_fate fate;
    const char *flags; /* parted by spaces; NULL leaves them as they are */
};

struct ms_push {
    const struct ms_pushed *messages; /* by ascending UID, which may repeat */
    size_t count;
    /* Optional, and as in struct ms_slice. */
    bool (*on_message)(void *context, uint32_t uid);
    void *context;
};

/* One commit, under the user's write lock. On MS_OK the first *done_r messages, which is at least
 * one, are durable and searchable, or were not needed. */
enum ms_status ms_service_push(struct ms_service *service, const char *user,
                               const struct ms_mailbox_ref *mailbox, const struct ms_push *push,
                               size_t *done_r, struct ms_error *err);

/* Removes the user's index directory, under the write lock. */
enum ms_status ms_service_delete_user(struct ms_service *service, const char *user,
                                      struct ms_error *err);
/* Closes the users that another process has deleted, so that their disk space comes back. */
void ms_service_close_deleted(struct ms_service *service);

/* Each of the following is one short catalog commit, which does not wait for indexing. */

struct ms_declaration {
    struct ms_uids range;
    struct ms_uids present; /* all that exists in the range */
    bool rescan;            /* drop the range's other mail, and forget its expunges */
};

struct ms_declared {
    struct ms_mailbox_id id;
    uint32_t checkpoint;
    struct ms_uids wanted; /* in the whole folder */
};

/* The caller clears declared_r->wanted, also after a failure. */
enum ms_status ms_service_declare(struct ms_service *service, const char *user,
                                  const struct ms_mailbox_ref *mailbox,
                                  const struct ms_declaration *declaration,
                                  struct ms_declared *declared_r, struct ms_error *err);

/* A folder that has no record is no error. */
enum ms_status ms_service_delete_folder(struct ms_service *service, const char *user,
                                        const struct ms_mailbox_ref *mailbox, struct ms_error *err);
enum ms_status ms_service_rename_folder(struct ms_service *service, const char *user,
                                        const struct ms_mailbox_ref *mailbox, const char *new_name,
                                        struct ms_error *err);
