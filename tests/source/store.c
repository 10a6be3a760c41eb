#include "store.h"

#include <stdio.h>
#include <sys/wait.h>
#include <zlib.h>

struct ms_source *store_open(const char *driver, const char *options)
{
    g_autofree char *location = g_strconcat(driver, ":", test_path("mail"), options, nullptr);
    struct ms_source *source = nullptr;
    assert_ok(ms_source_open(location, test_path("state"), &source, &err));
    return source;
}

const char *store_path(const char *path)
{
    return *path == '\0' ? test_path("mail") : test_path("mail/%s", path);
}

static const char *with_parents(const char *path)
{
    g_autofree char *dir = g_path_get_dirname(store_path(path));
    ck_assert_int_eq(g_mkdir_with_parents(dir, 0700), 0);
    return store_path(path);
}

static void put(const char *path, const char *mode, const void *data, size_t len)
{
    FILE *file = fopen(with_parents(path), mode);
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(data, 1, len, file), len);
    ck_assert_int_eq(fclose(file), 0);
}

void store_write(const char *path, const char *text)
{
    put(path, "w", text, strlen(text));
}

void store_append(const char *path, const void *data, size_t len)
{
    put(path, "a", data, len);
}

void store_append_gzip(const char *path, const char *text)
{
    gzFile file = gzopen(with_parents(path), "ab1");
    ck_assert_int_eq(gzputs(file, text), (int)strlen(text));
    ck_assert_int_eq(gzclose(file), Z_OK);
}

void store_rename(const char *from, const char *to)
{
    ck_assert_int_eq(rename(store_path(from), with_parents(to)), 0);
}

void store_link(const char *path, const char *target)
{
    ck_assert_int_eq(symlink(target, with_parents(path)), 0);
}

struct ms_folder *store_find(struct ms_source *source, const char *name)
{
    struct ms_folder *folder = nullptr;
    assert_ok(ms_source_find_folder(source, name, &folder, &err));
    return folder;
}

uint64_t store_settled_stamp(struct ms_source *source, const char *name)
{
    uint64_t stamp;
    while ((stamp = ms_folder_stamp(store_find(source, name))) == 0)
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    return stamp;
}

void assert_folders(struct ms_source *source, const char *expected)
{
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_source_list_folders(source, &names, &err));
    g_ptr_array_add(names, nullptr);
    g_autofree char *joined = g_strjoinv("|", (char **)names->pdata);
    ck_assert_str_eq(joined, expected);
}

void assert_uids(struct ms_source *source, const char *name, const char *expected)
{
    const struct ms_listing *listing = nullptr;
    assert_ok(ms_folder_list(store_find(source, name), &listing, &err));
    g_autoptr(GString) text = g_string_new(nullptr);
    ms_uids_format(&listing->uids, text);
    ck_assert_str_eq(text->str, expected);
}

void assert_message(struct ms_folder *folder, uint32_t uid, const char *expected)
{
    struct ms_stored_message message = {};
    assert_ok(ms_folder_read(folder, uid, &message, &err));
    g_autofree char *text = g_strndup(message.data, message.len);
    ck_assert_msg(strcmp(text, expected) == 0, "UID %u is \"%.200s\", not \"%.200s\"", uid, text,
                  expected);
}

void assert_unreadable(struct ms_folder *folder, uint32_t uid, enum ms_status status,
                       const char *part)
{
    struct ms_stored_message message;
    assert_fails(ms_folder_read(folder, uid, &message, &err), status, part);
}

void assert_no_folder(struct ms_source *source, const char *name)
{
    struct ms_folder *folder;
    assert_fails(ms_source_find_folder(source, name, &folder, &err), MS_NOT_FOUND, "no such");
}

void assert_child_succeeds(pid_t child)
{
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
