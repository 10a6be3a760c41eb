/* A query and a message, written compactly. */
#pragma once

#include "base/scope.h"
#include "query/query.h"

struct sample {
    struct ms_stemmer *stemmer; /* English and Spanish */
    struct ms_query *query;     /* with stems unless it starts with "=" */
    struct ms_fields shown;
};

/* In `message`, "|" separates fields. "Name: value" is a header, "+Name: value" a header of a
 * part, and anything else a body. */
struct sample sample_of(const char *query, const char *message);
void sample_clear(struct sample *sample);
#define AUTO_SAMPLE MS_AUTO(sample_clear)
