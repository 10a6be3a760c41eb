/* Leaving documents out of a shard, which Xapian cannot do without term lists. */
#pragma once

#include "base/uids.h"
#include "engine/flatcurve/xapian_shim.h"

/* Enough for about 8,000 common messages. */
constexpr size_t MS_COPY_MEMORY = 24 << 20;

/* Adds the docids of the database from `first` on. After a crash, it may have more documents than
 * its record lists. */
enum ms_status ms_documents_list(struct ms_xapian *db, uint32_t first, struct ms_uids *docids,
                                 struct ms_error *err);

/* Makes a draft database of the source's `kept` documents, in the new directory `path`. That costs
 * about as much as indexing them did. It holds about `memory` bytes of terms at a time. */
enum ms_status ms_documents_copy(struct ms_xapian *source, const struct ms_uids *kept,
                                 const char *path, size_t memory, struct ms_error *err);
