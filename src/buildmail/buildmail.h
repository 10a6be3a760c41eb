/* A raw message as the text that a mail client shows. Damage costs as little as it can: a bad
 * header line is dropped, a body without its blank line is recovered, a bad part is lost alone. */
#pragma once

#include "base/error.h"
#include "base/fields.h"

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
};

/* Keeps buffers and charset converters from one message to the next. */
struct ms_builder;

struct ms_builder *ms_builder_new(void);
void ms_builder_free(struct ms_builder **builder);

/* Never fails: the result says what was lost. The builder owns the result until its next call. */
const struct ms_mail *ms_builder_build(struct ms_builder *builder, const char *raw, size_t len);

/* The same for the message's own headers alone, when nothing else can change an answer. */
const struct ms_mail *ms_builder_build_headers(struct ms_builder *builder, const char *raw,
                                               size_t len);
