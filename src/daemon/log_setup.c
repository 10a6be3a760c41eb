#include "daemon/log_setup.h"

#define LEVEL_VARIABLE "LOG_LEVEL"

static const char *level_in_environment(void)
{
    const char *name = g_getenv(LEVEL_VARIABLE);
    return name != nullptr && name[0] != '\0' ? name : nullptr;
}

enum ms_status ms_log_check_environment(struct ms_error *err)
{
    const char *name = level_in_environment();
    enum ms_log_level level;
    if (name != nullptr && ms_log_parse_level(name, &level, err) != MS_OK)
        return ms_error_prefix(err, "$" LEVEL_VARIABLE);
    return MS_OK;
}

void ms_log_configure(const struct ms_config *config)
{
    const char *name = level_in_environment();
    struct ms_error checked_before;
    enum ms_log_level level;
    if (ms_log_parse_level(name != nullptr ? name : config->log_level, &level, &checked_before) ==
        MS_OK)
        ms_log_set_level(level);
    enum ms_log_format format;
    if (ms_log_parse_format(config->log_format, &format, &checked_before) == MS_OK)
        ms_log_set_format(format);
}
