/* The IMAP connections of one process: at most one per account, and a bounded number in all. */
#pragma once

#include "source/imap/settings.h"

struct ms_imap_pool;

/* Borrows the settings. Nothing is loaded or opened before the first use. The caller frees the
 * pool after the sources that use it. */
struct ms_imap_pool *ms_imap_pool_new(const struct ms_imap_settings *settings);
void ms_imap_pool_free(struct ms_imap_pool **pool);
