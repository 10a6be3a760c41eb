#include "user_list.h"

#include "text_file.h"

static char *name_on(char *line)
{
    /* Lists that were joined have a mark where each began. */
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    /* A name may hold a #, so a comment starts a line or follows white space. */
    for (char *mark = line; (mark = strchr(mark, '#')) != nullptr; mark++) {
        if (mark == line || g_ascii_isspace(mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return g_strstrip(line);
}

enum ms_status user_list_read(const char *path, GPtrArray **names_r, struct ms_error *err)
{
    g_autofree char *text = nullptr;
    MS_TRY(text_file_read(path, &text, err));

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *rest = text; rest != nullptr;) {
        char *name = name_on(strsep(&rest, "\r\n"));
        if (*name != '\0' && g_hash_table_add(seen, name))
            g_ptr_array_add(names, g_strdup(name));
    }
    if (names->len == 0)
        return ms_fail(err, MS_INVALID, "%s names no user", text_file_name(path));
    *names_r = g_steal_pointer(&names);
    return MS_OK;
}
