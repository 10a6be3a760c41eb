/* What stays private, on both engines: another user's data, the mail store, and the text of mail
 * and queries. */
#include <ftw.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/scope.h"
#include "e2e/cli_fixture.h"
#include "e2e/telemetry_fixture.h"

#define OTHER "user2@example.org"
#define SECRET "quince"

static const char *const users[] = {
    "../mail/" OTHER, USER "/../" OTHER, OTHER "/",   "./" OTHER, "..", "%u",
    "user2@%d",       OTHER "\\0",       OTHER "\\t", OTHER ":",  "*",
};

static const char *const folders[] = {
    "../../" OTHER "/Maildir",
    "./../../" OTHER "/Maildir/.Private",
    "Private",
    "Link",
    "%u",
    "*",
    "Private\\0",
};

/* Between them they fit each verb that takes a folder. */
static const char *const arguments[] = {
    "",
    "\t1",
    "\t0",
    "\t1\t0",
    "\t1\tfruit",
    "\tfruit\t../name",
    "\tfruit\treply=hits\tsnippets=1",
    "\tfruit OR in:../../" OTHER "\treply=hits",
    "\t../../" OTHER,
    "\t1\t1\t",
    "\tadd\t1\t../flag",
    "\tadd\tmine\tfruit",
    "\tdelete\t" SECRET "\t",
};

/* LMDB's readers write to its lock file, so even opening an index shows. */
static void add_to_digest(GString *digest, const char *path)
{
    g_autoptr(GPtrArray) names = nullptr;
    g_autofree char *content = nullptr;
    size_t len;
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        assert_ok(ms_list_dir(path, &names, &err));
        for (guint i = 0; i < names->len; i++)
            add_to_digest(digest, test_keep(g_build_filename(path, names->pdata[i], nullptr)));
    } else if (g_file_get_contents(path, &content, &len, nullptr)) {
        g_string_append_printf(digest, "%s=%x ", strrchr(path, '/') + 1,
                               (unsigned)ms_hash(content, len, 0));
    }
}

static const char *others_files(void)
{
    GString *digest = g_string_new(nullptr);
    ck_assert(g_file_test(test_path("index/" OTHER), G_FILE_TEST_IS_DIR));
    add_to_digest(digest, test_path("index/" OTHER));
    add_to_digest(digest, test_maildir(OTHER));
    return test_keep(g_string_free(digest, FALSE));
}

static void set_up_users(const char *engine)
{
    const char *file = test_deliver(OTHER, "Private", 1, "Subject: fruit " SECRET "\n\n" SECRET);
    const char *own = deliver("INBOX", 1, "link", "");
    deliver("INBOX", 2, "fruit", "apple");
    ck_assert(unlink(own) == 0 && symlink(file, own) == 0);
    ck_assert_int_eq(symlink(test_keep(g_strconcat(test_maildir(OTHER), "/.Private", nullptr)),
                             test_keep(g_strconcat(test_maildir(USER), "/.Link", nullptr))),
                     0);
    server = test_daemon_start(test_keep(g_strdup_printf("  fts_engine: %s\n  fts_index_root: %s\n",
                                                         engine, test_path("index/%%u"))));
    test_daemon_index(&server, OTHER, "Private", 1);
    assert_has(test_daemon_ask(&server, "LABEL\t" OTHER "\t\t\t0\tadd\t" SECRET "\tfruit"),
               "changed=1");
    ck_assert_str_eq(test_daemon_ask(&server, "SAVE\t" OTHER "\t\t\t0\t" SECRET "\tfruit"), "OK");
    /* Without its queue, the next daemon has no reason of its own to touch that user. */
    test_daemon_stop(&server);
    assert_ok(ms_remove_tree(test_path("state/queue"), &err));
    test_daemon_run(&server);
}

static void ask(const char *verb, const char *fields, const char *more)
{
    MS_AUTO_FD int fd = test_daemon_connect(&server);
    /* The empty line is the message of a PUSH. */
    test_send(fd, "%s\t%s%s\n\n", verb, fields, more);
    const char *reply = test_receive(fd);
    ck_assert_msg(reply != nullptr &&
                      (strstr(reply, SECRET) == nullptr || strstr(more, SECRET) != nullptr),
                  "%s %s%s: %s", verb, fields, more, reply);
}

static void ask_about(const char *verb, const char *user, const char *folder, const char *guid)
{
    const char *fields = test_keep(g_strdup_printf("%s\t%s\t%s\t0", user, folder, guid));
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        ask(verb, fields, arguments[i]);
    ask(verb, fields, "\t9\t1");
}

/* The verbs are those that the daemon lists, so a new one is tried too. */
START_TEST(no_name_reaches_another_user)
{
    set_up_users(test_engines[_i]);
    const char *before = others_files();
    const char *list = strstr(test_daemon_ask(&server, "CAPABILITY"), "verbs=") + strlen("verbs=");
    g_auto(GStrv) verbs = g_strsplit(test_keep(g_strndup(list, strcspn(list, "\t"))), ",", -1);
    ck_assert(g_strv_contains((const char *const *)verbs, "DELETEUSER"));
    for (char **verb = verbs; *verb != nullptr; verb++) {
        for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
            ask(*verb, users[i], "");
            ask_about(*verb, users[i], "Private", "");
        }
        for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
            ask_about(*verb, USER, folders[i], "");
        ask_about(*verb, USER, "", test_folder_guid("Private"));
        ask_about(*verb, USER, "INBOX", "");
        ask(*verb, USER, "");
    }
    ck_assert_str_eq(others_files(), before);
    assert_has(test_daemon_ask(&server, "SHOW\t" OTHER "\tPrivate\t\t0\t1"), SECRET);
    finish();
}
END_TEST

static GString *listing;

/* Any write, rename or change of mode moves the ctime of a file or of its directory. */
static int add_to_listing(const char *path, const struct stat *info, [[maybe_unused]] int type)
{
    g_string_append_printf(listing, "%s %jd.%09ld\n", path, (intmax_t)info->st_ctim.tv_sec,
                           info->st_ctim.tv_nsec);
    return 0;
}

static const char *mail_files(void)
{
    listing = g_string_new(nullptr);
    ck_assert_int_eq(ftw(test_path("mail"), add_to_listing, 8), 0);
    return test_keep(g_string_free(listing, FALSE));
}

static int assert_private(const char *path, const struct stat *info, [[maybe_unused]] int type)
{
    ck_assert_msg((info->st_mode & 077) == 0, "%s has mode %o", path, info->st_mode);
    return 0;
}

static void use_every_verb(void)
{
    static const char *const commands[] = {
        "index",
        "search '\"ripe " SECRET "\"'",
        "why 1 " SECRET,
        "show 1",
        "label --add " SECRET " " SECRET,
        "save " SECRET " " SECRET,
        "search saved:" SECRET,
        "watch --once " SECRET,
        "export",
        "status --skipped",
        "rescan --rebuild",
        "check",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        output_of(commands[i]);
    assert_refused("search saved:" SECRET "s", 1, "no such saved search");
    assert_has(test_daemon_ask(&server, "SEARCH\t" USER "\tINBOX\t\t0\t(" SECRET), "NO\t");
    ck_assert_str_eq(test_daemon_ask(&server, "EXPUNGE\t" USER "\tINBOX\t\t0\t1"), "OK");
    output_of("optimize");
    /* OPTIMIZE has removed the kept answer. */
    output_of("search saved:" SECRET);
}

START_TEST(work_changes_no_mail_and_gives_no_text_away)
{
    deliver("INBOX", 1, SECRET, "A ripe " SECRET ".");
    test_deliver(USER, "INBOX", 2, "BZh is packed, and says " SECRET);
    test_deliver(USER, "INBOX", 3, "Subject: " SECRET "\nno header, " SECRET "\nTo: a@b\n\nx\n");
    test_write(test_path("mail/" USER "/Maildir/.Unlisted/new/1"), "Subject: " SECRET "\n", -1);
    const char *before = mail_files();
    umask(0);
    use_daemon(test_keep(g_strdup_printf(
        "  fts_engine: %s\n  fts_log_level: debug\n" TEST_TELEMETRY, test_engines[_i])));
    use_every_verb();

    ck_assert_double_gt(test_metric(&server, "fts_index_skipped_total{reason=\"unreadable\"}"), 0);
    ck_assert_ptr_null(strstr(test_telemetry_get(&server, "/metrics").body, SECRET));
    finish();
    ck_assert(test_daemon_has_logged(&server, "message skipped"));
    ck_assert(!test_daemon_has_logged(&server, SECRET));
    ck_assert_str_eq(mail_files(), before);
    ck_assert_int_eq(ftw(test_path("state"), assert_private, 8), 0);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, no_name_reaches_another_user, 0, TEST_ENGINE_COUNT);
    tcase_add_loop_test(tests, work_changes_no_mail_and_gives_no_text_away, 0, TEST_ENGINE_COUNT);
}
