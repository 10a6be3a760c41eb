/* A directory's entries are lines of "KIND\tNAME\tVALUE". The kind is d, f or l, and the value is
 * the inode's key, or a link's target. */
#include "reliability/platter.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/scope.h"

/* With the time of birth, as inode numbers are used again. NULL if the file is gone. */
static char *key_of(const char *path)
{
    struct statx info;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &info) < 0)
        return nullptr;
    return g_strdup_printf("%llu-%lld.%u", info.stx_ino, info.stx_btime.tv_sec,
                           info.stx_btime.tv_nsec);
}

static char *list_entries(const char *path)
{
    GString *lines = g_string_new(nullptr);
    g_autoptr(GDir) dir = g_dir_open(path, 0, nullptr);
    for (const char *name; dir != nullptr && (name = g_dir_read_name(dir)) != nullptr;) {
        g_autofree char *child = g_build_filename(path, name, nullptr);
        g_autofree char *target = g_file_read_link(child, nullptr);
        g_autofree char *key = key_of(child);
        char kind = g_file_test(child, G_FILE_TEST_IS_DIR) ? 'd' : 'f';
        if (target != nullptr)
            g_string_append_printf(lines, "l\t%s\t%s\n", name, target);
        else if (key != nullptr)
            g_string_append_printf(lines, "%c\t%s\t%s\n", kind, name, key);
    }
    return g_string_free(lines, FALSE);
}

static bool write_file(const char *path, const char *data, size_t len)
{
    return g_file_set_contents_full(path, data, (gssize)len, G_FILE_SET_CONTENTS_NONE, 0600,
                                    nullptr);
}

bool platter_note_sync(const char *platter, const char *path)
{
    /* Or an older listing could replace a newer one. */
    MS_AUTO_FD int lock = open(platter, O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX) < 0)
        return false;
    g_autofree char *key = key_of(path);
    g_autofree char *data = nullptr;
    size_t len = 0;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        len = strlen(data = list_entries(path));
    else
        g_file_get_contents(path, &data, &len, nullptr);
    if (key == nullptr || data == nullptr)
        return true;
    g_autofree char *draft = g_build_filename(platter, "draft", nullptr);
    g_autofree char *image = g_build_filename(platter, key, nullptr);
    unlink(draft);
    return write_file(draft, data, len) && rename(draft, image) == 0;
}

bool platter_note_write(const char *platter, const char *path, const void *data, size_t len,
                        off_t offset)
{
    g_autofree char *key = key_of(path);
    if (key == nullptr)
        return true;
    g_autofree char *image = g_build_filename(platter, key, nullptr);
    MS_AUTO_FD int fd = open(image, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return pwrite(fd, data, len, offset) == (ssize_t)len;
}

/* What was never synced is empty. */
static char *read_image(const char *platter, const char *key, size_t *len_r)
{
    g_autofree char *image = g_build_filename(platter, key, nullptr);
    char *data;
    *len_r = 0;
    return g_file_get_contents(image, &data, len_r, nullptr) ? data : g_strdup("");
}

static bool restore_directory(const char *platter, const char *key, const char *path);

static bool restore_entry(const char *platter, char kind, const char *value, const char *path)
{
    if (kind == 'l')
        return symlink(value, path) == 0;
    if (kind == 'd')
        return mkdir(path, 0700) == 0 && restore_directory(platter, value, path);
    size_t len;
    g_autofree char *data = read_image(platter, value, &len);
    return write_file(path, data, len) && platter_note_sync(platter, path);
}

static bool restore_directory(const char *platter, const char *key, const char *path)
{
    size_t len;
    g_autofree char *listing = read_image(platter, key, &len);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line != nullptr && **line != '\0'; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", 3);
        g_autofree char *child = g_build_filename(path, fields[1], nullptr);
        if (!restore_entry(platter, fields[0][0], fields[2], child))
            return false;
    }
    return platter_note_sync(platter, path);
}

bool platter_restore(const char *platter, const char *root)
{
    /* The old tree is kept, so that none of its inode numbers is used again. */
    g_autofree char *key = key_of(root);
    g_autofree char *old = g_strdup_printf("%s/tree-%s", platter, key);
    return rename(root, old) == 0 && mkdir(root, 0700) == 0 &&
           restore_directory(platter, key, root);
}
