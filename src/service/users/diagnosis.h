/* Whether this process could serve a user: for mailseekd --check-config -u USER. */
#pragma once

#include "service/config/config.h"

/* Appends lines that say where the user's mail and index are, and what cannot be read or written
 * there. It creates and changes nothing. MS_FAILED if there is such a fault. */
enum ms_status ms_diagnose_user(const struct ms_config *config, const char *user, GString *report,
                                struct ms_error *err);
