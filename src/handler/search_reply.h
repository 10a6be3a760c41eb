/* A search's result on the wire. Each appends the fields that follow "OK". */
#pragma once

#include "service/search/search.h"

/* yarilo's form, of a result with one folder and with scores. */
void ms_lookup_reply(const struct ms_search_result *result, GString *reply);

void ms_search_reply(const struct ms_search_result *result, enum ms_search_reply kind,
                     GString *reply);
