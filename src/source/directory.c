/* readdir() fetches entries in small batches, and misses a file whose new name lands in a part
 * that it has passed. One getdents64() call holds the directory's lock, so we ask for everything
 * at once. Where that does not work, as on network file systems, we read again. */
#include "source/directory.h"

enum {
    MIN_BATCH_BYTES = 64 << 10,
    MAX_BATCH_BYTES = 256 << 20,
    /* Only the part that the kernel fills takes memory, so the guess can be generous. */
    BATCH_BYTES_PER_DIRECTORY_BYTE = 4,
    /* To be missed, a file would have to be renamed during each of them. */
    MAX_PASSES = 4,
};

static void visit_batch(const char *batch, size_t len, ms_directory_visitor *visit, void *context)
{
    for (size_t at = 0; at < len;) {
        const struct dirent64 *entry = (const void *)(batch + at);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name, entry->d_type);
        at += entry->d_reclen;
    }
}

/* Returns the number of batches, or -1. */
static int read_pass(int fd, size_t batch_size, ms_directory_visitor *visit, void *context)
{
    g_autofree char *batch = g_malloc(batch_size);
    if (lseek(fd, 0, SEEK_SET) < 0)
        return -1;
    for (int batches = 0;; batches++) {
        ssize_t len = TEMP_FAILURE_RETRY(getdents64(fd, batch, batch_size));
        if (len <= 0)
            return len == 0 ? batches : -1;
        visit_batch(batch, (size_t)len, visit, context);
    }
}

enum ms_status ms_directory_read(const struct ms_open_file *dir, const char *path,
                                 ms_directory_visitor *visit, void *context, struct ms_error *err)
{
    size_t batch_size =
        MIN_BATCH_BYTES + (size_t)dir->info.st_size * BATCH_BYTES_PER_DIRECTORY_BYTE;
    struct timespec changed = dir->info.st_ctim;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        int batches = read_pass(dir->fd, MIN(batch_size, MAX_BATCH_BYTES), visit, context);
        if (batches == 0 || batches == 1)
            break;
        struct stat after;
        if (batches < 0 || fstat(dir->fd, &after) < 0)
            return ms_fail_errno(err, "list %s", path);
        /* Timestamps are too coarse to clear the first pass of a busy directory. */
        bool quiet = after.st_ctim.tv_sec == changed.tv_sec &&
                     after.st_ctim.tv_nsec == changed.tv_nsec &&
                     (pass > 0 || time(nullptr) > changed.tv_sec + 1);
        if (quiet)
            break;
        changed = after.st_ctim;
        batch_size = MIN(batch_size * BATCH_BYTES_PER_DIRECTORY_BYTE, MAX_BATCH_BYTES);
    }
    return MS_OK;
}
