/* Finding the users from the directories that a template leads to. */
#include "service/users/users.h"
#include "support/test.h"

#include "base/scope.h"

/* Templates are relative to the scratch directory. `files` are created there. */
static struct ms_config *site(const char *driver, const char *mail, const char *index_root,
                              const char *files)
{
    struct ms_config *config = ms_config_new();
    g_free(config->state_dir);
    config->state_dir = g_strdup(test_path("state"));
    if (mail != nullptr)
        config->mail_location = g_strconcat(driver, ":", test_path("%s", mail), nullptr);
    if (index_root != nullptr)
        config->index_root = g_strdup(test_path("%s", index_root));
    g_auto(GStrv) paths = g_strsplit(files, " ", 0);
    for (char **path = paths; *path != nullptr; path++)
        test_write(test_path("%s", *path), "", 0);
    return config;
}

static const char *users_of(const struct ms_config *config, GPtrArray *faults)
{
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_users_list(config, &names, faults, &err));
    g_ptr_array_add(names, nullptr);
    return test_keep(g_strjoinv(" ", (char **)names->pdata));
}

static const struct {
    const char *driver, *mail, *index_root, *files, *users;
} sites[] = {
    {"maildir", "m/%d/%n/Maildir", nullptr,
     "m/b.org/u2/Maildir/f m/a.org/u1/Maildir/f m/a.org/no-mail/f m/README m/a.org/README "
     "m/.snapshot/u1/Maildir/f m/lost+found/u9/Maildir/f",
     "u1@a.org u2@b.org"},
    {"maildir", "m//%u/:LAYOUT=fs", nullptr, "m/u1@a.org/f m/büro/f m/README", "büro u1@a.org"},
    {"maildir", "100%%/é.%n@%d", nullptr, "100%/é.u1@a.org/f 100%/éxu2@a.org/f", "u1@a.org"},
    {"maildir", "m/%2.256Nu/%u", nullptr, "m/97/u1@d00001.test/f m/00/misplaced@a.org/f",
     "u1@d00001.test"},
    {"maildir", "m/%d/%u", nullptr, "m/a.org/u1@a.org/f m/a.org/u2@b.org/f", "u1@a.org"},
    {"mbox", "m/%u", nullptr, "m/u1 m/u1.lock m/u2", "u1 u2"},
    {"maildir", "m/%n", nullptr,
     "m/u1/f m/u2/f state/users/u1@a.org/mailseek/f state/users/gone@a.org/mailseek/f",
     "u1@a.org u2"},
    {"maildir", "m", nullptr, "m/f state/users/u1/mailseek/f", "u1"},
    {nullptr, nullptr, nullptr, "state/users/u1@a.org/mailseek/f state/users/other/f", "u1@a.org"},
    {nullptr, nullptr, "i/%d/%n", "i/a.org/u1/mailseek/f i/.no-domain/u2/mailseek/f",
     "u1@a.org u2"},
    {nullptr, nullptr, nullptr, "", ""},
};

START_TEST(finds_users)
{
    MS_AUTO(ms_config_free)
    struct ms_config *config =
        site(sites[_i].driver, sites[_i].mail, sites[_i].index_root, sites[_i].files);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    ck_assert_str_eq(users_of(config, faults), sites[_i].users);
    ck_assert_uint_eq(faults->len, 0);
}
END_TEST

static const struct {
    const char *mail;
    enum ms_status status;
    const char *text;
} refusals[] = {
    {"m/%2.256Nu/%n", MS_INVALID, "--users-from"},
    {"m", MS_INVALID, "--users-from"},
    {"unmounted/%u", MS_FAILED, "No such file"},
};

START_TEST(says_when_it_cannot_tell)
{
    MS_AUTO(ms_config_free)
    struct ms_config *config = site("maildir", refusals[_i].mail, nullptr, "m/97/u1/f");
    GPtrArray *names = nullptr;
    assert_fails(ms_users_list(config, &names, nullptr, &err), refusals[_i].status,
                 refusals[_i].text);
}
END_TEST

START_TEST(goes_on_past_a_directory_that_cannot_be_read)
{
    MS_AUTO(ms_config_free)
    struct ms_config *config = site("maildir", "m/%d/%n", nullptr, "m/a.org/u1/f");
    ck_assert_int_eq(symlink("b.org", test_path("m/b.org")), 0);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    ck_assert_str_eq(users_of(config, faults), "u1@a.org");
    ck_assert_uint_eq(faults->len, 1);
    ck_assert_ptr_nonnull(strstr(faults->pdata[0], "m/b.org"));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, finds_users, 0, G_N_ELEMENTS(sites));
    tcase_add_loop_test(tests, says_when_it_cannot_tell, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, goes_on_past_a_directory_that_cannot_be_read);
}
