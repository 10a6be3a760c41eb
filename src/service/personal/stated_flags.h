/* Inside the service: flags that a client states, with a push or by themselves. */
#pragma once

#include "engine/folder_flags.h"
#include "service/personal/labelling.h"

/* Notes in `stated`, a table as in base/flags.h, that the UIDs have the flags. Their names are
 * parted by spaces. */
void ms_stated_flags_add(GHashTable *stated, const struct ms_uids *uids, const char *names);

/* `uids` are all that the statement is about, those with no flag included. MS_LIMIT, with nothing
 * changed, if the folder would have too many. */
enum ms_status ms_stated_flags_store(struct ms_txn *txn, uint32_t mailbox,
                                     enum ms_flag_change change, const struct ms_uids *uids,
                                     GHashTable *stated, struct ms_error *err);
