/* A thread that decodes delayed parts with the full timeout. It is for mail that we cannot read
 * again: when its client sends it once more, the text is known and nobody has to wait. */
#pragma once

#include "decoder/decoder.h"

struct ms_background;

/* Borrows the settings, which name a driver. */
struct ms_background *ms_background_new(const struct ms_decoder_settings *settings);
/* Abandons the parts that are left. */
void ms_background_free(struct ms_background **background);

/* Copies the part, or drops it if too many wait. */
void ms_background_add(struct ms_background *background, const struct ms_attachment *part);
/* Teaches the decoder all that has been found out since the last call. Never waits. */
void ms_background_collect(struct ms_background *background, struct ms_decoder *decoder);
