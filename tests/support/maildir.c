#include "support/maildir.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/scope.h"

const char *test_maildir(const char *user)
{
    return test_path("mail/%s/Maildir", user);
}

const char *test_folder_guid(const char *folder)
{
    return test_keep(g_compute_checksum_for_string(G_CHECKSUM_MD5, folder, -1));
}

/* Returns the folder's directory. */
static const char *make_folder(const char *user, const char *folder)
{
    const char *dir = test_maildir(user);
    if (strcmp(folder, "INBOX") != 0)
        dir = test_keep(g_strdup_printf("%s/.%s", make_folder(user, "INBOX"), folder));
    if (g_file_test(dir, G_FILE_TEST_IS_DIR))
        return dir;

    static const char *const subdirs[] = {"cur", "new", "tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(subdirs); i++) {
        g_autofree char *subdir = g_build_filename(dir, subdirs[i], nullptr);
        ck_assert_int_eq(g_mkdir_with_parents(subdir, 0700), 0);
    }
    g_autofree char *uidlist = g_build_filename(dir, "dovecot-uidlist", nullptr);
    g_autofree char *header =
        g_strdup_printf("3 V%d N1 G%s\n", TEST_UIDVALIDITY, test_folder_guid(folder));
    test_write(uidlist, header, -1);
    return dir;
}

const char *test_deliver(const char *user, const char *folder, uint32_t uid, const char *message)
{
    const char *dir = make_folder(user, folder);
    g_autofree char *name = g_strdup_printf("1700000000.M%uP1.example", uid);
    g_autofree char *temp = g_strdup_printf("%s/tmp/%s", dir, name);
    const char *path = test_keep(g_strdup_printf("%s/cur/%s:2,", dir, name));
    test_write(temp, message, -1);
    ck_assert_int_eq(rename(temp, path), 0);

    g_autofree char *uidlist = g_build_filename(dir, "dovecot-uidlist", nullptr);
    MS_AUTO_FD int fd = open(uidlist, O_WRONLY | O_APPEND | O_CLOEXEC);
    ck_assert_int_gt(dprintf(fd, "%u :%s\n", uid, name), 0);
    return path;
}

const char *test_set_flags(const char *file, const char *letters)
{
    int len = (int)(strrchr(file, ',') - file);
    const char *path = test_keep(g_strdup_printf("%.*s,%s", len, file, letters));
    ck_assert_int_eq(rename(file, path), 0);
    return path;
}
