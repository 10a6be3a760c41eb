#include "user_list.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/scope.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAX_MEGABYTES = 256
};

static enum ms_status read_all(const char *path, GString *text, struct ms_error *err)
{
    MS_AUTO_FD int fd =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    char block[BUFSIZ];
    ssize_t len = -1;
    while (fd >= 0 && (len = read(fd, block, sizeof block)) > 0) {
        g_string_append_len(text, block, len);
        if (text->len > (size_t)MAX_MEGABYTES << 20)
            return ms_fail(err, MS_INVALID, "%s is larger than %d MB", path, MAX_MEGABYTES);
    }
    return len == 0 ? MS_OK : ms_fail(err, MS_INVALID, "read %s: %s", path, g_strerror(errno));
}

/* NULL unless the bytes are text in UTF-8, or in UTF-16 with its mark. The caller frees it. */
static char *decode(const GString *bytes)
{
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    return memchr(bytes->str, '\0', bytes->len) == NULL ? g_strdup(bytes->str) : NULL;
}

static char *name_on(char *line)
{
    /* Not only on the first line: lists get joined. */
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    /* A name may hold a #, so a comment starts a line or follows white space. */
    for (char *mark = line; (mark = strchr(mark, '#')) != NULL; mark++) {
        if (mark == line || g_ascii_isspace(mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return g_strstrip(line);
}

enum ms_status user_list_read(const char *path, GPtrArray **names_r, struct ms_error *err)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    MS_TRY(read_all(path, bytes, err));
    g_autofree char *text = decode(bytes);
    if (text == NULL)
        return ms_fail(err, MS_INVALID, "%s is not text; write one user a line", path);

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *rest = text; rest != NULL;) {
        char *name = name_on(strsep(&rest, "\r\n"));
        if (*name != '\0' && g_hash_table_add(seen, name))
            g_ptr_array_add(names, g_strdup(name));
    }
    if (names->len == 0)
        return ms_fail(err, MS_INVALID, "%s names no user",
                       strcmp(path, "-") == 0 ? "standard input" : path);
    *names_r = g_steal_pointer(&names);
    return MS_OK;
}
