/* The text in a stream of XML, by rules that name elements without their prefix. */
#pragma once

#include "base/error.h"

/* Each list ends with NULL. */
struct xml_rules {
    const char *const *text;    /* what stands anywhere inside these is text */
    const char *const *breaks;  /* these separate words; all other elements join them */
    const char *const *skipped; /* nothing inside these counts */
    /* Optional, and called for each element that is not skipped. */
    void (*on_start)(void *context, const char *name, const char **attributes);
    void (*on_end)(void *context, const char *name);
};

struct xml_text;

/* Appends to `out`, up to MS_DECODER_MAX_TEXT. The caller owns the result. */
struct xml_text *xml_text_new(const struct xml_rules *rules, void *context, GString *out);
void xml_text_free(struct xml_text **xml);

/* A length of 0 ends the input. Malformed XML and any DTD's entities are MS_INVALID. */
enum ms_status xml_text_feed(struct xml_text *xml, const char *data, size_t len,
                             struct ms_error *err);

/* Appends as much as the limit leaves room for. */
void text_append(GString *out, const char *text, size_t len);
