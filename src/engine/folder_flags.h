/* The flags of each copy of a message, as the source last listed them or a client stated them. */
#pragma once

#include "base/flags.h"
#include "engine/catalog.h"

/* The caller unrefs the table. It may name UIDs that the folder no longer has. */
enum ms_status ms_folder_flags_load(struct ms_txn *txn, uint32_t mailbox, GHashTable **flags_r,
                                    struct ms_error *err);
/* Replaces the folder's flags, and writes only those that differ. One that can be no label is
 * left out. */
enum ms_status ms_folder_flags_store(struct ms_txn *txn, uint32_t mailbox, GHashTable *flags,
                                     struct ms_error *err);
