/* The backend's functions that read the index. fts-api.h says what each must do. */
#pragma once

#include "dovecot/account.h"

/* Gives the daemon's checkpoint, and never a copy of it, so that a lost index shows at once. */
int ms_lookup_last_uid(struct fts_backend *backend, struct mailbox *box, uint32_t *last_uid_r);
int ms_lookup(struct fts_backend *backend, struct mailbox *box, struct mail_search_arg *keys,
              enum fts_lookup_flags flags, struct fts_result *result);
int ms_lookup_multi(struct fts_backend *backend, struct mailbox *const boxes[],
                    struct mail_search_arg *keys, enum fts_lookup_flags flags,
                    struct fts_multi_result *result);
