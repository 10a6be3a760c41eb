/* The query language of docs/search.md. */
#pragma once

#include "query/query.h"

/* On MS_OK the caller owns *query_r. Otherwise the status is MS_INVALID or MS_LIMIT and the text
 * starts with "column N: ", counting characters from 1. It quotes nothing from the query. */
enum ms_status ms_query_parse(const char *text, struct ms_query **query_r, struct ms_error *err);
