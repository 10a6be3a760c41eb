/* What the builder asks of a decoder: the text of a part that is not text. */
#pragma once

#include "base/bytes.h"

/* All of it is borrowed for the call, and is a stranger's input. */
struct ms_attachment {
    const char *type;     /* the bare media type, in lower case */
    const char *name;     /* the file name in UTF-8, or "" */
    struct ms_bytes data; /* without its transfer encoding; never empty */
};

enum ms_reading {
    MS_READING_DONE,    /* this is all the text that the part has, if any */
    MS_READING_LOST,    /* some or all of its text cannot be had */
    MS_READING_DELAYED, /* a later try may give the text */
};

struct ms_attachment_text {
    enum ms_reading reading;
    struct ms_bytes text; /* valid UTF-8 without NUL; lasts until the decoder's next call */
    const char *cause;    /* static text for the log, unless the reading is done */
};

typedef struct ms_attachment_text ms_decode_fn(void *context, const struct ms_attachment *part);
