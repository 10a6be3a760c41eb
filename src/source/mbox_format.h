/* The mbox format: where messages start and end, and what makes two of them the same. A record
 * covers a message from its "From " line up to the blank line before the next. */
#pragma once

#include "source/mbox_file.h"
#include "source/records.h"

/* Whether the file starts, after any blank lines, with a "From " line. */
bool ms_mbox_is_mbox(struct ms_mbox_file *file);

/* Appends a record with UID 0 for each message from `offset` on. `last_key` is that of the last
 * message known so far: the first bytes of a delivery are not taken for a part of it. MS_INVALID:
 * no message starts there. */
enum ms_status ms_mbox_scan(struct ms_mbox_file *file, uint64_t offset, uint64_t last_key,
                            GArray *records, struct ms_error *err);

/* Reads a record's message without its framing. *received_r is 0 if the "From " line has no date.
 * MS_STALE: other bytes are there now. */
enum ms_status ms_mbox_read(struct ms_mbox_file *file, const struct ms_record *record,
                            GString *message, int64_t *received_r, struct ms_error *err);
