/* Tells by stat() alone that files have not changed. */
#pragma once

#include "source/root.h"

/* A zeroed stamp covers no files. */
struct ms_stamp {
    uint64_t hash;
    bool recent; /* a further change might get the same timestamp, and go unseen */
};

/* Adds a file or directory, or the fact that it is missing. Returns whether it is there. */
bool ms_stamp_add(struct ms_stamp *stamp, const struct ms_root *root, const char *path);

static inline struct ms_stamp ms_stamp_of(const struct ms_root *root, const char *path)
{
    struct ms_stamp stamp = {};
    ms_stamp_add(&stamp, root, path);
    return stamp;
}

/* Whether what was read after `before` was taken is still true `now`. */
static inline bool ms_stamp_holds(struct ms_stamp before, struct ms_stamp now)
{
    return !before.recent && before.hash == now.hash;
}
