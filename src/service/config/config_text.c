#include "service/config/config_text.h"

struct unit {
    const char *spellings; /* each between spaces */
    uint64_t factor;
};

static const struct unit size_units[] = {
    {" b ", 1},
    {" k kb ki kib ", UINT64_C(1) << 10},
    {" m mb mi mib ", UINT64_C(1) << 20},
    {" g gb gi gib ", UINT64_C(1) << 30},
    {" t tb ti tib ", UINT64_C(1) << 40},
    {0},
};

static const struct unit time_units[] = {
    {" ms msec msecs ", 1},
    {" s sec secs second seconds ", 1000},
    {" m min mins minute minutes ", 60000},
    {" h hour hours ", 3600000},
    {" d day days ", 86400000},
    {0},
};

/* 0 if there is no such unit. */
static uint64_t factor_of(const char *name, const struct unit *units)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *spaced = g_strdup_printf(" %s ", g_strstrip(lower));
    for (; units->spellings != nullptr; units++) {
        if (strstr(units->spellings, spaced) != nullptr)
            return units->factor;
    }
    return 0;
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t bare_factor,
                           uint64_t *value_r)
{
    size_t length = strspn(text, "0123456789");
    g_autofree char *digits = g_strndup(text, length);
    uint64_t factor = text[length] == '\0' ? bare_factor : factor_of(text + length, units);
    guint64 count = 0;
    if (factor == 0 ||
        !g_ascii_string_to_unsigned(digits, 10, 0, INT64_MAX / factor, &count, nullptr))
        return false;
    *value_r = count * factor;
    return true;
}

enum ms_status ms_config_parse_number(const char *text, uint32_t min, uint32_t max,
                                      uint32_t *number_r, struct ms_error *err)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, min, max, &number, nullptr))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is not a whole number from %u to %u", text, min,
                       max);
    *number_r = (uint32_t)number;
    return MS_OK;
}

enum ms_status ms_config_parse_bool(const char *text, bool *value_r, struct ms_error *err)
{
    static const char *const yes[] = {"true", "yes", "on", "1", nullptr};
    static const char *const no[] = {"false", "no", "off", "0", nullptr};
    g_autofree char *word = g_ascii_strdown(text, -1);
    *value_r = g_strv_contains(yes, word);
    if (!*value_r && !g_strv_contains(no, word))
        return ms_fail(err, MS_INVALID, "\"%.64s\" is neither true nor false", text);
    return MS_OK;
}

enum ms_status ms_config_parse_size(const char *text, uint64_t *bytes_r, struct ms_error *err)
{
    if (g_ascii_strcasecmp(text, "unlimited") == 0)
        *bytes_r = 0;
    else if (!parse_quantity(text, size_units, 1, bytes_r))
        return ms_fail(err, MS_INVALID,
                       "\"%.64s\" is not a size; give whole bytes, or add K, M, G or T", text);
    return MS_OK;
}

enum ms_status ms_config_parse_duration(const char *text, uint32_t unit_ms, uint64_t *ms_r,
                                        struct ms_error *err)
{
    if (!parse_quantity(text, time_units, unit_ms, ms_r))
        return ms_fail(err, MS_INVALID,
                       "\"%.64s\" is not a time; give a whole number with ms, s, m, h or d", text);
    return MS_OK;
}

char **ms_config_parse_list(const char *text)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **item = items; *item != nullptr; item++) {
        if (*g_strstrip(*item) != '\0')
            g_strv_builder_add(list, *item);
    }
    return g_strv_builder_end(list);
}

enum ms_status ms_config_check_absolute(const char *path, struct ms_error *err)
{
    if (!g_path_is_absolute(path))
        return ms_fail(err, MS_INVALID, "\"%s\" is not an absolute path; start it with /", path);
    return MS_OK;
}
