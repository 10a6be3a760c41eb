/* Reads a gzip file at any offset of its content. It keeps a bounded number of copies of the
 * decompressor's state, so that going back does not mean starting over as with gzseek(). */
#pragma once

#include "base/error.h"

struct ms_gzip_reader;

/* Borrows the descriptor. */
struct ms_gzip_reader *ms_gzip_reader_new(int fd);
void ms_gzip_reader_free(struct ms_gzip_reader **reader);

/* Reads `len` bytes, or fewer at the end. MS_INVALID: the file is damaged or cut short. */
enum ms_status ms_gzip_reader_read(struct ms_gzip_reader *reader, char *data, size_t len,
                                   uint64_t offset, size_t *len_r, struct ms_error *err);
