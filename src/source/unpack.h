/* Stored messages that are compressed or encrypted, known by their first bytes. */
#pragma once

#include "base/error.h"

/* Replaces gzip or zstd data by what it holds, and leaves a plain message as it is. MS_LIMIT: it
 * holds more than `max_len` bytes. MS_INVALID: it is damaged, or packed in another way. */
enum ms_status ms_unpack(GString *data, size_t max_len, struct ms_error *err);

/* "gzip", "bzip2" and so on, or NULL for plain data. */
const char *ms_packing_name(const char *data, size_t len);
