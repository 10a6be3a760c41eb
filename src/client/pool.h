/* A bounded set of connections that threads share, opened on demand and kept. */
#pragma once

#include "client/connection.h"

struct ms_pool;

/* Borrows the options and the credentials for its lifetime. On MAILSEEK_OK the caller owns *pool_r.
 */
enum mailseek_status ms_pool_new(const char *address, const struct mailseek_options *options,
                                 const struct ms_credentials *credentials, struct ms_pool **pool_r,
                                 struct mailseek_error *err);
void ms_pool_free(struct ms_pool **pool);

/* Waits for a connection, first come first served. The timeout starts once there is one. */
enum mailseek_status ms_pool_exchange(struct ms_pool *pool, struct ms_exchange *exchange,
                                      uint32_t timeout_ms, struct mailseek_error *err);

/* The same wait, for a caller that does its own talking. On MAILSEEK_OK it gives the connection
 * back in the end, as sound only if every request has had its reply. */
enum mailseek_status ms_pool_borrow(struct ms_pool *pool, struct ms_wire *wire_r,
                                    struct mailseek_error *err);
void ms_pool_give_back(struct ms_pool *pool, struct ms_wire wire, bool sound);
