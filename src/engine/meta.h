/* The catalog's one record about the index as a whole. */
#pragma once

#include "engine/catalog.h"

#define MS_IDENTITY_KEY_BYTES 16

struct ms_meta {
    uint32_t settings; /* the checksum of the settings that built the index; 0 before any did */
    uint32_t next_mailbox;
    uint32_t next_message;
    bool recovered; /* an earlier catalog was lost, and with it what we had promised clients */
    uint64_t build; /* drawn anew whenever messages are numbered from 1 again */
    uint8_t identity_key[MS_IDENTITY_KEY_BYTES];
};

/* A catalog without the record gives that of an empty index, with a new key. */
enum ms_status ms_meta_get(struct ms_txn *txn, struct ms_meta *meta_r, struct ms_error *err);
enum ms_status ms_meta_put(struct ms_txn *txn, const struct ms_meta *meta, struct ms_error *err);
