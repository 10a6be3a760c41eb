/* A set of UIDs, kept as ranges. A zeroed struct is the empty set. */
#pragma once

#include "base/bytes.h"
#include "base/scope.h"
#include "proto/uid_ranges.h"

struct ms_uids {
    struct ms_uid_range *ranges; /* ascending, never adjacent */
    size_t count;
    size_t capacity;
};

/* Frees the ranges and leaves the empty set. */
void ms_uids_clear(struct ms_uids *uids);
#define MS_AUTO_UIDS MS_AUTO(ms_uids_clear)

/* Constant time when UIDs come in ascending order. */
void ms_uids_add_range(struct ms_uids *uids, uint32_t first, uint32_t last);
void ms_uids_add(struct ms_uids *uids, uint32_t uid);

/* Each changes `uids` in place. */
void ms_uids_unite(struct ms_uids *uids, const struct ms_uids *other);
void ms_uids_subtract(struct ms_uids *uids, const struct ms_uids *other);
void ms_uids_intersect(struct ms_uids *uids, const struct ms_uids *other);
void ms_uids_keep_range(struct ms_uids *uids, uint32_t first, uint32_t last);

/* The caller clears the copy. */
struct ms_uids ms_uids_copy(const struct ms_uids *uids);

bool ms_uids_contains(const struct ms_uids *uids, uint32_t uid);
uint32_t ms_uids_size(const struct ms_uids *uids);
/* The lowest UID above `after`, or 0. To visit all:
 *
 *     for (uint32_t uid = 0; (uid = ms_uids_next(uids, uid)) != 0;)
 */
uint32_t ms_uids_next(const struct ms_uids *uids, uint32_t after);
/* The same, but after the highest comes the lowest. */
uint32_t ms_uids_next_around(const struct ms_uids *uids, uint32_t after);
/* One of the UIDs at random, or 0. */
uint32_t ms_uids_any(const struct ms_uids *uids);
/* The last of the consecutive UIDs that follow `after`, or `after` itself if none does. */
uint32_t ms_uids_run_end(const struct ms_uids *uids, uint32_t after);
/* The highest UID, or 0. */
uint32_t ms_uids_last(const struct ms_uids *uids);

/* Appends the set as "1:4,7". */
void ms_uids_format(const struct ms_uids *uids, GString *out);
/* Adds the UIDs of such a text. Returns false if it is malformed. */
bool ms_uids_parse(struct ms_uids *uids, const char *text);

/* Stored form: varint range count, then per range the varints (first - previous last) and
 * (last - first). Damage sets reader->failed. */
void ms_uids_encode(const struct ms_uids *uids, GString *out);
void ms_uids_decode(struct ms_uids *uids, struct ms_reader *reader);
