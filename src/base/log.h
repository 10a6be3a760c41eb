/* Structured log lines on standard error. Never pass mail text or query text. */
#pragma once

#include "base/error.h"

enum ms_log_level {
    MS_LOG_DEBUG,
    MS_LOG_INFO,
    MS_LOG_WARN,
    MS_LOG_ERROR,
    MS_LOG_OFF,
};

enum ms_log_format {
    MS_LOG_PLAIN, /* time, level, message, key=value... */
    MS_LOG_JSON,  /* one object a line, with "time", "level", "msg" and the keys */
};

/* Names in any letter case. */
enum ms_status ms_log_parse_level(const char *name, enum ms_log_level *level_r,
                                  struct ms_error *err);
enum ms_status ms_log_parse_format(const char *name, enum ms_log_format *format_r,
                                   struct ms_error *err);
const char *ms_log_level_name(enum ms_log_level level);

void ms_log_set_level(enum ms_log_level level);
enum ms_log_level ms_log_level(void);
void ms_log_set_format(enum ms_log_format format);
/* From now on this process and those that it forks have one level, which any of them may set. */
enum ms_status ms_log_share_level(struct ms_error *err);

/* Writes one line with one write(2). After the message come pairs of key and value strings, then
 * NULL. A pair whose value is NULL is left out. Values are escaped, so any bytes are safe. */
void ms_log(enum ms_log_level level, const char *message, ...) G_GNUC_NULL_TERMINATED;

/* Keeps lines that a client can cause at will from flooding the log. It starts as zeros. */
struct ms_log_limit {
    int64_t window_end;
    unsigned written;
    uint64_t suppressed;
};

/* Writes at most ten lines in ten seconds. A line that follows a gap says how many are missing. */
void ms_log_limited(struct ms_log_limit *limit, enum ms_log_level level, const char *message,
                    ...) G_GNUC_NULL_TERMINATED;

/* A number as a value for ms_log(); it lasts until the end of the enclosing block. */
#define MS_LOG_NUMBER(number) ms_log_number((char[24]){}, (number))
const char *ms_log_number(char buffer[24], int64_t number);
