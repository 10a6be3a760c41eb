#include "base/log.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

static enum ms_log_level threshold = MS_LOG_INFO;

static const char *const level_names[] = {"debug", "info", "warn", "error"};

void ms_log_set_level(enum ms_log_level level)
{
    threshold = level;
}

const char *ms_log_number(char buffer[24], int64_t number)
{
    g_snprintf(buffer, 24, "%" PRId64, number);
    return buffer;
}

static void append_value(GString *line, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    bool quoted = valid[0] == '\0' || strpbrk(valid, " \"=") != NULL;
    if (quoted)
        g_string_append_c(line, '"');
    for (const char *next = valid; *next != '\0'; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (character == '"' || character == '\\')
            g_string_append_c(line, '\\');
        if (character == ' ' || (g_unichar_isprint(character) && !g_unichar_isspace(character)))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, "\\u%04x", character);
    }
    if (quoted)
        g_string_append_c(line, '"');
}

void ms_log(enum ms_log_level level, const char *message, ...)
{
    if (level < threshold)
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %s %s", time, level_names[level], message);

    va_list args;
    va_start(args, message);
    for (const char *key; (key = va_arg(args, const char *)) != NULL;) {
        const char *value = va_arg(args, const char *);
        if (value != NULL) {
            g_string_append_printf(line, " %s=", key);
            append_value(line, value);
        }
    }
    va_end(args);

    g_string_append_c(line, '\n');
    struct ms_error ignored; /* there is nowhere left to report it */
    ms_write_all(STDERR_FILENO, line->str, line->len, "log", &ignored);
}
