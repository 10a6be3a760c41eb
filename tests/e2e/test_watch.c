/* WATCH and mailseek watch. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "e2e/cli_fixture.h"

static const char *cursor;

/* The lines before the cursor, which it takes on. */
static const char *news(const char *query)
{
    const char *out = output_of(
        test_keep(g_strdup_printf("watch --once %s%s -- %s", cursor != nullptr ? "--cursor " : "",
                                  cursor != nullptr ? cursor : "", query)));
    const char *last = g_strrstr(out, "cursor ");
    ck_assert_ptr_nonnull(last);
    cursor = test_keep(g_strchomp(g_strdup(last + strlen("cursor "))));
    return test_keep(g_strndup(out, (size_t)(last - out)));
}

START_TEST(tells_the_difference_since_a_cursor)
{
    const char *query = "plum -label:done";
    const char *first = deliver("INBOX", 1, "One", "plum");
    deliver("INBOX", 2, "Two", "plum");
    deliver("INBOX", 3, "Three", "pear");
    use(_i);
    ck_assert_str_eq(news(query), "reset\nadded 1 INBOX\nadded 2 INBOX\n");
    ck_assert_str_eq(news(query), "");

    /* Changes that undo each other are never told. */
    const char *passing = deliver("INBOX", 4, "Four", "plum");
    output_of("label --add done subject:two");
    output_of("label --remove done subject:two");
    ck_assert_int_eq(unlink(passing), 0);
    ck_assert_str_eq(news(query), "");

    const char *before = cursor;
    ck_assert_int_eq(unlink(first), 0);
    deliver("INBOX", 5, "Five", "plum");
    output_of("label --add done subject:two");
    output_of("optimize");
    output_of("rescan --rebuild");
    finish();
    use(_i);
    const char *expected = "removed 1 INBOX\nremoved 2 INBOX\nadded 5 INBOX\n";
    ck_assert_str_eq(news(query), expected);
    cursor = before; /* as if that reply had been lost */
    ck_assert_str_eq(news(query), expected);
    ck_assert_str_eq(news("pear"), "removed 5 INBOX\nadded 3 INBOX\n");

    output_of("user delete");
    ck_assert_str_eq(news("pear"), "reset\nadded 3 INBOX\n");
    assert_refused("watch --cursor ../x pear", 1, "that is no cursor");
    assert_has(output_of("watch --once --format json pear"),
               "{\"event\":\"added\",\"folder\":\"INBOX\",\"uidvalidity\":1700000000,\"uid\":3}\n");
    finish();
}
END_TEST

START_TEST(follows_a_saved_search_with_a_limit)
{
    deliver("INBOX", 1, "One", "plum");
    use(_i);
    output_of("save latest --sort date --limit 1 plum");
    ck_assert_str_eq(news("saved:latest"), "reset\nadded 1 INBOX\n");
    deliver("Archive", 2, "Two", "plum");
    ck_assert_str_eq(news("saved:latest"), "removed 1 INBOX\nadded 2 Archive\n");
    finish();
}
END_TEST

static void die_with_test(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void expect_batch(int output, const char *line)
{
    ck_assert_str_eq(test_receive(output), line);
    ck_assert(g_str_has_prefix(test_receive(output), "cursor "));
}

START_TEST(prints_changes_as_they_happen)
{
    const char *first = deliver("INBOX", 1, "One", "plum");
    use(_i);
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    MS_AUTO_FD int output = ends[0];
    g_auto(GStrv) argv = command("watch plum");
    GPid pid;
    ck_assert(g_spawn_async_with_fds(nullptr, argv, nullptr,
                                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                     die_with_test, nullptr, &pid, -1, ends[1], -1, nullptr));
    close(ends[1]);
    ck_assert_str_eq(test_receive(output), "reset");
    expect_batch(output, "added 1 INBOX");
    deliver("INBOX", 2, "Two", "plum");
    expect_batch(output, "added 2 INBOX");
    finish();
    ck_assert_int_eq(unlink(first), 0);
    use(_i);
    expect_batch(output, "removed 1 INBOX");
    ck_assert_int_eq(kill(pid, SIGTERM), 0);
    ck_assert_int_eq(waitpid(pid, nullptr, 0), pid);
    finish();
}
END_TEST

START_TEST(a_waiting_request_holds_no_worker)
{
    deliver("INBOX", 1, "One", "plum");
    use_daemon("  fts_search_workers: 1\n");
    output_of("index");
    news("plum");
    const char *request =
        test_keep(g_strconcat("WATCH\t" USER "\t\t\t0\tplum\tcursor=", cursor, nullptr));
    assert_has(test_daemon_ask(&server, "%s\twait_ms=20", request), "OK\tchanged=0\t");
    assert_has(test_daemon_ask(&server, "%s\twait_ms=soon", request), "NO\tWATCH option number 2");
    MS_AUTO_FD int waiting = test_daemon_connect(&server);
    test_send(waiting, "%s\twait_ms=60000\n", request);
    ck_assert_str_eq(hits("plum"), "INBOX:1");
    ck_assert_str_eq(test_daemon_ask(&server, "EXPUNGE\t" USER "\tINBOX\t\t0\t1"), "OK");
    assert_has(test_receive(waiting), "\tremoved=1\tadded=\t");
    finish();
}
END_TEST

START_TEST(a_maybe_keeps_its_standing)
{
    deliver("INBOX", 1, "One", "ripe plum");
    use(THROUGH_DAEMON);
    output_of("index");
    ck_assert_str_eq(news("'\"ripe plum\"'"), "reset\nadded 1 INBOX\n");
    finish();
    /* flatcurve now has no way to settle a phrase. */
    use_daemon("  fts_search_scan_time_ms: 0\n");
    assert_has(test_daemon_ask(&server, "WATCH\t" USER "\t\t\t0\t\"ripe plum\"\tcursor=%s", cursor),
               "\tremoved=\tadded=\tmaybe=1");
    finish();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, tells_the_difference_since_a_cursor, 0, MODE_COUNT);
    tcase_add_loop_test(tests, follows_a_saved_search_with_a_limit, 0, MODE_COUNT);
    tcase_add_loop_test(tests, prints_changes_as_they_happen, 0, MODE_COUNT);
    tcase_add_test(tests, a_waiting_request_holds_no_worker);
    tcase_add_test(tests, a_maybe_keeps_its_standing);
}
