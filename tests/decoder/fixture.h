/* A decoder under test. */
#pragma once

#include "decoder/decoder.h"
#include "support/attachments.h"

#define DECODER_PROGRAM TEST_BINARY_DIR "/bin/mailseek-decoder"

/* The test may change them before it opens the decoder. */
extern struct ms_decoder_settings settings;
extern struct ms_decoder *decoder;

void decoder_open(const char *driver);

/* The part's text with one space for each run of white space, after "(lost)" or "(delayed)" if it
 * is that. It waits as long as `patience`, or for ever if that is NULL. */
const char *read_part(struct ms_attachment part, const struct ms_patience *patience);
/* The same for a string as application/pdf. */
const char *read_text(const char *data);

static inline struct ms_attachment part_of(const char *type, const char *name, const char *data)
{
    return (struct ms_attachment){type, name, {(const uint8_t *)data, strlen(data)}};
}
