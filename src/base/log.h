/* Structured log lines on standard error. Never pass mail text or query text. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum ms_log_level {
    MS_LOG_DEBUG,
    MS_LOG_INFO,
    MS_LOG_WARN,
    MS_LOG_ERROR,
    MS_LOG_OFF,
};

void ms_log_set_level(enum ms_log_level level);

/* Writes one line with one write(2). After the message come pairs of key and value strings, then
 * NULL. A pair whose value is NULL is left out. Values are escaped, so any bytes are safe. */
void ms_log(enum ms_log_level level, const char *message, ...) G_GNUC_NULL_TERMINATED;

/* A number as a value for ms_log(); it lasts until the end of the enclosing block. */
#define MS_LOG_NUMBER(number) ms_log_number((char[24]){0}, (number))
const char *ms_log_number(char buffer[24], int64_t number);
