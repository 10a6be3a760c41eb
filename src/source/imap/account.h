/* One user's use of the pool: it connects when need be, and again when a connection was dropped. */
#pragma once

#include "source/imap/address.h"
#include "source/imap/pool.h"
#include "source/imap/session.h"

struct ms_imap_account;

/* Borrows both. The caller owns the account. */
struct ms_imap_account *ms_imap_account_new(struct ms_imap_pool *pool,
                                            const struct ms_imap_address *address);
void ms_imap_account_free(struct ms_imap_account **account);

/* It may be run a second time, on a new session, so it starts from nothing. */
typedef enum ms_status ms_imap_job(struct ms_imap_session *session, void *context,
                                   struct ms_error *err);

/* Returns what the job does, or MS_FAILED if there is no session to be had. */
enum ms_status ms_imap_account_run(struct ms_imap_account *account, ms_imap_job *job, void *context,
                                   struct ms_error *err);
