#include "base/error.h"

static void set_with_cause(struct ms_error *err, const char *cause, const char *format,
                           va_list args) G_GNUC_PRINTF(3, 0);

static void set_with_cause(struct ms_error *err, const char *cause, const char *format,
                           va_list args)
{
    g_autofree char *context = g_strdup_vprintf(format, args);
    /* A long path must not push the cause out of the buffer. */
    g_autofree char *text = g_strdup_printf("%.*s: %s", (int)sizeof err->text / 2, context, cause);
    g_strlcpy(err->text, text, sizeof err->text);
}

void ms_error_set(struct ms_error *err, enum ms_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->status = status;
}

void ms_error_set_errno(struct ms_error *err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    set_with_cause(err, g_strerror(cause), format, args);
    va_end(args);
    err->status = MS_FAILED;
    errno = cause;
}

enum ms_status ms_error_prefix(struct ms_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_with_cause(err, err->text, format, args);
    va_end(args);
    return err->status;
}
