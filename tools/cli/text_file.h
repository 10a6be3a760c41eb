/* A file of text that the command line names. The path "-" is standard input. */
#pragma once

#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Drops a byte order mark, and turns UTF-16 that has one into UTF-8. Other bytes pass unchecked,
 * except NUL. On MS_OK the caller frees *text_r. */
enum ms_status text_file_read(const char *path, char **text_r, struct ms_error *err);

/* What an error calls it. */
const char *text_file_name(const char *path);
