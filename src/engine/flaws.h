/* The catalog's notes on messages that are not indexed in full. They hold no mail text. */
#pragma once

#include "base/uids.h"
#include "engine/catalog.h"

/* The numbers are stored. */
enum ms_flaw_kind {
    MS_FLAW_SKIPPED,  /* it has no text in the index, until a rescan tries again */
    MS_FLAW_DEGRADED, /* it was repaired, or some of its text is missing */
    MS_FLAW_WAITING,  /* a passing fault kept all or a part of it out; it will be tried again */
    MS_FLAW_KINDS,
};

const char *ms_flaw_kind_name(enum ms_flaw_kind kind);

struct ms_flaw {
    uint32_t uid;
    enum ms_flaw_kind kind;
    char *cause;
};

void ms_flaw_clear(struct ms_flaw *flaw);
/* An empty array of struct ms_flaw that owns their causes. */
GArray *ms_flaw_array_new(void);

/* In place of a mailbox's number. The "UID" is then a message's number, and the note is the one
 * that later copies get, which an engine that shares messages never parses. */
#define MS_FLAWS_BY_MESSAGE UINT32_MAX

enum ms_status ms_flaw_put(struct ms_txn *txn, uint32_t mailbox, const struct ms_flaw *flaw,
                           struct ms_error *err);
/* MS_NOT_FOUND if there is none. On MS_OK the caller clears *flaw_r. */
enum ms_status ms_flaw_get(struct ms_txn *txn, uint32_t mailbox, uint32_t uid,
                           struct ms_flaw *flaw_r, struct ms_error *err);
/* By ascending UID. The caller owns the array. */
enum ms_status ms_flaws_load(struct ms_txn *txn, uint32_t mailbox, GArray **flaws_r,
                             struct ms_error *err);
enum ms_status ms_flaws_remove(struct ms_txn *txn, uint32_t mailbox, const struct ms_uids *uids,
                               struct ms_error *err);
