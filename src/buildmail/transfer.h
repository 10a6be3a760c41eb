/* Transfer encodings, read as leniently as mail clients read them. Nothing here fails. */
#pragma once

#include "buildmail/span.h"

enum ms_transfer {
    MS_TRANSFER_NONE, /* 7bit, 8bit, binary, or a name that we do not know */
    MS_TRANSFER_BASE64,
    MS_TRANSFER_QUOTED_PRINTABLE,
    MS_TRANSFER_UUENCODE,
};

enum ms_transfer ms_transfer_named(struct ms_span name);

/* The decoded bytes: the body itself, or the new contents of `buffer`. */
struct ms_span ms_transfer_decode(enum ms_transfer transfer, struct ms_span body, GString *buffer);

/* Padding may be missing, or come after any chunk. Bytes outside the alphabet are skipped. */
void ms_base64_append(GString *out, struct ms_span encoded);

/* Decodes `escape` and two hex digits to a byte. Any other `escape` stands for itself. */
void ms_hex_escapes_append(GString *out, struct ms_span encoded, char escape);

/* Whether all bytes are base64 digits or padding. */
bool ms_is_base64(struct ms_span text);
/* Skims for `run` base64 characters in a row, a block or more. Returns a place in the first such
 * run or in a shorter one before it, or the end of the text. */
const char *ms_base64_probe(struct ms_span text, size_t run);
