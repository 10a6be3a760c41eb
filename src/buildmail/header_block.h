/* Splits a message or a part into its headers and its body, also where the sender did not. */
#pragma once

#include "buildmail/span.h"

struct ms_header {
    struct ms_span name;  /* printable ASCII */
    struct ms_span value; /* raw and still folded, without white space at its ends */
};

/* Starts as {.rest = the entity}. */
struct ms_header_block {
    struct ms_span rest;     /* the body, once the last header is read */
    const char *last_header; /* NULL until a bad line makes us look ahead */
    const char *repair;      /* static text if something was wrong, or NULL */
};

/* Returns false at the end of the headers; call it no more then. */
bool ms_header_block_next(struct ms_header_block *block, struct ms_header *header_r);

/* The message without the byte order mark or mbox "From " line that a store left before it. */
struct ms_span ms_skip_envelope(struct ms_span message);
