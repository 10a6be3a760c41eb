/* The text of attachments, from whichever decoder is configured, within the time that the caller
 * can spare. It remembers parts, so that each is decoded once, and faults, so that it fails fast.
 */
#pragma once

#include "buildmail/attachment.h"
#include "decoder/patience.h"
#include "decoder/settings.h"

struct ms_decoder;

/* Borrows checked settings. NULL if they name no driver. Contacts nobody. */
struct ms_decoder *ms_decoder_new(const struct ms_decoder_settings *settings);
void ms_decoder_free(struct ms_decoder **decoder);

/* A part that is not known already, and cannot be decoded within `patience`, is delayed. The
 * configured timeout applies as well. */
struct ms_attachment_text ms_decoder_read(struct ms_decoder *decoder,
                                          const struct ms_attachment *part,
                                          struct ms_patience patience);

/* Takes note of what another decoder with the same settings has read. `text` may be NULL. */
void ms_decoder_learn(struct ms_decoder *decoder, const struct ms_attachment *part,
                      enum ms_reading reading, const char *text);

/* The longest that one part can take, in microseconds. */
int64_t ms_decoder_longest_wait(const struct ms_decoder *decoder);

/* Whether the decoder has just been found down, so that no new part would be sent to it. */
bool ms_decoder_is_down(const struct ms_decoder *decoder);

/* While it holds, the decoder forgets no part. The caller bounds how many it reads. */
void ms_decoder_hold(struct ms_decoder *decoder, bool hold);
