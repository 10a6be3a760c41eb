/* Folders as requests state them, with no source to ask: by GUID, or else by name.
 *
 * A name has one owner. When another GUID claims it, the former owner was deleted or renamed, and
 * we cannot tell which. Its record stays, nameless, until a write names it or OPTIMIZE drops it. */
#pragma once

#include "service/user.h"

/* Whether a write can go by the request alone. */
bool ms_claim_suffices(const struct ms_user *user, const struct ms_mailbox_ref *ref);

/* ms_user_open() for a client that writes to `ref`: PUSH and DECLARE. */
enum ms_status ms_claim_open_user(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *ref, struct ms_user **user_r,
                                  struct ms_error *err);

static inline bool ms_mailbox_is_nameless(const struct ms_mailbox *mailbox)
{
    return mailbox->name[0] == '\0';
}

/* The caller owns the records that these return. */

/* The stored record, as it is. MS_NOT_FOUND if there is none, or it has another UIDVALIDITY. */
enum ms_status ms_claim_find(struct ms_txn *txn, const struct ms_mailbox_ref *ref,
                             struct ms_mailbox **mailbox_r, struct ms_error *err);

/* For a reader: that record under the request's name, or else an empty one. `txn` may be NULL. */
enum ms_status ms_claim_for_reading(struct ms_txn *txn, const struct ms_mailbox_ref *ref,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err);

/* For a writer, who stores the record: makes the catalog agree with the request. The folder may be
 * created, renamed or started afresh. Without ms_claim_suffices(), it is the source's folder. */
enum ms_status ms_claim_for_writing(struct ms_user *user, struct ms_txn *txn,
                                    const struct ms_mailbox_ref *ref, struct ms_mailbox **mailbox_r,
                                    struct ms_error *err);
/* The same for an expunge, which may come after its folder has gone, and so takes nothing from
 * another: no name, and no record of a later UIDVALIDITY. It begins the write, which the
 * caller ends even on failure. */
enum ms_status ms_claim_for_expunge(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                    struct ms_txn **txn_r, struct ms_mailbox **mailbox_r,
                                    struct ms_error *err);

/* Gives the record the name, which it takes from any other. The caller stores the record. */
enum ms_status ms_claim_name(struct ms_txn *txn, struct ms_mailbox *mailbox, const char *name,
                             struct ms_error *err);
