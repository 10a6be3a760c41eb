/* Adding a message's body fields under the operator's settings: the size cap, and repeats. */
#pragma once

#include "base/fields.h"
#include "buildmail/settings.h"

/* What one message has added so far. Zeroed, it has added nothing. */
struct ms_body {
    uint64_t size;
    GHashTable *seen; /* from the hash of a field's text to its index + 1; NULL until needed */
};

void ms_body_clear(struct ms_body *body);

/* Whether the cap is reached, so that no further part is worth decoding. */
bool ms_body_is_full(const struct ms_body *body, const struct ms_builder_settings *settings);

/* Ends the open body field, without its blobs and outer white space, and cut to the cap. */
void ms_body_end_field(struct ms_body *body, const struct ms_builder_settings *settings,
                       struct ms_fields *fields);
