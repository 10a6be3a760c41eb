#include "text_file.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/scope.h"

enum {
    MAX_MEGABYTES = 256
};

const char *text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static enum ms_status read_all(const char *path, GString *text, struct ms_error *err)
{
    /* /dev/stdin cannot be opened if it is a socket or, as under sudo -u, another user's pipe. */
    MS_AUTO_FD int fd =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    char block[BUFSIZ];
    ssize_t len = -1;
    while (fd >= 0 && (len = read(fd, block, sizeof block)) > 0) {
        g_string_append_len(text, block, len);
        if (text->len > (size_t)MAX_MEGABYTES << 20)
            return ms_fail(err, MS_INVALID, "%s is larger than %d MB", text_file_name(path),
                           MAX_MEGABYTES);
    }
    return len == 0
               ? MS_OK
               : ms_fail(err, MS_INVALID, "read %s: %s", text_file_name(path), g_strerror(errno));
}

/* NULL if the bytes are no text. The caller frees it. */
static char *decode(const GString *bytes)
{
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", nullptr, nullptr,
                         nullptr);
    if (memchr(bytes->str, '\0', bytes->len) != nullptr)
        return nullptr;
    bool has_mark = g_str_has_prefix(bytes->str, BYTE_ORDER_MARK);
    return g_strdup(bytes->str + (has_mark ? strlen(BYTE_ORDER_MARK) : 0));
}

enum ms_status text_file_read(const char *path, char **text_r, struct ms_error *err)
{
    g_autoptr(GString) bytes = g_string_new(nullptr);
    MS_TRY(read_all(path, bytes, err));
    *text_r = decode(bytes);
    if (*text_r == nullptr)
        return ms_fail(err, MS_INVALID, "%s is not text in UTF-8 or UTF-16", text_file_name(path));
    return MS_OK;
}
