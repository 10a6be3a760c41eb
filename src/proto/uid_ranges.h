/* UID sets as text, in IMAP's form: "1:4,7,9:12". Ranges ascend and do not overlap. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ms_uid_range {
    uint32_t first;
    uint32_t last;
};

/* Room that one range and its separator can take. */
#define MS_UID_RANGE_TEXT_MAX (sizeof "4294967295:4294967295," - 1)

/* Writes the ranges to out, which has room for count * MS_UID_RANGE_TEXT_MAX bytes, and returns
 * the length. Writes no NUL. */
size_t ms_uid_ranges_format(const struct ms_uid_range *ranges, size_t count, char *out);

/* Reads the range at *text and moves *text past it and its comma. `after` is the last UID of the
 * previous range, or 0. Returns false if the text is malformed or does not ascend. */
bool ms_uid_range_parse(const char **text, uint32_t after, struct ms_uid_range *range_r);
