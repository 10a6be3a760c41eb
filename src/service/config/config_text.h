/* The text forms of configuration values. */
#pragma once

#include <glib.h>

#include "base/error.h"

enum ms_status ms_config_parse_number(const char *text, uint32_t min, uint32_t max,
                                      uint32_t *number_r, struct ms_error *err);
enum ms_status ms_config_parse_bool(const char *text, bool *value_r, struct ms_error *err);
/* Bytes, or with K, M, G or T for powers of 1024. "unlimited" is 0. */
enum ms_status ms_config_parse_size(const char *text, uint64_t *bytes_r, struct ms_error *err);
/* With ms, s, m, h or d, or else in units of unit_ms. */
enum ms_status ms_config_parse_duration(const char *text, uint32_t unit_ms, uint64_t *ms_r,
                                        struct ms_error *err);
/* The items between commas, trimmed. The caller owns the list. */
char **ms_config_parse_list(const char *text);

/* The daemon and the CLI read one file from different working directories. */
enum ms_status ms_config_check_absolute(const char *path, struct ms_error *err);
