/* Saved searches: plans, what is refused, and that a kept answer is never stale. */
#include <stdio.h>
#include <sys/stat.h>

#include "e2e/cli_fixture.h"

START_TEST(makes_plans_of_several_steps)
{
    deliver_three();
    use(_i);
    output_of("save Due due");
    ck_assert_str_eq(hits("saved:DUE"), "Archive:3 INBOX:2 INBOX:1");
    ck_assert_str_eq(hits("-- saved:due -subject:draft in:INBOX"), "INBOX:1");
    output_of("save 'last two' --sort date --limit 2 saved:due");
    ck_assert_str_eq(hits("'saved:\"last two\"'"), "Archive:3 INBOX:2");
    ck_assert_str_eq(hits("-- '-saved:\"last two\"'"), "INBOX:1");
    ck_assert_str_eq(hits("--folder INBOX 'saved:\"last two\"'"), "INBOX:2");
    output_of("index");
    output_of("label --add keep subject:draft");
    output_of("save best --limit 1 'saved:\"last two\" boost:label:keep'");
    ck_assert_str_eq(hits("saved:best OR subject:invoice"), "INBOX:2 INBOX:1");
    assert_has(output_of("why 2 saved:best"), "a search finds it");
    assert_has(output_of("why 1 saved:best"), "a search does not find it");

    output_of("save loose migrated");
    output_of("save exact --strict migrated");
    ck_assert_str_eq(hits("saved:loose"), "INBOX:2");
    ck_assert_str_eq(hits("saved:exact"), "");
    assert_has(output_of("save --format json"),
               "{\"saved\":\"last two\",\"query\":\"saved:due\",\"strict\":0,\"limit\":2,"
               "\"sort\":\"date\"}\n");

    test_write(test_path("export"), output_of("export"), -1);
    output_of("rescan --rebuild");
    ck_assert_str_eq(hits("saved:best"), "INBOX:2");
    output_of("user delete");
    output_of(test_keep(g_strdup_printf("import '%s'", test_path("export"))));
    ck_assert_str_eq(hits("'saved:\"last two\"'"), "Archive:3 INBOX:2");
    finish();
}
END_TEST

START_TEST(refuses_cycles_and_runaway_plans)
{
    deliver_three();
    use(_i);
    assert_refused("search saved:none", 1, "no such saved search");
    assert_refused("save a saved:a", 1, "cannot use itself");
    assert_refused("save a", 2, "say what to search for");
    assert_refused("save a --sort date due", 1, "give a limit too");
    output_of("save a due");
    output_of("save b saved:a saved:a saved:a saved:a saved:a saved:a saved:a saved:a");
    assert_refused("save a saved:b", 1, "cannot use itself");
    assert_refused("save c saved:b saved:b saved:b saved:b saved:b saved:b saved:b saved:b", 1,
                   "64 times in all");
    assert_refused("save --delete a", 1, "another saved search uses");
    output_of("save --delete b");
    assert_refused("save --delete b", 1, "no such saved search");
    assert_has(output_of("save"), "due");
    finish();
}
END_TEST

START_TEST(cuts_only_a_settled_answer)
{
    deliver_three();
    use_daemon("  fts_search_scan_time_ms: 0\n");
    output_of("save last --sort date --limit 1 due");
    assert_refused("search saved:last", 1, "cannot be cut to its limit");
    wait_until(run("search saved:last").status == 0);
    ck_assert_str_eq(hits("saved:last"), "Archive:3");
    finish();
}
END_TEST

/* The inode of the one kept answer, which each new search of it replaces; 0 if there is none. */
static ino_t kept_answer(void)
{
    char *argv[] = {
        "/usr/bin/find", (char *)test_path("."), "-regex", ".*/answers/[0-9a-f]*", "-printf", "%i",
        nullptr};
    g_autofree char *out = nullptr;
    ck_assert(g_spawn_sync(nullptr, argv, nullptr, G_SPAWN_STDERR_TO_DEV_NULL, nullptr, nullptr,
                           &out, nullptr, nullptr, nullptr));
    return g_ascii_strtoull(out, nullptr, 10);
}

static bool is_served_as_kept(const char *expected)
{
    ino_t before = kept_answer();
    ck_assert_str_eq(hits("saved:open"), expected);
    return before != 0 && kept_answer() == before;
}

START_TEST(keeps_an_answer_and_never_a_stale_one)
{
    deliver_three();
    use(_i);
    output_of("index");
    output_of("save due due");
    output_of("save open -- saved:due -label:done -label:seen");
    wait_until(is_served_as_kept("Archive:3 INBOX:2 INBOX:1"));
    const char *file = deliver("INBOX", 4, "Late", "Long due.");
    wait_until(is_served_as_kept("INBOX:4 Archive:3 INBOX:2 INBOX:1"));
    const char *seen = test_keep(g_strconcat(file, strstr(file, ":2,") ? "S" : ":2,S", nullptr));
    ck_assert_int_eq(rename(file, seen), 0);
    wait_until(is_served_as_kept("Archive:3 INBOX:2 INBOX:1"));
    output_of("label --add done subject:draft");
    wait_until(is_served_as_kept("Archive:3 INBOX:1"));
    output_of("save due due in:Archive");
    wait_until(is_served_as_kept("Archive:3"));
    output_of("optimize");
    ck_assert_uint_eq(kept_answer(), 0);
    finish();
}
END_TEST

START_TEST(other_settings_get_another_answer)
{
    deliver_three();
    use(THROUGH_DAEMON);
    output_of("index");
    output_of("save open migrated");
    wait_until(is_served_as_kept("INBOX:2"));
    finish();
    use_daemon("  fts_search_strict: true\n");
    ck_assert_str_eq(hits("saved:open"), "");
    finish();
}
END_TEST

START_TEST(sweeps_refresh_kept_answers)
{
    deliver_three();
    use_daemon("  fts_sweep_interval: 100ms\n  fts_refresh_saved: true\n");
    output_of("index");
    output_of("save open due");
    wait_until(is_served_as_kept("Archive:3 INBOX:2 INBOX:1"));
    deliver("INBOX", 4, "Unasked", "Long due.");
    char *grep[] = {"/bin/sh", "-c", "find \"$0\" -path '*/answers/*' | xargs -r grep -ls Unasked",
                    (char *)test_path("."), nullptr};
    wait_until(*run_program(grep).out != '\0');
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, makes_plans_of_several_steps, 0, MODE_COUNT);
    tcase_add_loop_test(tests, refuses_cycles_and_runaway_plans, 0, MODE_COUNT);
    tcase_add_loop_test(tests, keeps_an_answer_and_never_a_stale_one, 0, MODE_COUNT);
    tcase_add_test(tests, cuts_only_a_settled_answer);
    tcase_add_test(tests, other_settings_get_another_answer);
    tcase_add_test(tests, sweeps_refresh_kept_answers);
}
