/* Which decoder reads attachments, and within what limits. */
#pragma once

#include "base/error.h"

/* Of one part. A longer text is cut. */
constexpr size_t MS_DECODER_MAX_TEXT = 16 << 20;
#define MS_DECODER_MAX_TIMEOUT_SECS 600

struct ms_decoder_settings {
    char *driver; /* one of ms_decoder_name(), or "none" */
    char *script_addr;
    char *tika_url;
    char *builtin_program; /* NULL for the one beside the running program */
    uint32_t max_attempts; /* of Tika */
    uint32_t timeout_secs; /* of one attempt */
    uint64_t max_size;     /* a larger part is cut; 0 = no limit */
    uint32_t pause_ms;     /* how long a decoder or a part that has failed is left alone */
};

/* The drivers' names by index, and then NULL. */
const char *ms_decoder_name(size_t index);

bool ms_decoder_is_configured(const struct ms_decoder_settings *settings);

/* MS_INVALID, with the remedy, unless the driver exists and has what it needs. Contacts nobody. */
enum ms_status ms_decoder_settings_check(const struct ms_decoder_settings *settings,
                                         struct ms_error *err);
