/* Reads a directory of the mail store without a stat() per entry. */
#pragma once

#include <dirent.h>

#include "source/root.h"

/* `type` is a DT_ constant, and may be DT_UNKNOWN. */
typedef void ms_directory_visitor(void *context, const char *name, unsigned char type);

/* Visits each entry but "." and "..". A file that is renamed meanwhile is not missed, but may be
 * visited more than once and under both names. `path` is for the error text. */
enum ms_status ms_directory_read(const struct ms_open_file *dir, const char *path,
                                 ms_directory_visitor *visit, void *context, struct ms_error *err);
