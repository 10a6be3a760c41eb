/* A message or one of its parts, and what its MIME headers say about its body. */
#pragma once

#include "buildmail/header_block.h"
#include "buildmail/transfer.h"

enum ms_content {
    MS_CONTENT_TEXT,
    MS_CONTENT_HTML,
    MS_CONTENT_MULTIPART,
    MS_CONTENT_DIGEST, /* a multipart whose parts are messages unless they say otherwise */
    MS_CONTENT_MESSAGE,
    MS_CONTENT_OTHER,
};

/* The spans point into the parsed bytes. Of a repeated header, the first counts. */
struct ms_entity {
    struct ms_span head; /* all that comes before the body */
    struct ms_span body; /* still in its transfer encoding */
    struct ms_span type; /* the raw values of three headers; empty if absent */
    struct ms_span disposition;
    struct ms_span date;
    enum ms_content content;
    enum ms_transfer transfer;
    const char *repair; /* static text if something was wrong, or NULL */
};

/* `content` is what the entity holds if it does not say. `headers`, an array of struct ms_header,
 * is set to the first `max_headers`; those after them still have their say about the body. */
struct ms_entity ms_entity_parse(struct ms_span bytes, enum ms_content content, GArray *headers,
                                 size_t max_headers);
