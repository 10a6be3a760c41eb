/* The mailseek program, embedded and through a daemon. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/scope.h"
#include "e2e/cli_fixture.h"

START_TEST(searches_mail_that_was_never_indexed)
{
    deliver_three();
    use(_i);
    ck_assert_str_eq(hits("due"), "Archive:3 INBOX:2 INBOX:1");
    ck_assert_str_eq(hits("'\"due date\"'"), "INBOX:1");
    ck_assert_str_eq(hits("due --folder Archive"), "Archive:3");
    ck_assert_str_eq(hits("-- due body:date -subject:draft"), "INBOX:1");
    ck_assert_str_eq(hits("migrated"), "INBOX:2");
    ck_assert_str_eq(hits("migrated --strict"), "");
    ck_assert_str_eq(hits("due --limit 1 --offset 1"), "INBOX:2");
    ck_assert_str_eq(output_of("search --count due"), "3\n");
    ck_assert_str_eq(output_of("search absent"), "");
    finish();
}
END_TEST

START_TEST(keeps_the_index)
{
    deliver_three();
    const char *file = deliver("INBOX", 4, "Late", "Overdue.");
    use(_i);
    assert_has(output_of("status"), "0 messages indexed, 4 pending.");
    assert_has(output_of("index --folder Archive"), "Indexed 1 message in");
    assert_has(output_of("index"), "Indexed 3 messages in");
    assert_has(output_of("index"), "up to date, with 4 messages");
    assert_has(output_of("status --format json --folder INBOX"),
               "\"indexed\":3,\"pending\":0,\"checkpoint\":4");
    ck_assert_int_eq(unlink(file), 0);
    assert_has(output_of("rescan"), "with 3 messages");
    assert_has(output_of("optimize"), "Optimized");
    assert_has(output_of("check"), "no damage");
    ck_assert_str_eq(hits("due"), "Archive:3 INBOX:2 INBOX:1");
    finish();
}
END_TEST

START_TEST(names_the_nearest_folder)
{
    deliver_three();
    use(_i);
    assert_refused("search due --folder Archiv", 1, "did you mean \"Archive\"?");
    assert_refused("index --folder archive", 1, "did you mean \"Archive\"?");
    assert_refused("status --folder Travel", 1, "no folder \"Travel\"; \"mailseek status\"");
    finish();
}
END_TEST

START_TEST(text_is_a_page_and_json_is_everything)
{
    for (uint32_t uid = 1; uid <= 25; uid++)
        deliver("INBOX", uid, "Invoice", "It is due.");
    use(EMBEDDED);
    assert_has(run("search due").err, "Hits 1 to 20 of 25.");
    ck_assert(g_str_has_suffix(hits("due"), " INBOX:2 INBOX:1"));
    ck_assert_ptr_null(strstr(output_of("search --format json due"), "snippet"));
    assert_has(output_of("search --format json --snippets due"), "snippet");
    const char *first = output_of("search --format json --sort date --limit 1 due");
    assert_has(first,
               "\"places\":[{\"folder\":\"INBOX\",\"uid\":25}],"
               "\"date\":\"2025-04-01T12:25:00Z\",\"from\":\"Billing <billing@example.org>\","
               "\"subject\":\"Invoice\"");
    assert_has(first, "\"snippet\":\"It is due.\",\"highlights\":[[6,9]]}\n");
}
END_TEST

START_TEST(fits_and_colours_a_terminal)
{
    deliver("INBOX", 1, "A subject that is far too long for its column", "It is due.");
    /* The name is "東京" in modified UTF-7. */
    deliver("&Z3FOrA-", 2, "請求書", "One two three four five six seven eight nine ten eleven due");
    use(EMBEDDED);
    g_setenv("TZ", "UTC", TRUE);
    g_setenv("TERM", "xterm", TRUE);
    g_setenv("NO_COLOR", "1", TRUE);
    ck_assert_str_eq(on_terminal("search --sort date due"),
                     "2025-04-01  東京   Billing  請求書\n"
                     "    One two three four five six seven eight nine ten eleven\n"
                     "    due\n"
                     "2025-04-01  INBOX  Billing  A subject that is far too long …\n"
                     "    It is due.\n");
    g_unsetenv("NO_COLOR");
    assert_has(on_terminal("search due"), "It is \033[1;31mdue\033[0m.");
    ck_assert_ptr_null(strchr(output_of("search due"), '\033'));
}
END_TEST

START_TEST(mail_cannot_control_the_terminal)
{
    static const char *const harmful[] = {"\033", "\a", "\xc2\x9b", "\xe2\x80\xae", "\x7f"};
    static const char *const commands[] = {"search due",
                                           "search --format json --snippets due",
                                           "status",
                                           "status --format json",
                                           "show 1",
                                           "show 1 --folded",
                                           "show 1 --format json",
                                           "why 1 near",
                                           "why 1 near --format json"};
    /* The folder's name holds U+202E and U+009B. */
    const char *subject = "=?utf-8?q?x=1B]0;y=07=C2=9B=E2=80=AEz?=";
    deliver("a&IC4Amw-b", 1, subject, "due \033[2J \xc2\x9b \xe2\x80\xae \x7f");
    deliver("INBOX", 1, subject, "near \033[2J \xc2\x9b \xe2\x80\xae \x7f");
    use(EMBEDDED);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *out = output_of(commands[i]);
        for (size_t j = 0; j < G_N_ELEMENTS(harmful); j++)
            ck_assert_msg(strstr(out, harmful[j]) == nullptr, "%s: sequence %zu", commands[i], j);
    }
    ck_assert_str_eq(hits("due"), "a\xe2\x80\xae\xc2\x9b"
                                  "b:1");
}
END_TEST

START_TEST(a_folder_name_may_hold_a_tab)
{
    deliver_three();
    deliver("a&AAk-b", 4, "Odd", "Also due.");
    use(_i);
    assert_has(output_of("index"), "Indexed 4 messages");
    ck_assert_str_eq(output_of("search --count due"), "4\n");
    finish();
}
END_TEST

START_TEST(one_index_directory_keeps_stores_apart)
{
    const char *first = test_path("a:b %%d/mbox");
    const char *second = test_path("other/mbox");
    test_write(first, "From billing@example.org Tue Apr  1 12:00:00 2025\nSubject: apple\n\n", -1);
    test_write(second, "From billing@example.org Tue Apr  1 12:00:00 2025\nSubject: lemon\n\n", -1);
    use_mail(first);
    ck_assert_str_eq(output_of("search --count apple"), "1\n");
    use_mail(second);
    ck_assert_str_eq(output_of("search --count apple"), "0\n");
    ck_assert_str_eq(output_of("search --count lemon"), "1\n");
}
END_TEST

START_TEST(the_default_index_is_private_and_follows_the_real_path)
{
    deliver_three();
    g_setenv("XDG_CACHE_HOME", test_path("cache"), TRUE);
    target[0] = "--mail";
    target[1] = test_maildir(USER);
    assert_has(output_of("index"), "Indexed 3");
    struct stat info;
    ck_assert_int_eq(stat(test_path("cache/mailseek"), &info), 0);
    ck_assert_int_eq(info.st_mode & 0777, 0700);
    ck_assert_int_eq(symlink(test_maildir(USER), test_path("link")), 0);
    target[1] = test_path("link");
    assert_has(output_of("index"), "up to date, with 3");
}
END_TEST

START_TEST(languages_choose_the_stems)
{
    deliver("INBOX", 1, "Wohnen", "Ein Haus.");
    use(EMBEDDED);
    ck_assert_str_eq(hits("häuser"), "");
    ck_assert_str_eq(hits("--language en,de häuser"), "INBOX:1");
    assert_refused("index --language xx", 2, "xx");
    assert_refused("index --engine none", 2, "use flatcurve");
}
END_TEST

START_TEST(embedded_runs_wait_for_each_other)
{
    for (uint32_t uid = 1; uid <= 200; uid++)
        deliver("INBOX", uid, "Invoice", "It is due.");
    use(EMBEDDED);
    g_auto(GStrv) argv = command("index");
    pid_t others[3];
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        ck_assert(g_spawn_async(nullptr, argv, nullptr,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, nullptr,
                                nullptr, &others[i], nullptr));
    ck_assert_str_eq(output_of("search --count --folder INBOX due"), "200\n");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        int status = -1;
        waitpid(others[i], &status, 0);
        ck_assert_int_eq(status, 0);
    }
}
END_TEST

START_TEST(index_says_why_it_cannot_finish)
{
    deliver_three();
    use(EMBEDDED);
    test_write(target[3], "a file", -1);
    assert_refused("index", 1, "Not a directory");
}
END_TEST

START_TEST(unreadable_mail_is_a_failure_until_it_is_read)
{
    deliver_three();
    const char *file = deliver("INBOX", 4, "Late", "Overdue.");
    ck_assert_int_eq(chmod(file, 0), 0);
    obey_permissions();
    use(_i);
    assert_refused("index", 1, "1 message not indexed, the first in INBOX");
    assert_refused("index", 1, "Permission denied");
    assert_has(output_of("status --skipped"), "INBOX, UID 4: waiting: ");
    assert_has(output_of("status"), "3 messages indexed, 1 pending.");
    ck_assert_int_eq(chmod(file, 0600), 0);
    assert_has(output_of("index"), "the index has 4.");
    assert_has(output_of("status --skipped"), "No message is");
    finish();
}
END_TEST

/* Whether a search without the file takes it out of the index: it is then new when it returns. */
static bool search_drops(const char *file)
{
    ck_assert_int_eq(rename(file, test_path("aside")), 0);
    /* A listing is not stored while its folder has only just changed. */
    static gulong pause = 25 * G_TIME_SPAN_MILLISECOND;
    g_usleep(pause *= 2);
    ck_assert_str_eq(output_of("search --count due"), "3\n");
    ck_assert_int_eq(rename(test_path("aside"), file), 0);
    return strstr(output_of("status"), "3 messages indexed, 1 pending.") != nullptr;
}

START_TEST(a_search_drops_deleted_mail_and_is_quiet_about_sloppy_mail)
{
    deliver_three();
    const char *file =
        test_deliver(USER, "INBOX", 4, "Content-Type: multipart/mixed; boundary=b\n\n--b\n\ndue\n");
    use(EMBEDDED);
    ck_assert_str_eq(run("search due").err, "");
    wait_until(search_drops(file));
}
END_TEST

START_TEST(an_unsettled_answer_is_a_failure)
{
    deliver_three();
    use_daemon("  fts_search_scan_time_ms: 0\n");
    /* Catching up settles a word. A phrase needs the scan. */
    ck_assert_str_eq(hits("due"), "Archive:3 INBOX:2 INBOX:1");
    assert_refused("search 'body:\"due date\"'", 1, "the answer is incomplete");
    finish();
    assert_refused("status", 1, "start the daemon with \"mailseekd -c");
}
END_TEST

static const struct {
    const char *words;
    const char *error;
} mistakes[] = {
    {"--mail m", "say what to do"},
    {"serach --mail m x", "did you mean search?"},
    {"search x", "say which mail"},
    {"search --mail m", "say what to search for"},
    {"search --mail m x --limt 3", "did you mean --limit?"},
    {"search --mail m x --limit -1", "--limit takes a whole number"},
    {"search --mail m x --limit", "--limit needs a value"},
    {"search --mail m x --folder ''", "--folder needs a value"},
    {"search --mail m x --format xml", "--format is text or json"},
    {"search -c f -u a x -urgent", "put -- before the query"},
    {"search -c f x", "say whose mail"},
    {"search -c f -u a --mail m x", "--mail does not go with -c"},
    {"index --mail m --strict", "index does not take --strict"},
    {"index -c f", "-u USER, or --all-users"},
    {"index -c f -u a --all-users", "only one of"},
    {"index --mail m --all-users", "not with --mail"},
    {"status -c f --skipped", "say whose mail"},
    {"user delete -c f --all-users", "user delete does not take --all-users"},
    {"user delet -c f -u a", "did you mean user delete?"},
    {"show --mail m", "by its UID"},
    {"why --mail m invoice", "by its UID"},
    {"why --mail m 42", "say what to search for"},
    {"index --mail m INBOX", "named by --folder"},
    {"search --mail m 東京 '\"open'", "\n    東京 \"open\n         ^\n"},
};

START_TEST(explains_a_wrong_command_line)
{
    assert_refused(mistakes[_i].words, 2, mistakes[_i].error);
}
END_TEST

START_TEST(has_help_and_a_version)
{
    assert_has(output_of("search --help"), "Examples:");
    ck_assert_str_eq(output_of("--version"), "mailseek " MS_VERSION "\n");
}
END_TEST

START_TEST(the_sample_mail_shows_what_the_demo_says)
{
    use_mail(TEST_SOURCE_DIR "/tools/sample-mail");
    ck_assert_str_eq(output_of("search --count ware"), "4\n");
    ck_assert_str_eq(output_of("search --count '\"due date\"'"), "2\n");
    ck_assert_str_eq(output_of("search --count CREME OR hauptstrasse OR 東京 OR 酒店"), "4\n");
    ck_assert_str_eq(output_of("search --count quarterly OR migration OR c++"), "4\n");
}
END_TEST

START_TEST(a_search_warns_of_files_that_have_no_uid_yet)
{
    deliver_three();
    test_write(test_keep(g_strconcat(test_maildir(USER), "/new/unseen", nullptr)), "\nquince", -1);
    use(_i);
    output_of("index");
    struct run result = run("search quince");
    ck_assert_int_eq(result.status, 0);
    assert_has(result.err, "did not search 1 file that");
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, searches_mail_that_was_never_indexed, 0, MODE_COUNT);
    tcase_add_loop_test(tests, keeps_the_index, 0, MODE_COUNT);
    tcase_add_loop_test(tests, names_the_nearest_folder, 0, MODE_COUNT);
    tcase_add_test(tests, text_is_a_page_and_json_is_everything);
    tcase_add_test(tests, fits_and_colours_a_terminal);
    tcase_add_test(tests, mail_cannot_control_the_terminal);
    tcase_add_loop_test(tests, a_folder_name_may_hold_a_tab, 0, MODE_COUNT);
    tcase_add_test(tests, one_index_directory_keeps_stores_apart);
    tcase_add_test(tests, the_default_index_is_private_and_follows_the_real_path);
    tcase_add_test(tests, languages_choose_the_stems);
    tcase_add_test(tests, embedded_runs_wait_for_each_other);
    tcase_add_test(tests, index_says_why_it_cannot_finish);
    tcase_add_loop_test(tests, unreadable_mail_is_a_failure_until_it_is_read, 0, MODE_COUNT);
    tcase_add_test(tests, a_search_drops_deleted_mail_and_is_quiet_about_sloppy_mail);
    tcase_add_test(tests, an_unsettled_answer_is_a_failure);
    tcase_add_loop_test(tests, explains_a_wrong_command_line, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, has_help_and_a_version);
    tcase_add_test(tests, the_sample_mail_shows_what_the_demo_says);
    tcase_add_loop_test(tests, a_search_warns_of_files_that_have_no_uid_yet, 0, MODE_COUNT);
}
