/* The users that --users-from names. */
#pragma once

#include "base/error.h"

/* Reads one name a line from the file, or from standard input for "-". On MS_OK the caller owns the
 * array, which owns its strings and has each name once, in the file's order. */
enum ms_status user_list_read(const char *path, GPtrArray **names_r, struct ms_error *err);
