#include "buildmail/settings.h"

#include <string.h>

static bool is_listed(char *const *patterns, const char *name, size_t len)
{
    for (; patterns != nullptr && *patterns != nullptr; patterns++) {
        bool is_prefix = g_str_has_suffix(*patterns, "*");
        size_t fixed = strlen(*patterns) - is_prefix;
        if ((is_prefix ? len >= fixed : len == fixed) &&
            g_ascii_strncasecmp(*patterns, name, fixed) == 0)
            return true;
    }
    return false;
}

bool ms_builder_settings_keep_header(const struct ms_builder_settings *settings, const char *name,
                                     size_t len)
{
    return !is_listed(settings->header_excludes, name, len) ||
           is_listed(settings->header_includes, name, len);
}
