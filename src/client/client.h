/* The client's handle, as the rest of the library sees it. */
#pragma once

#include "client/connection.h"

const struct mailseek_options *ms_client_options(const struct mailseek *client);
/* That of the user's owner. NULL for a client with a transport. */
struct ms_pool *ms_client_pool(const struct mailseek *client, const char *user);

/* Over a pooled connection, or through the client's transport. */
enum mailseek_status ms_client_exchange(struct mailseek *client, struct ms_exchange *exchange,
                                        uint32_t timeout_ms, struct mailseek_error *err);

/* Copies a caller's struct, which starts with its size, over ours, which holds the defaults.
 * `first_size` is its size in the first release. A later member must lie wholly past the earlier
 * size: what an old caller leaves in the padding is arbitrary. */
enum mailseek_status ms_client_copy_sized(void *ours, size_t size, size_t first_size,
                                          const void *theirs, struct mailseek_error *err);
