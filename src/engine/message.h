/* The catalog's record of a message, which all its copies share. */
#pragma once

#include "base/uids.h"
#include "engine/meta.h"

struct ms_identity {
    uint8_t bytes[16];
};

struct ms_message {
    struct ms_identity identity;
    uint32_t date; /* these two as in struct ms_place */
    uint32_t length;
    uint32_t size;   /* of the raw message */
    bool is_shallow; /* only its headers are indexed; with its content it gets a new number */
    char *from;
    char *subject;
};

void ms_message_clear(struct ms_message *message);

/* A hash of the bytes with LF line ends, under the user's secret key, so that no sender can make
 * one message pass for another. */
struct ms_identity ms_identity_of(const struct ms_meta *meta, const char *raw, size_t len);

/* A table whose keys are borrowed identities. */
GHashTable *ms_identity_table_new(void);

/* On MS_OK the caller clears *message_r. */
enum ms_status ms_message_get(struct ms_txn *txn, uint32_t number, struct ms_message *message_r,
                              struct ms_error *err);
/* The same by identity, or MS_NOT_FOUND. */
enum ms_status ms_message_find(struct ms_txn *txn, const struct ms_identity *identity,
                               uint32_t *number_r, struct ms_message *message_r,
                               struct ms_error *err);
/* Only a message whose text is `complete` can be found, and so stand in for a later copy. */
enum ms_status ms_message_put(struct ms_txn *txn, uint32_t number, const struct ms_message *message,
                              bool complete, struct ms_error *err);

/* The message can no longer be found, so the next copy of it is parsed anew. */
enum ms_status ms_message_retire(struct ms_txn *txn, uint32_t number, struct ms_error *err);

/* Deletes the messages that have had no place for an hour, which is the time that a MOVE has to
 * bring one back unparsed, and gives the space back. If `now`, deletes all that have no place, and
 * leaves the space to the caller. Begins its own transactions, and needs the index's write lock. */
enum ms_status ms_messages_collect(struct ms_catalog *catalog, bool now, struct ms_error *err);

/* Adds the numbers of the deleted messages, which can never have a place again. */
enum ms_status ms_messages_deleted(struct ms_txn *txn, struct ms_uids *numbers,
                                   struct ms_error *err);
