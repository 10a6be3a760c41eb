/* Cuts the body of a multipart into its parts. The preamble and the epilogue belong to none. */
#pragma once

#include "buildmail/span.h"

struct ms_multipart {
    struct ms_span boundary;
    struct ms_span rest; /* from the start of the next part */
    bool is_closed;      /* the closing delimiter was seen */
    size_t *dash_lines;  /* counts the lines that were compared with the boundary */
};

/* Borrows the spans and the count. Returns false if no delimiter opens a part. */
bool ms_multipart_open(struct ms_multipart *multipart, struct ms_span body, struct ms_span boundary,
                       size_t *dash_lines);

/* Returns false after the last part. Without a closing delimiter, that one ends with the body. */
bool ms_multipart_next(struct ms_multipart *multipart, struct ms_span *part_r);
