/* Which message each UID of a folder holds. What has no place is in no answer. */
#pragma once

#include "base/bitset.h"
#include "engine/mailbox.h"

struct ms_place {
    uint32_t uid;
    uint32_t message; /* its number in the catalog; identical messages share one */
    /* Copied here so that ranking and sorting read no message record: */
    uint32_t date;     /* seconds since 1970 */
    uint32_t length;   /* bytes of folded text */
    uint32_t received; /* when this copy was delivered, in seconds since 1970 */
};

/* The folder's struct ms_place by ascending UID. The caller owns the array. */
enum ms_status ms_places_load(struct ms_txn *txn, uint32_t mailbox, GArray **places_r,
                              struct ms_error *err);
/* The same, but MS_CORRUPT unless they agree with the stored record. Adds their messages to the
 * set, whose limit is the catalog's next message number. */
enum ms_status ms_places_load_checked(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                                      struct ms_bitset *messages, GArray **places_r,
                                      struct ms_error *err);
/* The index of the first of the loaded places, from `from` on, whose UID is at least `uid`.
 * Constant time while the UIDs sought lie close together. */
size_t ms_places_seek(const GArray *places, size_t from, uint32_t uid);

/* Adds to the set the messages that those UIDs hold. */
void ms_places_add_messages(const GArray *places, const struct ms_uids *uids,
                            struct ms_bitset *messages);

/* Adds places, given by ascending UID, in place of any with the same UIDs. */
enum ms_status ms_places_add(struct ms_txn *txn, uint32_t mailbox, const struct ms_place *places,
                             size_t count, struct ms_error *err);
/* The notes on those UIDs' flaws go too. */
enum ms_status ms_places_remove(struct ms_txn *txn, uint32_t mailbox, const struct ms_uids *uids,
                                struct ms_error *err);
