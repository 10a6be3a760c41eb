/* The "name=value" fields at the end of a request. Each function says whether the field, which may
 * be NULL, is that option with a fitting value, and only then sets the value. */
#pragma once

#include <stdint.h>

bool ms_option_text(const char *field, const char *name, const char **value);
bool ms_option_number(const char *field, const char *name, uint32_t *value);
/* 0 or 1. */
bool ms_option_switch(const char *field, const char *name, bool *value);
