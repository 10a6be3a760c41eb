#include "source/mbox_file.h"

#include "source/gzip_reader.h"
#include "source/unpack.h"

enum {
    MAGIC_MAX_BYTES = 16
};

struct ms_mbox_file {
    struct ms_open_file stored;
    struct ms_gzip_reader *gzip; /* NULL for a plain file */
};

static enum ms_status choose_reader(struct ms_mbox_file *file, struct ms_error *err)
{
    char magic[MAGIC_MAX_BYTES];
    size_t len;
    MS_TRY(ms_mbox_file_read(file, magic, sizeof magic, 0, &len, err));
    const char *packing = ms_packing_name(magic, len);
    if (packing == nullptr)
        return MS_OK;
    if (strcmp(packing, "gzip") != 0)
        return ms_fail(err, MS_INVALID, "it is packed with %s: unpack it, or use gzip", packing);
    file->gzip = ms_gzip_reader_new(file->stored.fd);
    return MS_OK;
}

enum ms_status ms_mbox_file_open(const struct ms_root *root, const char *path,
                                 struct ms_mbox_file **file_r, struct ms_error *err)
{
    MS_AUTO(ms_mbox_file_close) struct ms_mbox_file *file = g_new0(struct ms_mbox_file, 1);
    file->stored = MS_OPEN_FILE_INIT;
    MS_TRY(ms_root_open(root, path, S_IFREG, &file->stored, err));
    if (choose_reader(file, err) != MS_OK) {
        g_autofree char *shown = ms_path_join(root->path, path);
        return ms_error_prefix(err, "read %s", shown);
    }
    *file_r = g_steal_pointer(&file);
    return MS_OK;
}

void ms_mbox_file_close(struct ms_mbox_file **file)
{
    if (*file == nullptr)
        return;
    ms_gzip_reader_free(&(*file)->gzip);
    ms_open_file_close(&(*file)->stored);
    g_clear_pointer(file, g_free);
}

const struct stat *ms_mbox_file_info(const struct ms_mbox_file *file)
{
    return &file->stored.info;
}

bool ms_mbox_file_is_packed(const struct ms_mbox_file *file)
{
    return file->gzip != nullptr;
}

enum ms_status ms_mbox_file_read(void *file, char *data, size_t len, uint64_t offset, size_t *len_r,
                                 struct ms_error *err)
{
    struct ms_mbox_file *mbox = file;
    if (mbox->gzip != nullptr)
        return ms_gzip_reader_read(mbox->gzip, data, len, offset, len_r, err);
    return ms_read_range(&mbox->stored.fd, data, len, offset, len_r, err);
}
