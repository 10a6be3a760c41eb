/* Ranking rules, --explain, and the strategies for copies that disagree. */
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <utime.h>

#include "e2e/cli_fixture.h"

static const char *embedded_options;

/* Embedded runs use lmdb, and the daemon flatcurve. */
static void start(enum mode mode, const char *key, const char *list)
{
    finish();
    if (mode == EMBEDDED) {
        use(EMBEDDED);
        embedded_options = test_keep(g_strdup_printf("--%s '%s'", key, list));
    } else {
        use_daemon(test_keep(g_strdup_printf("  fts_%s: '%s'\n", key, list)));
        embedded_options = "";
    }
    output_of(test_keep(g_strconcat("index ", embedded_options, nullptr)));
}

static const char *ranked(const char *query)
{
    return hits(test_keep(g_strdup_printf("--sort relevance %s %s", embedded_options, query)));
}

static void add_flags(const char *file, const char *flags)
{
    const char *info = strstr(file, ":2,") != nullptr ? "" : ":2,";
    ck_assert_int_eq(rename(file, test_keep(g_strconcat(file, info, flags, nullptr))), 0);
}

static const char *received_days_ago(const char *file, time_t days)
{
    time_t then = time(nullptr) - days * 24 * 3600;
    ck_assert_int_eq(utime(file, &(struct utimbuf){then, then}), 0);
    return file;
}

static void deliver_plums(void)
{
    deliver("INBOX", 1, "Fruit", "plum plum plum plum plum plum plum plum");
    add_flags(deliver("INBOX", 2, "Fruit", "plum plum and a few other words here"), "F");
    deliver("Archive", 3, "Fruit", "plum and a good many other words that stand here");
}

START_TEST(rules_change_the_order)
{
    deliver_plums();
    start(_i, "ranking", "text=1");
    ck_assert_str_eq(ranked("plum"), "INBOX:1 INBOX:2 Archive:3");
    start(_i, "ranking", "label:Starred=2, folder:archive=1");
    ck_assert_str_eq(ranked("plum"), "INBOX:2 Archive:3 INBOX:1");
    ck_assert_str_eq(ranked("plum in:INBOX"), "INBOX:2 INBOX:1");
    /* Below zero there is still an order. */
    start(_i, "ranking", "folder:INBOX=-5");
    ck_assert_str_eq(ranked("plum"), "Archive:3 INBOX:1 INBOX:2");
    finish();
}
END_TEST

static double share_of(json_t *hit, const char *rule)
{
    json_t *share = json_object_get(json_object_get(hit, "shares"), rule);
    ck_assert_msg(json_is_real(share), "no share for %s", rule);
    return json_real_value(share);
}

START_TEST(explains_each_rules_share)
{
    received_days_ago(deliver("INBOX", 1, "Plum", "plum jam"), 100);
    start(_i, "ranking", "subject=0.5,received:100=-1,age:1=-2,text=3");
    const char *words =
        test_keep(g_strconcat("search --explain plum jam ", embedded_options, nullptr));
    assert_has(output_of(words), "score 100: subject=0.250, received:100=-0.50");
    json_auto_t *hit =
        json_loads(output_of(test_keep(g_strconcat(words, " --format json", nullptr))), 0, nullptr);
    ck_assert_double_eq_tol(share_of(hit, "text"), 3, 0.001);
    ck_assert_double_eq_tol(share_of(hit, "age:1"), -2, 0.02);
    assert_refused("search --explain --sort date plum", 2, "--explain needs scores");
    finish();
}
END_TEST

START_TEST(explaining_leaves_the_default_order)
{
    deliver("INBOX", 1, "Fruit", "plum jam one two three four");
    deliver("INBOX", 2, "Fruit", "plum one two three four jam");
    use(EMBEDDED);
    embedded_options = "";
    ck_assert_str_eq(ranked("plum jam"), "INBOX:1 INBOX:2");
    ck_assert_str_eq(ranked("--explain plum jam"), "INBOX:1 INBOX:2");
    ck_assert_str_eq(ranked("--ranking span=0 plum jam"), "INBOX:2 INBOX:1");
}
END_TEST

START_TEST(merges_copies_by_the_strategy)
{
    const char *copy = "Subject: Copied\n\nplum\n";
    add_flags(received_days_ago(test_deliver(USER, "INBOX", 1, copy), 90), "FS");
    add_flags(received_days_ago(test_deliver(USER, "Archive", 1, copy), 10), "RS");
    const char *counts[][2] = {
        {"flags=union", "111"}, {"flags=min", "001"}, {"flags=newest", "011"}};
    const char *labels[] = {"label:flagged", "label:answered", "label:seen"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        start(_i, "merge", counts[i][0]);
        for (size_t k = 0; k < G_N_ELEMENTS(labels); k++)
            ck_assert_int_eq(*ranked(labels[k]) != '\0', counts[i][1][k] == '1');
    }
    finish();
    use(EMBEDDED);
    assert_has(output_of("search --explain --ranking received:10=1 plum"), "received:10=0.90");
    assert_has(output_of("search --explain --ranking received:10=1 --merge received=max plum"),
               "received:10=0.5");
}
END_TEST

START_TEST(sighup_takes_on_new_rules)
{
    deliver_plums();
    start(THROUGH_DAEMON, "ranking", "folder:Archive=-9");
    ck_assert_str_eq(ranked("plum"), "INBOX:1 INBOX:2 Archive:3");
    test_daemon_configure("  fts_ranking:\n    - folder:Archive=9\n");
    ck_assert_int_eq(kill(server.pid, SIGHUP), 0);
    wait_until(strcmp(ranked("plum"), "Archive:3 INBOX:1 INBOX:2") == 0);
    finish();
}
END_TEST

START_TEST(refuses_bad_rules)
{
    deliver_plums();
    use(EMBEDDED);
    assert_refused("search plum --ranking size=1", 2, "the signals are");
    assert_refused("search plum --ranking age", 2, "write SIGNAL=WEIGHT");
    assert_refused("search plum --ranking age=nan", 2, "write SIGNAL=WEIGHT");
    assert_refused("search plum --ranking label=1", 2, "say which");
    assert_refused("search plum --ranking age=1,AGE:30=2", 2, "given twice");
    assert_refused("search plum --merge received=union", 2, "is unknown");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, rules_change_the_order, 0, MODE_COUNT);
    tcase_add_loop_test(tests, explains_each_rules_share, 0, MODE_COUNT);
    tcase_add_test(tests, explaining_leaves_the_default_order);
    tcase_add_loop_test(tests, merges_copies_by_the_strategy, 0, MODE_COUNT);
    tcase_add_test(tests, sighup_takes_on_new_rules);
    tcase_add_test(tests, refuses_bad_rules);
}
