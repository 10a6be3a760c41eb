/* A raw message as the text that a mail client shows. Damage costs as little as it can: a bad
 * header line is dropped, a body without its blank line is recovered, a bad part is lost alone. */
#pragma once

#include "base/error.h"
#include "base/fields.h"
#include "buildmail/attachment.h"
#include "buildmail/settings.h"

/* Limits for one message. Passing one is MS_DAMAGE_PARSE. */
enum {
    /* What lies beyond these four is read as plain text, undecoded. */
    MS_MAIL_MAX_DEPTH = 100,       /* multiparts and messages inside one another */
    MS_MAIL_MAX_ENCODED_DEPTH = 4, /* of those, messages in base64 or quoted-printable */
    MS_MAIL_MAX_PARTS = 10000,
    /* Each multipart reads all inside it for its boundary, so depth multiplies this work. */
    MS_MAIL_MAX_DASH_LINES = 20 * 1000 * 1000,
    /* Once there are this many fields, further headers are left out. */
    MS_MAIL_MAX_HEADERS = 100000,
    /* Input is cut where the text would pass this size. Conversion to UTF-8 can still take the last
     * field to a small multiple of it, which is far from the end of 32-bit offsets. */
    MS_MAIL_MAX_TEXT = 64 << 20,
};

enum ms_damage {
    MS_DAMAGE_NONE,
    MS_DAMAGE_PARSE,      /* repaired, or cut at a limit */
    MS_DAMAGE_ATTACHMENT, /* the text of a part is missing */
    MS_DAMAGE_EMPTY,      /* nothing is left */
};

struct ms_mail {
    struct ms_fields fields; /* decoded but not folded */
    int64_t date;            /* the Date header in seconds since 1970, or 0 */
    enum ms_damage damage;   /* the worst that was met */
    const char *cause;       /* static text for the log, or NULL if there is no damage */
    bool incomplete;         /* a decoder may yet give the text of a part */
    bool has_attachment;
    bool is_shallow;        /* only the headers were read */
    struct ms_fields shown; /* From and Subject where the settings keep them out of `fields` */
};

/* Keeps buffers and charset converters from one message to the next. */
struct ms_builder;

struct ms_builder *ms_builder_new(void);
void ms_builder_free(struct ms_builder **builder);

/* Borrows the settings for the builder's lifetime. `decode`, unless it is NULL, is given each part
 * that is not text, and what it returns is body text. */
void ms_builder_configure(struct ms_builder *builder, const struct ms_builder_settings *settings,
                          ms_decode_fn *decode, void *context);

/* Never fails: the result says what was lost. The builder owns the result until its next call. */
const struct ms_mail *ms_builder_build(struct ms_builder *builder, const char *raw, size_t len);

/* The same for the message's own headers alone, when nothing else can change an answer. */
const struct ms_mail *ms_builder_build_headers(struct ms_builder *builder, const char *raw,
                                               size_t len);
