/* Which of a few languages a text is in, by libexttextcat's n-gram models. */
#pragma once

#include "base/error.h"

struct ms_detection_limits {
    uint64_t sample_bytes; /* read from the start of a text; four times that if it leaves doubt */
    uint32_t min_runes;    /* a sample with fewer letters is not judged */
};

struct ms_detector;

/* `codes` are ISO 639 codes and end with NULL. A language that has no model is never detected.
 * On MS_OK the caller owns *detector_r. */
enum ms_status ms_detector_new(const char *const *codes, struct ms_detection_limits limits,
                               struct ms_detector **detector_r, struct ms_error *err);
void ms_detector_free(struct ms_detector **detector);

/* An index into the codes: the first if the text is too short or like none. Text in any other
 * language gets the nearest of them. The text is valid UTF-8, folded or not. */
uint32_t ms_detector_detect(struct ms_detector *detector, const char *text, size_t len);
