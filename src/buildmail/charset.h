/* Bytes in a named, misnamed or unnamed charset as valid UTF-8 without NUL. A byte that makes no
 * sense costs that byte alone. */
#pragma once

#include "buildmail/span.h"

/* A charset's name in lower case; empty if there is none. */
struct ms_charset_label {
    char name[48];
};

/* The label at the start of the text, after any spaces and quotes. */
struct ms_charset_label ms_charset_label_of(struct ms_span text);
/* The label after the first "charset=" in the text. */
struct ms_charset_label ms_charset_label_find(struct ms_span text);

/* Keeps converters open from one use to the next. */
struct ms_charsets;

struct ms_charsets *ms_charsets_new(void);
void ms_charsets_free(struct ms_charsets **charsets);

/* Whether the label tells anything. US-ASCII and unknown names do not. */
bool ms_charsets_know(struct ms_charsets *charsets, const struct ms_charset_label *label);

/* Appends text that carries the label. A byte order mark outranks it. Where the label tells
 * nothing or says Latin-1, the text is UTF-8 if it looks so, and otherwise Windows-1252. */
void ms_charsets_append(struct ms_charsets *charsets, GString *out, struct ms_span bytes,
                        const struct ms_charset_label *label);

/* Appends text that has no label of its own: as UTF-8 if it is valid, and otherwise by the hint. */
void ms_charsets_append_unlabelled(struct ms_charsets *charsets, GString *out, struct ms_span bytes,
                                   const struct ms_charset_label *hint);

/* The character that a byte from 0x80 up stands for in Windows-1252. */
gunichar ms_windows_1252_char(guchar byte);

/* Whether the bytes are valid UTF-8 without NUL. */
bool ms_is_utf8(struct ms_span bytes);
