/* How far a file was read that a mail server appends to, and at times replaces. */
#pragma once

#include "source/root.h"

/* A zeroed bookmark is at the start of any file. */
struct ms_bookmark {
    struct stat file;
    uint64_t offset;
    uint64_t edges; /* a hash of the first bytes, and of the last before the offset */
};

/* Where to go on: at the bookmark if the file has at most grown, or else at 0. A small file is
 * always read whole, which leaves nothing to guess. */
uint64_t ms_bookmark_resume(const struct ms_bookmark *bookmark, struct ms_open_file *file);
void ms_bookmark_set(struct ms_bookmark *bookmark, struct ms_open_file *file, uint64_t offset);
