/* User names and templates: no name leads to another user's files. */
#include "service/users/user_paths.h"
#include "support/test.h"

#include "base/scope.h"

static struct ms_config *config_with(const char *mail_location, const char *index_root)
{
    struct ms_config *config = ms_config_new();
    config->mail_location = g_strdup(mail_location);
    config->index_root = g_strdup(index_root);
    return config;
}

static const struct {
    const char *template;
    const char *user;
    const char *expected;
} expansions[] = {
    {"/m/%d/%n", "user1@example.org", "/m/example.org/user1"},
    {"/m/%u/%%u/100%%", "user1@example.org", "/m/user1@example.org/%u/100%"},
    {"/m/%n", "user1", "/m/user1"},
    {"/m/%d/%n", "%d%%@%n", "/m/%n/%d%%"},
    {"/m/%u", "büro+tag..x@例え.jp", "/m/büro+tag..x@例え.jp"},
    /* The name's MD5 starts with 7c70a897. */
    {"/m/%2.256Nu/%u", "u1@d00001.test", "/m/97/u1@d00001.test"},
    {"/m/%6.65536Nu/%n", "u1@d00001.test", "/m/00a897/u1"},
};

START_TEST(expands_templates)
{
    MS_AUTO(ms_config_free)
    struct ms_config *config = config_with(expansions[_i].template, expansions[_i].template);
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_ok(ms_user_paths_resolve(config, expansions[_i].user, &paths, &err));
    ck_assert_str_eq(paths.mail_location, expansions[_i].expected);
    g_autofree char *index_dir = g_strconcat(expansions[_i].expected, "/mailseek", nullptr);
    ck_assert_str_eq(paths.index_dir, index_dir);
}
END_TEST

START_TEST(puts_indexes_under_the_state_directory)
{
    MS_AUTO(ms_config_free) struct ms_config *config = config_with(nullptr, nullptr);
    assert_ok(ms_config_override(config, "fts_state_dir", "/100%d", &err));
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_ok(ms_user_paths_resolve(config, "user1@example.org", &paths, &err));
    ck_assert_ptr_null(paths.mail_location);
    ck_assert_str_eq(paths.index_dir, "/100%d/users/user1@example.org/mailseek");
}
END_TEST

static const char *const bad_names[] = {
    "",   ".",  "..", "../b@d", "a@..",  "a@.", ".Sent@d", "a/b@d",       "a@d/b", "/",
    "a@", "@d", "@",  "a@b@c",  "a\n@d", "a\t", "a\x7f",   "a\xc2\x9b@d", "a\xff", "a:UTF-8",
};

START_TEST(refuses_names)
{
    MS_AUTO(ms_config_free) struct ms_config *config = config_with("/m/%u", nullptr);
    struct ms_user_paths paths;
    assert_fails(ms_user_paths_resolve(config, bad_names[_i], &paths, &err), MS_INVALID,
                 "invalid user name");
}
END_TEST

START_TEST(limits_the_length_of_a_name)
{
    MS_AUTO(ms_config_free) struct ms_config *config = config_with("/m/%u", nullptr);
    g_autofree char *name = g_strnfill(256, 'a');
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_fails(ms_user_paths_resolve(config, name, &paths, &err), MS_INVALID, "than 255 bytes");
    assert_ok(ms_user_paths_resolve(config, name + 1, &paths, &err));
}
END_TEST

START_TEST(a_name_without_a_domain_is_no_parent_of_others)
{
    MS_AUTO(ms_config_free) struct ms_config *by_domain = config_with("/m/%d/%n", nullptr);
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_fails(ms_user_paths_resolve(by_domain, "example.org", &paths, &err), MS_INVALID,
                 "name@domain");

    MS_AUTO(ms_config_free) struct ms_config *by_name = config_with("/m/%u", "/i/%d/%n");
    assert_ok(ms_user_paths_resolve(by_name, "example.org", &paths, &err));
    ck_assert_str_eq(paths.index_dir, "/i/.no-domain/example.org/mailseek");
}
END_TEST

static const struct {
    const char *mail_location;
    const char *index_root;
    const char *fault; /* NULL if it is accepted */
} index_roots[] = {
    {"/m/%d/%n", "/i/%u", nullptr},
    {"/m/%u", "/i/%n@%d", nullptr},
    {"/m/%u", "/i/%2.256Nu/%d/%n", nullptr},
    {"/m/%n", "/i/%n", nullptr},
    {"/m/%d/%n", "/i", "names no user"},
    {"/m/%d/%n", "/i/%%u", "names no user"},
    {"/m/%d/%n", "/i/%d", "names no user"},
    {"/m/%d/%n", "/i/%2.256Nu", "names no user"},
    {"/m/%d/%n", "/i/%n", "different domains"},
    {"/m/%d/%n", "/i/%2.256Nd/%n", "different domains"},
    {"/m/%2.256Nu/%n", "/i/%n", "different domains"},
    {nullptr, "/i/%n", "different domains"},
    {"/m/%u", "/i/%n.%d", "between the variables"},
    {"/m/%u", "/i/%u/../all", "without \"..\""},
    {"/m/%u", "%h/fts", "unknown variable in \"%h\""},
    {"/m/%u", "/i/%u/%2.0Nu", "unknown variable"},
    {"/m/%u", "/i/%u/%", "unknown variable"},
};

START_TEST(checks_index_roots)
{
    MS_AUTO(ms_config_free)
    struct ms_config *config =
        config_with(index_roots[_i].mail_location, index_roots[_i].index_root);
    if (index_roots[_i].fault == nullptr)
        assert_ok(ms_user_paths_check_index_root(config, &err));
    else
        assert_fails(ms_user_paths_check_index_root(config, &err), MS_INVALID,
                     index_roots[_i].fault);
}
END_TEST

/* Every name of up to five characters from an awkward alphabet. */
START_TEST(no_two_names_share_or_nest_their_paths)
{
    static const char alphabet[] = "a.@/%d";
    const unsigned base = sizeof alphabet - 1;
    MS_AUTO(ms_config_free) struct ms_config *config = config_with(nullptr, "/i/%d/%n");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (unsigned number = 1; number <= 9330; number++) {
        g_autoptr(GString) name = g_string_new(nullptr);
        for (unsigned rest = number; rest > 0; rest = (rest - 1) / base)
            g_string_append_c(name, alphabet[(rest - 1) % base]);
        MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
        struct ms_error err;
        if (ms_user_paths_resolve(config, name->str, &paths, &err) != MS_OK)
            continue;
        char *plain = g_canonicalize_filename(paths.index_dir, nullptr);
        g_auto(GStrv) levels = g_strsplit(plain, "/", -1);
        ck_assert_msg(g_strv_length(levels) == 5, "%s gives %s", name->str, plain);
        ck_assert_msg(g_hash_table_add(seen, plain), "%s shares %s", name->str, plain);
    }
    ck_assert_uint_gt(g_hash_table_size(seen), 1000);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, expands_templates, 0, G_N_ELEMENTS(expansions));
    tcase_add_test(tests, puts_indexes_under_the_state_directory);
    tcase_add_loop_test(tests, refuses_names, 0, G_N_ELEMENTS(bad_names));
    tcase_add_test(tests, limits_the_length_of_a_name);
    tcase_add_test(tests, a_name_without_a_domain_is_no_parent_of_others);
    tcase_add_loop_test(tests, checks_index_roots, 0, G_N_ELEMENTS(index_roots));
    tcase_add_test(tests, no_two_names_share_or_nest_their_paths);
}
