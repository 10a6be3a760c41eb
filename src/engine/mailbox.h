/* The catalog's record of a folder, and of how far it is indexed. */
#pragma once

#include "base/mailbox_id.h"
#include "base/uids.h"
#include "engine/catalog.h"

struct ms_mailbox {
    uint32_t number; /* the catalog's key; a folder with a new UIDVALIDITY gets a new one */
    char *name;
    struct ms_mailbox_id id;

    /* No UID is in two of these: */
    struct ms_uids indexed;  /* searchable, or in `unread` */
    struct ms_uids expunged; /* hidden until a rescan, even if the source still lists them */
    struct ms_uids pending;  /* known to exist, and waiting */

    struct ms_uids retry;  /* indexed, but a passing fault left them incomplete */
    struct ms_uids unread; /* in `retry`, with no text at all: every search scans them */

    struct ms_uids shallow; /* indexed by their headers alone */

    uint32_t known_to;     /* every message up to this UID is in one of the first three sets */
    uint32_t last_uid;     /* the highest that the source is known to have given out */
    uint32_t promised;     /* the highest checkpoint so far; a rebuild does not lower it */
    uint32_t unnumbered;   /* messages in the source that have no UID yet */
    uint64_t stamp;        /* of the source's listing that the sets reflect, or 0 */
    uint64_t source_stamp; /* not stored: the folder's stamp when it was resolved, or 0 */

    struct ms_uids declared; /* ranges of which a client has named every message */
    struct ms_uids unlisted; /* pushed, and not seen in the source's listing since */
    uint64_t pushed_at;      /* the last of those, in seconds since 1970 */
};

/* A record with no number and no UIDs. The caller owns it. */
struct ms_mailbox *ms_mailbox_new(const char *name, const struct ms_mailbox_id *id);
void ms_mailbox_free(struct ms_mailbox **mailbox);
#define MS_AUTO_MAILBOX MS_AUTO(ms_mailbox_free)
/* An empty array that owns the records put in it. */
GPtrArray *ms_mailbox_array_new(void);

void ms_mailbox_set_name(struct ms_mailbox *mailbox, const char *name);

/* A mail server may push a message before its store lists it. */
void ms_mailbox_note_unlisted(struct ms_mailbox *mailbox, const struct ms_uids *uids);
/* Whether it is too early to conclude that the unlisted messages are gone. */
bool ms_mailbox_awaits_listing(const struct ms_mailbox *mailbox);

/* The highest UID up to which nothing is pending. */
uint32_t ms_mailbox_checkpoint(const struct ms_mailbox *mailbox);

/* Takes the UIDs out of every set but `expunged`. */
void ms_mailbox_forget(struct ms_mailbox *mailbox, const struct ms_uids *uids);
/* Makes all that was indexed pending again, for a rebuild. */
void ms_mailbox_unindex(struct ms_mailbox *mailbox);

/* The caller owns what these return. A missing record is MS_NOT_FOUND. */
enum ms_status ms_mailbox_get(struct ms_txn *txn, uint32_t number, struct ms_mailbox **mailbox_r,
                              struct ms_error *err);
enum ms_status ms_mailbox_find_guid(struct ms_txn *txn, const char *guid,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err);
/* Of the records that have had this name, the one that was stored with it last. */
enum ms_status ms_mailbox_find_name(struct ms_txn *txn, const char *name,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err);
/* All records, by number. The array owns them. */
enum ms_status ms_mailbox_list(struct ms_txn *txn, GPtrArray **mailboxes_r, struct ms_error *err);

/* Whether the catalog holds this very record, so that storing it would change nothing. */
bool ms_mailbox_is_stored(struct ms_txn *txn, const struct ms_mailbox *mailbox);
/* Stores the record, and gives it a number if it has none. */
enum ms_status ms_mailbox_put(struct ms_txn *txn, struct ms_mailbox *mailbox, struct ms_error *err);
/* Deletes the record with its places, flaws and flags. */
enum ms_status ms_mailbox_delete(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                                 struct ms_error *err);
