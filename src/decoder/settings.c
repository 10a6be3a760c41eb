/* The table of drivers. */
#include "decoder/driver.h"

static const struct ms_decoder_driver *const drivers[] = {
    &ms_builtin_driver,
    &ms_script_driver,
    &ms_tika_driver,
};

const char *ms_decoder_name(size_t index)
{
    return index < G_N_ELEMENTS(drivers) ? drivers[index]->name : nullptr;
}

const struct ms_decoder_driver *ms_decoder_driver_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_ascii_strcasecmp(drivers[i]->name, name) == 0)
            return drivers[i];
    }
    return nullptr;
}

bool ms_decoder_is_configured(const struct ms_decoder_settings *settings)
{
    return ms_decoder_driver_find(settings->driver) != nullptr;
}

enum ms_status ms_decoder_settings_check(const struct ms_decoder_settings *settings,
                                         struct ms_error *err)
{
    const struct ms_decoder_driver *driver = ms_decoder_driver_find(settings->driver);
    if (driver != nullptr)
        return driver->check(settings, err);
    if (g_ascii_strcasecmp(settings->driver, "none") == 0)
        return MS_OK;
    g_autoptr(GString) names = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        g_string_append_printf(names, "%s, ", drivers[i]->name);
    return ms_fail(err, MS_INVALID, "unknown decoder \"%.64s\"; use %sor none", settings->driver,
                   names->str);
}
