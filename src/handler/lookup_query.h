/* From the query of yarilo's LOOKUP, JSON in base64, to our query tree. */
#pragma once

#include "query/query.h"

/* On MS_OK the caller owns *query_r. Errors quote nothing from the query. */
enum ms_status ms_lookup_query_decode(const char *base64, struct ms_query **query_r,
                                      struct ms_error *err);
