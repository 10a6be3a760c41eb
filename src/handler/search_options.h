/* The "name=value" fields at the end of a SEARCH request. */
#pragma once

#include "service/search/search.h"

struct ms_search_options {
    struct ms_search search; /* without its mailbox and query */
    uint32_t min_checkpoint; /* below it, the client wants no answer yet */
};

/* An unknown option is an error: passing over it could give an answer to another question. */
enum ms_status ms_search_options_parse(char *const *fields, struct ms_search_options *options_r,
                                       struct ms_error *err);
