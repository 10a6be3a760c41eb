/* Labels, filters, export and the two tiers, embedded and through the daemon. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/scope.h"
#include "e2e/cli_fixture.h"
#include "support/maildir.h"

static const char *deliver_fruit(void)
{
    test_set_flags(deliver("INBOX", 1, "Quince", "fruit fruit"), "S");
    const char *pear = deliver("INBOX", 2, "Pear", "fruit, and some more words");
    deliver("Junk", 3, "Plum", "fruit fruit fruit");
    return pear;
}

START_TEST(people_label_mail_and_the_label_follows_a_move)
{
    const char *pear = deliver_fruit();
    use(_i);
    assert_has(output_of("label --add Work/Tax -- fruit -in:Junk"), "Labelled 2 of 2");
    assert_has(output_of("label --remove work/tax --folder INBOX label:seen"), "from 1 of 1");
    ck_assert_str_eq(hits("label:work"), "INBOX:2");
    assert_has(output_of("search --limit 1 fruit"), "Plum");
    assert_has(output_of("search --limit 1 fruit boost:label:work"), "Pear");
    assert_has(output_of("search --count fruit boost:label:work"), "3");
    assert_has(output_of("why 2 label:work before:1999"), "label:\"work\"\n    holds\n");

    g_autofree char *text = nullptr;
    ck_assert(g_file_get_contents(pear, &text, nullptr, nullptr));
    test_deliver(USER, "Archive", 7, text);
    ck_assert_int_eq(unlink(pear), 0);
    ck_assert_str_eq(hits("label:work"), "Archive:7");

    output_of("label --rename work job");
    output_of("label --alias office job");
    output_of("rescan --rebuild");
    ck_assert_str_eq(hits("label:office/tax"), "Archive:7");
    ck_assert_str_eq(output_of("label --format json"),
                     "{\"label\":\"job/tax\",\"messages\":1}\n{\"label\":\"seen\",\"messages\":1}\n"
                     "{\"label\":\"office\",\"alias_of\":\"job\"}\n");
    assert_refused("label --add a", 2, "what to search for");
    assert_refused("label --rename a", 2, "two names");
    assert_refused("label --add a --remove b fruit", 2, "does not go with");
    assert_refused("label --delete nothing", 1, "nobody has given");
    assert_refused("search lang:de", 1, "configured languages");
    finish();
}
END_TEST

START_TEST(an_export_brings_labels_to_a_new_index)
{
    deliver_fruit();
    use(_i);
    output_of("label --add keep pear");
    const char *file = test_path("export.jsonl");
    g_auto(GStrv) lines = g_strsplit(output_of("export"), "\n", -1);
    test_write(
        file, test_keep(g_strconcat("\xef\xbb\xbf", test_keep(g_strjoinv("\r\n", lines)), nullptr)),
        -1);
    output_of("user delete --keep-personal");
    ck_assert_str_eq(hits("label:keep"), "INBOX:2");
    output_of("user delete");
    output_of("index");
    ck_assert_str_eq(hits("label:keep"), "");
    const char *import = test_keep(g_strconcat("import ", file, nullptr));
    output_of(import);
    ck_assert_str_eq(hits("label:keep"), "INBOX:2");
    test_write(file, "Subject: no export\n", -1);
    assert_refused(import, 1, "no export");
    finish();
}
END_TEST

/* As under ssh. A pipe of another user's, as under sudo, cannot be opened by name either. */
static int run_with_socket_input(const char *words, const char *input, size_t len)
{
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    MS_AUTO_FD int theirs = ends[0];
    assert_ok(ms_write_all(ends[1], input, len, "socket", &err));
    close(ends[1]);
    g_auto(GStrv) argv = command(words);
    GPid pid;
    ck_assert(g_spawn_async_with_fds(nullptr, argv, nullptr,
                                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                     nullptr, nullptr, &pid, theirs, -1, -1, nullptr));
    int status;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return status;
}

START_TEST(an_export_is_read_from_any_standard_input_and_as_utf_16)
{
    deliver_fruit();
    use(EMBEDDED);
    output_of("label --add keep pear");
    const char *marked = test_keep(g_strconcat("\xef\xbb\xbf", output_of("export"), nullptr));
    gsize len;
    g_autofree char *saved =
        g_convert(marked, -1, _i == 0 ? "UTF-8" : "UTF-16LE", "UTF-8", nullptr, &len, nullptr);
    output_of("user delete");
    ck_assert_int_eq(run_with_socket_input("import", saved, len), 0);
    ck_assert_str_eq(hits("label:keep"), "INBOX:2");
    finish();
}
END_TEST

START_TEST(junk_gets_its_content_when_a_search_needs_it)
{
    deliver_fruit();
    const char *option = _i == EMBEDDED ? "--catalog-only Junk" : "";
    if (_i == EMBEDDED)
        use(EMBEDDED);
    else
        use_daemon("  fts_catalog_only: [Junk]\n");
    output_of(test_keep(g_strconcat("index ", option, nullptr)));
    const char *why = "why --format json --folder Junk 3 fruit";
    assert_has(output_of(why), "\"index\":\"maybe\"");
    ck_assert_str_eq(hits(test_keep(g_strconcat(option, " fruit", nullptr))),
                     "Junk:3 INBOX:2 INBOX:1");
    while (strstr(output_of(why), "\"index\":\"yes\"") == nullptr)
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, people_label_mail_and_the_label_follows_a_move, 0, MODE_COUNT);
    tcase_add_loop_test(tests, an_export_brings_labels_to_a_new_index, 0, MODE_COUNT);
    tcase_add_loop_test(tests, junk_gets_its_content_when_a_search_needs_it, 0, MODE_COUNT);
    tcase_add_loop_test(tests, an_export_is_read_from_any_standard_input_and_as_utf_16, 0, 2);
}
