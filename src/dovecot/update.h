/* The backend's functions that change the index. fts-api.h says what each must do. */
#pragma once

#include "dovecot/account.h"

struct fts_backend_update_context *ms_update_init(struct fts_backend *backend);
int ms_update_deinit(struct fts_backend_update_context *context);
void ms_update_set_mailbox(struct fts_backend_update_context *context, struct mailbox *box);
void ms_update_expunge(struct fts_backend_update_context *context, uint32_t uid);
/* Declines every key: a key only tells which message Dovecot has come to, and we push that whole.
 * So Dovecot calls neither update_build_more nor update_unset_build_key. */
bool ms_update_set_build_key(struct fts_backend_update_context *context,
                             const struct fts_backend_build_key *key);

/* Covers all the namespaces that share the backend's index. */
int ms_rescan(struct fts_backend *backend);
