/* Takes the parts of one whole IMAP response (RFC 9051, section 9) from left to right. Each call
 * passes over spaces first. One that returns false or NULL has not found what it was asked for. */
#pragma once

#include "base/error.h"

struct ms_imap_cursor {
    const char *next;
    const char *end; /* before the last CRLF */
};

bool ms_imap_at_end(struct ms_imap_cursor *cursor);
bool ms_imap_take_char(struct ms_imap_cursor *cursor, char wanted);
/* In any letter case. */
bool ms_imap_take_word(struct ms_imap_cursor *cursor, const char *word);
bool ms_imap_take_number(struct ms_imap_cursor *cursor, uint32_t *number_r);
/* An atom, a quoted string or a literal. The caller frees it. */
GString *ms_imap_take_string(struct ms_imap_cursor *cursor);
/* A quoted time, as seconds since 1970; 0 if the string is no time. */
bool ms_imap_take_time(struct ms_imap_cursor *cursor, int64_t *time_r);
/* Passes over a string, or a list of any depth. */
bool ms_imap_skip_value(struct ms_imap_cursor *cursor);

/* Whether the line, without its CRLF, ends with "{SIZE}". */
bool ms_imap_announces_literal(const char *line, size_t len, uint64_t *size_r);
