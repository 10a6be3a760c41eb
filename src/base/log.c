#include "base/log.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

constexpr GTimeSpan LIMIT_WINDOW = 10 * G_TIME_SPAN_SECOND;

enum {
    LIMIT_LINES = 10,
    /* The time, the level and the message. */
    LEADING_FIELDS = 3,
};

struct field {
    const char *key;
    const char *value;
};

static atomic_int own_threshold = MS_LOG_INFO;
static atomic_int *threshold = &own_threshold;
static enum ms_log_format line_format = MS_LOG_PLAIN;

static const char *const level_names[] = {"debug", "info", "warn", "error", "off"};

enum ms_status ms_log_parse_level(const char *name, enum ms_log_level *level_r,
                                  struct ms_error *err)
{
    if (g_ascii_strcasecmp(name, "warning") == 0)
        name = "warn";
    for (enum ms_log_level level = 0; level < MS_LOG_OFF; level++) {
        if (g_ascii_strcasecmp(name, level_names[level]) == 0) {
            *level_r = level;
            return MS_OK;
        }
    }
    return ms_fail(err, MS_INVALID, "unknown level \"%.64s\"; use debug, info, warn or error",
                   name);
}

enum ms_status ms_log_parse_format(const char *name, enum ms_log_format *format_r,
                                   struct ms_error *err)
{
    *format_r = g_ascii_strcasecmp(name, "json") == 0 ? MS_LOG_JSON : MS_LOG_PLAIN;
    if (*format_r == MS_LOG_PLAIN && g_ascii_strcasecmp(name, "plain") != 0)
        return ms_fail(err, MS_INVALID, "unknown format \"%.64s\"; use plain or json", name);
    return MS_OK;
}

const char *ms_log_level_name(enum ms_log_level level)
{
    return level_names[level];
}

void ms_log_set_level(enum ms_log_level level)
{
    *threshold = (int)level;
}

enum ms_log_level ms_log_level(void)
{
    return (enum ms_log_level)CLAMP(atomic_load(threshold), MS_LOG_DEBUG, MS_LOG_OFF);
}

void ms_log_set_format(enum ms_log_format format)
{
    line_format = format;
}

enum ms_status ms_log_share_level(struct ms_error *err)
{
    atomic_int *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return ms_fail_errno(err, "map shared memory");
    *shared = *threshold;
    threshold = shared;
    return MS_OK;
}

const char *ms_log_number(char buffer[24], int64_t number)
{
    g_snprintf(buffer, 24, "%" PRId64, number);
    return buffer;
}

static void append_value(GString *line, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    bool quoted = valid[0] == '\0' || strpbrk(valid, " \"=") != nullptr;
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

static void append_plain(GString *line, const struct field *fields, size_t count)
{
    g_string_printf(line, "%s %s %s", fields[0].value, fields[1].value, fields[2].value);
    for (size_t i = LEADING_FIELDS; i < count; i++) {
        g_string_append_printf(line, " %s=", fields[i].key);
        append_value(line, fields[i].value);
    }
}

static void append_json(GString *line, const struct field *fields, size_t count)
{
    json_auto_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *valid = g_utf8_make_valid(fields[i].value, -1);
        json_object_set_new(object, fields[i].key, json_string(valid));
    }
    /* As ASCII, no name can hold a control sequence for the reader's terminal. */
    char *text = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_string_append(line, text != nullptr ? text : "{}");
    free(text);
}

static void add_field(GArray *fields, const char *key, const char *value)
{
    if (value != nullptr)
        g_array_append_val(fields, ((struct field){key, value}));
}

static void write_line(enum ms_log_level level, const char *message, va_list pairs,
                       const char *suppressed)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct field));
    add_field(fields, "time", time);
    add_field(fields, "level", level_names[level]);
    add_field(fields, "msg", message);
    for (const char *key; (key = va_arg(pairs, const char *)) != nullptr;)
        add_field(fields, key, va_arg(pairs, const char *));
    add_field(fields, "suppressed", suppressed);

    g_autoptr(GString) line = g_string_new(nullptr);
    if (line_format == MS_LOG_JSON)
        append_json(line, (const struct field *)fields->data, fields->len);
    else
        append_plain(line, (const struct field *)fields->data, fields->len);
    g_string_append_c(line, '\n');
    struct ms_error ignored; /* there is nowhere left to report it */
    (void)ms_write_all(STDERR_FILENO, line->str, line->len, "log", &ignored);
}

void ms_log(enum ms_log_level level, const char *message, ...)
{
    if (level < ms_log_level())
        return;
    va_list pairs;
    va_start(pairs, message);
    write_line(level, message, pairs, nullptr);
    va_end(pairs);
}

void ms_log_limited(struct ms_log_limit *limit, enum ms_log_level level, const char *message, ...)
{
    if (level < ms_log_level())
        return;
    int64_t now = g_get_monotonic_time();
    if (now >= limit->window_end) {
        limit->window_end = now + LIMIT_WINDOW;
        limit->written = 0;
    }
    if (limit->written == LIMIT_LINES) {
        limit->suppressed++;
        return;
    }
    va_list pairs;
    va_start(pairs, message);
    write_line(level, message, pairs,
               limit->suppressed > 0 ? MS_LOG_NUMBER((int64_t)limit->suppressed) : nullptr);
    va_end(pairs);
    limit->written++;
    limit->suppressed = 0;
}
