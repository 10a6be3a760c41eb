/* What a way of decoding provides. Caching, pauses and giving up are decoder.c's business. */
#pragma once

#include "buildmail/attachment.h"
#include "decoder/patience.h"
#include "decoder/settings.h"

enum ms_decoded {
    MS_DECODED_TEXT,       /* all of the part's text, which may be none */
    MS_DECODED_UNREADABLE, /* the text so far is all there will ever be */
    MS_DECODED_REFUSED,    /* the decoder works, and gave an error for this part */
    MS_DECODED_FAILED,     /* the fault may be the part's or the decoder's */
    MS_DECODED_DOWN,       /* the decoder never got the part */
};

struct ms_decode_job {
    const struct ms_decoder_settings *settings;
    struct ms_attachment part; /* its type and name hold no control characters */
    struct ms_patience patience;
    GString *text;       /* gets any bytes, at most MS_DECODER_MAX_TEXT */
    struct ms_error err; /* why the result is not text; holds nothing of the part or the reply */
    GHashTable **wanted; /* see below; the driver may set it, and the caller then owns it */
};

struct ms_decoder_driver {
    const char *name;
    bool retries; /* whether max_attempts applies */
    enum ms_status (*check)(const struct ms_decoder_settings *settings, struct ms_error *err);
    /* Optional, and quick: false for a part that is sure to have no text. `wanted` is NULL, or the
     * set of media types and extensions that the decoder has named. */
    bool (*accepts)(const struct ms_attachment *part, GHashTable *wanted);
    enum ms_decoded (*decode)(struct ms_decode_job *job);
};

extern const struct ms_decoder_driver ms_builtin_driver;
extern const struct ms_decoder_driver ms_script_driver;
extern const struct ms_decoder_driver ms_tika_driver;

/* NULL if no driver has the name. */
const struct ms_decoder_driver *ms_decoder_driver_find(const char *name);

/* The file name's extension with its dot, in lower case, or "". The caller frees it. */
static inline char *ms_attachment_extension(const struct ms_attachment *part)
{
    const char *dot = strrchr(part->name, '.');
    return g_ascii_strdown(dot != nullptr ? dot : "", -1);
}
