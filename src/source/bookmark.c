#include "source/bookmark.h"

#include "base/bytes.h"

enum {
    RESUME_MIN_BYTES = 4096,
    EDGE_BYTES = 256,
};

/* A new file often gets the inode of the one before the last, so that alone proves nothing. Returns
 * 0 if it cannot tell. */
static uint64_t hash_edges(struct ms_open_file *file, uint64_t offset)
{
    char edges[2][EDGE_BYTES];
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        size_t len;
        struct ms_error ignored;
        if (offset < RESUME_MIN_BYTES ||
            ms_read_range(&file->fd, edges[i], EDGE_BYTES, i * (offset - EDGE_BYTES), &len,
                          &ignored) != MS_OK ||
            len < EDGE_BYTES)
            return 0;
    }
    return ms_hash(edges, sizeof edges, 0);
}

static bool has_at_most_grown(const struct stat *before, const struct stat *now)
{
    bool untouched = now->st_size == before->st_size &&
                     now->st_ctim.tv_sec == before->st_ctim.tv_sec &&
                     now->st_ctim.tv_nsec == before->st_ctim.tv_nsec;
    return now->st_ino == before->st_ino && (untouched || now->st_size > before->st_size);
}

uint64_t ms_bookmark_resume(const struct ms_bookmark *bookmark, struct ms_open_file *file)
{
    bool holds = bookmark->edges != 0 && has_at_most_grown(&bookmark->file, &file->info) &&
                 hash_edges(file, bookmark->offset) == bookmark->edges;
    return holds ? bookmark->offset : 0;
}

void ms_bookmark_set(struct ms_bookmark *bookmark, struct ms_open_file *file, uint64_t offset)
{
    *bookmark = (struct ms_bookmark){file->info, offset, hash_edges(file, offset)};
}
