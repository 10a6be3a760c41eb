/* A header's value as a mail client shows it. */
#pragma once

#include "buildmail/charset.h"
#include "buildmail/header_block.h"

/* Appends the value as one line of UTF-8: encoded words (RFC 2047) decoded wherever they stand, raw
 * 8-bit text read with the hint, and blobs dropped. Addresses keep their quotes and comments, but
 * not the backslashes that escape a quote, a parenthesis or a backslash. */
void ms_header_append_text(struct ms_charsets *charsets, GString *out,
                           const struct ms_header *header, const struct ms_charset_label *hint);

/* A Date header's value in seconds since 1970, or 0 if it is no date. */
gint64 ms_header_parse_date(struct ms_span value);
