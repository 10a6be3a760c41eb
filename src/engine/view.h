/* The scope of a search, decoded from the catalog. It is kept from one search to the next, so that
 * an unchanged folder is not read again. */
#pragma once

#include "engine/engine.h"
#include "engine/sieve.h"

struct ms_view;

struct ms_view *ms_view_new(void);
void ms_view_free(struct ms_view **view);

/* Covers `mailboxes`, an array of struct ms_mailbox as `txn` holds them; one with no number has no
 * places. Borrows both until the next update. */
enum ms_status ms_view_update(struct ms_view *view, struct ms_txn *txn, const GPtrArray *mailboxes,
                              struct ms_error *err);

/* Its folders are in the order of `mailboxes`. */
const struct ms_scope *ms_view_scope(const struct ms_view *view);
/* The messages that have a place in the scope. */
const struct ms_bitset *ms_view_messages(const struct ms_view *view);
/* That of the places of the folder with this index. */
const GArray *ms_view_sieve(struct ms_view *view, guint folder);
/* By message number, its length relative to the scope's average. */
const float *ms_view_lengths(struct ms_view *view);
