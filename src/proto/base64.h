/* Standard, padded base64, for LOOKUP. The client library cannot use GLib's, whose decoder also
 * passes over damage that the protocol must report. */
#pragma once

#include <stddef.h>

static inline size_t ms_base64_encoded_len(size_t len)
{
    return (len + 2) / 3 * 4;
}

/* Writes ms_base64_encoded_len(len) bytes and no NUL. */
void ms_base64_encode(const void *data, size_t len, char *out);

/* Decodes the text in place, passing over CR, and ends it with a NUL. *len_r is the decoded length,
 * or after a failure the offset of the damage. */
bool ms_base64_decode(char *text, size_t *len_r);
