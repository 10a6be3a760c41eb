/* An IMAP account that --mail names. */
#pragma once

#include "base/error.h"

/* The URL as a mail location, with the user's "%40" and the like decoded. The caller frees it. */
enum ms_status remote_locate(const char *url, char **location_r, struct ms_error *err);

/* From the file, or if that is NULL, from the terminal. The caller ends it with
 * ms_password_free(). */
enum ms_status remote_password(const char *file, const char *location, char **password_r,
                               struct ms_error *err);
