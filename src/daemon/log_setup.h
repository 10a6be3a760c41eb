/* The daemon's log settings, from the config and the environment. */
#pragma once

#include "base/log.h"
#include "service/config/config.h"

/* Sets the format and the level, for which $LOG_LEVEL outranks the config. */
void ms_log_configure(const struct ms_config *config);

/* Refuses a $LOG_LEVEL that names no level. */
enum ms_status ms_log_check_environment(struct ms_error *err);
