/* Indexing mail again. It becomes pending, so searches scan it until its pass has come. */
#pragma once

#include "engine/mailbox.h"
#include "service/user.h"

/* REBUILD: one folder, or the user's whole index if `mailbox` is NULL. It takes the write lock, and
 * leaves the passes as followup. Nothing is dropped unless the mail store can be listed. */
enum ms_status ms_service_rebuild(struct ms_service *service, const char *user,
                                  const struct ms_mailbox_ref *mailbox, struct ms_error *err);

/* Gives the folder's skipped messages another try. The caller stores the record afterwards. */
enum ms_status ms_reindex_skipped(struct ms_txn *txn, struct ms_mailbox *mailbox,
                                  struct ms_error *err);
