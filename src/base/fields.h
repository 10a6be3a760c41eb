/* The searchable pieces of one message. A match never spans two of them. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum ms_field_kind {
    MS_FIELD_BODY,   /* a text part, or a decoded attachment */
    MS_FIELD_HEADER, /* a header of the message itself */
    MS_FIELD_OTHER,  /* a header of a part or of an enclosed message, or an attachment's name */
};

/* Offsets into ms_fields.text. A header's text is "name: value", or "name:" if it has no value.
 * Where there is no name, name_len is 0 and `value` equals `start`. */
struct ms_field {
    enum ms_field_kind kind;
    uint32_t start;
    uint32_t name_len;
    uint32_t value;
    uint32_t end;
};

/* Made once and reset for each message, so that a pass allocates next to nothing. */
struct ms_fields {
    GString *text; /* valid UTF-8 without NUL inside each field */
    GArray *list;  /* of struct ms_field, in message order */
};

void ms_fields_init(struct ms_fields *fields);
void ms_fields_clear(struct ms_fields *fields);
/* Empties the fields, and gives back the memory that an unusually large message took. */
void ms_fields_reset(struct ms_fields *fields);

/* Starts a field. `name` is ASCII, or NULL. The caller appends the value to fields->text and
 * then ends the field, which drops it if it has neither name nor value. */
void ms_fields_begin(struct ms_fields *fields, enum ms_field_kind kind, const char *name,
                     size_t name_len);
void ms_fields_end(struct ms_fields *fields);

static inline const struct ms_field *ms_fields_at(const struct ms_fields *fields, size_t index)
{
    return &g_array_index(fields->list, struct ms_field, index);
}

/* Whether the field is the message's own header `name`, in any letter case. */
bool ms_field_is_header(const struct ms_fields *fields, const struct ms_field *field,
                        const char *name);
