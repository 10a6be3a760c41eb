/* The bytes of an mbox file at any offset, whether it is plain or gzip-compressed. It is read and
 * never mapped, because a mail program may truncate it at any time. */
#pragma once

#include "source/root.h"

struct ms_mbox_file;

/* Fails as ms_root_open() does, and with MS_INVALID for a packing other than gzip. */
enum ms_status ms_mbox_file_open(const struct ms_root *root, const char *path,
                                 struct ms_mbox_file **file_r, struct ms_error *err);
void ms_mbox_file_close(struct ms_mbox_file **file);

/* As of the time it was opened. */
const struct stat *ms_mbox_file_info(const struct ms_mbox_file *file);
bool ms_mbox_file_is_packed(const struct ms_mbox_file *file);

/* An ms_lines_reader over a struct ms_mbox_file. MS_INVALID: compressed data is damaged. */
enum ms_status ms_mbox_file_read(void *file, char *data, size_t len, uint64_t offset, size_t *len_r,
                                 struct ms_error *err);
