#include "handler/option.h"

#include <string.h>

#include "proto/line.h"

bool ms_option_text(const char *field, const char *name, const char **value)
{
    size_t len = strlen(name);
    if (field == nullptr || strncmp(field, name, len) != 0 || field[len] != '=')
        return false;
    *value = field + len + 1;
    return true;
}

bool ms_option_number(const char *field, const char *name, uint32_t *value)
{
    const char *text;
    return ms_option_text(field, name, &text) && ms_number_parse_u32(text, value);
}

bool ms_option_switch(const char *field, const char *name, bool *value)
{
    const char *text;
    if (!ms_option_text(field, name, &text) || (strcmp(text, "0") != 0 && strcmp(text, "1") != 0))
        return false;
    *value = *text == '1';
    return true;
}
