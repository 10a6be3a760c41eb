/* The pieces of a protocol line: numbers and escaped text. See docs/protocol.md. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MS_PROTOCOL_VERSION "1"
#define MS_VERSION_REQUEST "VERSION\t" MS_PROTOCOL_VERSION
#define MS_VERSION_REPLY MS_VERSION_REQUEST "\tOK"

/* The longest request line, without its LF. Bytes that a line announces are no part of it. */
constexpr size_t MS_REQUEST_LINE_MAX = 1024 * 1024;
/* The longest reply that is read: enough for the UIDs and scores of some millions of hits. */
constexpr size_t MS_REPLY_LINE_MAX = 256 * 1024 * 1024;

/* The longest message of a PUSH. */
constexpr size_t MS_PUSH_MAX_BYTES = 256 << 20;
/* What one connection may have unanswered before the daemon stops reading from it. */
constexpr size_t MS_PUSH_WINDOW_BYTES = 32 << 20;
#define MS_PUSH_WINDOW_REQUESTS 8192
/* The longest that STATUS waits for a UID. */
#define MS_WAIT_MAX_MS 60000

#define MS_RELEVANCY_MAX 100

/* Room that any number can take. */
#define MS_NUMBER_TEXT_MAX 20

/* Writes the digits, and no NUL, and returns their end. Replies hold up to millions of numbers,
 * and snprintf would be most of their cost. */
char *ms_number_format(char *out, uint64_t number);

/* Reads the digits at *text and moves past them. False if there are none or they exceed max. */
bool ms_number_take(const char **text, uint64_t max, uint64_t *number_r);

/* Each accepts a whole field that is one decimal number in range, and nothing else. */
bool ms_number_parse(const char *text, uint64_t max, uint64_t *number_r);
bool ms_number_parse_u32(const char *text, uint32_t *number_r);
bool ms_number_parse_signed(const char *text, int64_t *number_r);

/* Writes the text with TAB, LF, CR, NUL and backslash escaped, to out, which has room for 2 * len
 * bytes. Returns the length, and writes no NUL. */
size_t ms_escape(const char *text, size_t len, char *out);

/* Undoes that in place. The length tells whether the text holds a NUL before its last one.
 * Returns false for a backslash that starts no escape. */
bool ms_unescape(char *field, size_t *len_r);
