/* A count of the changes to a catalog that can alter the answer to a search. It rises to the time
 * in microseconds at least, so a catalog that replaces a lost one goes on above it. */
#pragma once

#include "engine/catalog.h"

/* 0 before the first change. */
enum ms_status ms_changes_get(struct ms_txn *txn, uint64_t *changes_r, struct ms_error *err);
/* Storing or deleting a mailbox or its flags does this itself. */
enum ms_status ms_changes_raise(struct ms_txn *txn, struct ms_error *err);
