/* Several daemons: routing, a replica that dies, and a list that grows and shrinks. */
#include <signal.h>

#include "network/cluster.h"
#include "proto/placement.h"

#define QUINCE "Subject: Fruit\n\nA ripe quince.\n"
#define MEDLAR "Subject: Fruit\n\nA soft medlar.\n"
#define FOLDER(name) (&(struct mailseek_mailbox){(name), nullptr, 0})

enum {
    USERS = 6
};

static const char *with_maildirs(void)
{
    return text_of("  fts_mail_location: maildir:%s\n", test_maildir("%u"));
}

/* Each user has the word in another message, so no answer fits two. */
static void deliver_to_all(void)
{
    for (unsigned number = 1; number <= USERS; number++) {
        test_deliver(user_name(number), "INBOX", number, QUINCE);
        test_deliver(user_name(number), "INBOX", USERS + 1, MEDLAR);
    }
}

static void assert_right_answer(uint32_t place, unsigned number)
{
    ck_assert_str_eq(matches_at(place, user_name(number), "INBOX"), text_of("%u", number));
    assert_holds(lookup_at(place, user_name(number)),
                 text_of("\"Definite\":[%u],\"Maybe\":null", number));
}

static void assert_right_answers(uint32_t running)
{
    for (uint32_t place = 0; place < running; place++) {
        for (unsigned number = 1; number <= USERS; number++)
            assert_right_answer(place, number);
    }
}

static void assert_indexes_placed(uint32_t count)
{
    for (unsigned number = 1; number <= USERS; number++) {
        for (uint32_t place = 0; place < NODES; place++)
            ck_assert_int_eq(has_index(place, user_name(number)),
                             ms_user_replica(user_name(number), count) == place);
    }
}

static double forwarded(void)
{
    double sum = 0;
    for (uint32_t place = 0; place < NODES && nodes[place].daemon.pid != 0; place++)
        sum += test_metric(&nodes[place].daemon, "mailseek_forwarded_requests_total");
    return sum;
}

static void assert_a_death_harms_only_its_users(uint32_t victim)
{
    test_daemon_kill(&nodes[victim].daemon);
    AUTO_CLIENT struct mailseek *client = cluster_client(3);
    assert_done(mailseek_ping(client, &err));
    for (unsigned number = 1; number <= USERS; number++) {
        const char *user = user_name(number);
        bool is_lost = ms_user_replica(user, 3) == victim;
        ck_assert_int_eq(mailseek_checkpoint(client, user, INBOX, nullptr, nullptr, nullptr),
                         is_lost ? MAILSEEK_UNREACHABLE : MAILSEEK_OK);
        if (is_lost)
            assert_holds(matches_at(2, user, "INBOX"), "has this user, and is unavailable");
        else
            assert_right_answer(2, number);
    }
}

static void assert_prune_removes_those_who_moved(void)
{
    unsigned moved = 0;
    const char *listed = "";
    for (uint32_t place = 0; place < 3; place++)
        listed = text_of("%s%s", listed, node_cli(&nodes[place], "prune --dry-run"));
    for (unsigned number = 1; number <= USERS; number++) {
        const char *user = user_name(number);
        bool has_moved = ms_user_replica(user, 4) == 3;
        moved += has_moved;
        ck_assert_int_eq(strstr(listed, user) != nullptr, has_moved);
        ck_assert(has_index(ms_user_replica(user, 3), user));
    }
    ck_assert_uint_gt(moved, 0);
    assert_holds(test_daemon_ask(&nodes[0].daemon, "PRUNE\t%s", user_placed(0, 0)),
                 "owns the user");
    /* No mail can give back labels and saved searches. */
    const char *personal =
        text_of("%s/users/%s/mailseek.personal/notes", nodes[0].state_dir, user_placed(0, 3));
    test_write(personal, "kept", -1);
    for (uint32_t place = 0; place < 3; place++)
        node_cli(&nodes[place], "prune");
    ck_assert_int_eq(access(personal, F_OK), 0);
}

START_TEST(three_route_survive_a_death_and_grow_to_four)
{
    deliver_to_all();
    cluster_start(3, with_maildirs());
    for (unsigned number = 1; number <= USERS; number++)
        test_daemon_index(&nodes[number % 3].daemon, user_name(number), "INBOX", USERS + 1);
    assert_indexes_placed(3);
    assert_right_answers(3);

    assert_a_death_harms_only_its_users(0);
    replica_set(0, 3);
    assert_right_answers(3);

    /* A roll-out, with every step of disagreement on the way. */
    static const uint32_t order[] = {3, 1, 0, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        replica_set(order[i], 4);
        assert_right_answers(4);
    }
    cluster_settle();
    node_cli(&nodes[3], "index --all-users");
    assert_prune_removes_those_who_moved();
    assert_indexes_placed(4);
    assert_right_answers(4);
    for (uint32_t place = 0; place < 3; place++)
        ck_assert(!test_daemon_has_logged(&nodes[place].daemon, "index emptied"));
    cluster_stop();
}
END_TEST

START_TEST(labels_outlast_a_prune_and_follow_by_export)
{
    deliver_to_all();
    cluster_start(3, with_maildirs());
    const char *user = user_placed(0, 3);
    node_cli(&nodes[1], text_of("label -u %s --add keep quince", user));
    const char *count = text_of("search -u %s --count label:keep", user);
    const char *before = node_cli(&nodes[1], count);
    ck_assert_str_ne(before, "0\n");
    for (uint32_t place = NODES; place-- > 0;)
        replica_set(place, 4);
    cluster_settle();
    node_cli(&nodes[0], "prune");
    ck_assert_str_eq(node_cli(&nodes[1], count), "0\n");

    const char *export = text_of("export -u %s --here", user);
    test_write(test_path("export"), node_cli(&nodes[0], export), -1);
    node_cli(&nodes[0], text_of("import -u %s %s", user, test_path("export")));
    assert_holds(node_cli(&nodes[0], "prune --personal"), user);
    ck_assert_ptr_null(strstr(node_cli(&nodes[0], export), "keep"));
    ck_assert_str_eq(node_cli(&nodes[1], count), before);
    cluster_stop();
}
END_TEST

START_TEST(a_client_with_the_list_needs_no_forwarding)
{
    cluster_start(3, "");
    AUTO_CLIENT struct mailseek *client = cluster_client(3);
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    assert_done(mailseek_batch_new(client, &batch, &err));
    /* One name is written in two ways on the wire, with and without an escape. */
    const char *users[] = {"a\\b@example.org", "B\\C@example.org", "c\\d",
                           user_placed(0, 0),  user_placed(1, 1),  user_placed(2, 2)};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        struct iovec message = {QUINCE, strlen(QUINCE)};
        mailseek_batch_push(batch, users[i], INBOX, 1, 0, &message, 1, nullptr);
        mailseek_batch_expunge(batch, users[i], INBOX, 2, nullptr);
    }
    assert_done(mailseek_batch_finish(batch, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        uint32_t checkpoint;
        assert_done(mailseek_checkpoint(client, users[i], INBOX, &checkpoint, nullptr, &err));
        ck_assert_uint_eq(checkpoint, 2);
        ck_assert(has_index(ms_user_replica(users[i], 3), users[i]));
    }
    ck_assert_double_eq(forwarded(), 0);
    cluster_stop();
}
END_TEST

START_TEST(pipelined_requests_keep_their_order)
{
    cluster_start(3, "");
    const char *users[] = {user_placed(0, 0), user_placed(1, 1), user_placed(2, 2)};
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (unsigned i = 0; i < 60; i++)
        g_string_append_printf(lines, "PUSH\t%s%s\tINBOX\t\t1\t%u\t%zu\n" QUINCE,
                               i % 7 == 6 ? "/" : "", users[i % 3], i / 3 + 1, strlen(QUINCE));
    MS_AUTO_FD int fd = test_daemon_connect(&nodes[0].daemon);
    test_send(fd, "%sSEARCH\t%s\tINBOX\t\t0\tquince\n", lines->str, users[1]);
    for (unsigned i = 0; i < 60; i++)
        assert_holds(test_receive(fd), i % 7 == 6 ? "invalid user name" : "OK");
    assert_holds(test_receive(fd), "definite=1:4,6:11,13:18,20\t");
    cluster_stop();
}
END_TEST

START_TEST(long_messages_and_replies_pass_through)
{
    cluster_start(3, "");
    const char *user = user_placed(2, 2);
    g_autoptr(GString) message = g_string_new("Subject: Fruit\n\n");
    while (message->len < (6 << 20))
        g_string_append(message, "one more line about nothing much\n");
    g_string_append(message, "quince\n");
    AUTO_CLIENT struct mailseek *client = cluster_client(1);
    assert_done(mailseek_push(client, user, INBOX, 1, 0, message->str, message->len, &err));
    ck_assert_str_eq(matches_at(1, user, "INBOX"), "1");

    g_autofree struct mailseek_range *ranges = g_new(struct mailseek_range, 50000);
    for (uint32_t i = 0; i < 50000; i++)
        ranges[i] = (struct mailseek_range){2 * i + 3, 2 * i + 3};
    AUTO_RESULT struct mailseek_result *result = nullptr;
    assert_done(mailseek_declare(client, user, INBOX, (struct mailseek_range){2, 200000},
                                 &(struct mailseek_uids){ranges, 50000}, MAILSEEK_DECLARE_PRESENT,
                                 &result, &err));
    const struct mailseek_uids *wanted = &mailseek_result_folder(result, 0)->wanted;
    ck_assert_uint_eq(wanted->count, 50000);
    ck_assert(memcmp(wanted->ranges, ranges, 50000 * sizeof *ranges) == 0);
    cluster_stop();
}
END_TEST

START_TEST(a_waiting_status_holds_up_no_other_client)
{
    cluster_start(3, "");
    const char *user = user_placed(1, 1);
    MS_AUTO_FD int fd = test_daemon_connect(&nodes[0].daemon);
    test_send(fd, "STATUS\t%s\tINBOX\t\t0\twait_uid=1\twait_ms=60000\n", user);
    wait_until(forwarded() == 1);
    AUTO_CLIENT struct mailseek *client = cluster_client(1);
    assert_done(mailseek_push(client, user, INBOX, 1, 0, QUINCE, strlen(QUINCE), &err));
    assert_holds(test_receive(fd), "OK\t1\t");
    cluster_stop();
}
END_TEST

START_TEST(an_owner_that_hangs_gives_a_no)
{
    cluster_start(3, "  fts_handshake_timeout: 1500ms\n");
    const char *user = user_placed(1, 1);
    ck_assert_uint_eq(test_daemon_checkpoint(&nodes[0].daemon, user, "INBOX"), 0);
    test_process_hold(nodes[1].daemon.pid);
    MS_AUTO_FD int fd = test_daemon_connect(&nodes[0].daemon);
    test_send(fd, "STATUS\t%s\tINBOX\t\t0\n", user);
    ck_assert_uint_eq(test_daemon_checkpoint(&nodes[0].daemon, user_placed(2, 2), "INBOX"), 0);
    assert_holds(test_receive(fd), "it does not answer");
    ck_assert_double_ge(test_metric(&nodes[0].daemon, "mailseek_replicas_unreachable"), 1);

    ck_assert_int_eq(kill(nodes[1].daemon.pid, SIGCONT), 0);
    wait_until(g_str_has_prefix(test_daemon_ask(&nodes[0].daemon, "FOLDERS\t%s", user), "OK"));
    cluster_stop();
}
END_TEST

START_TEST(replicas_that_disagree_do_not_loop)
{
    cluster_start(4, "");
    replica_set(3, 3);
    assert_holds(matches_at(0, user_placed(0, 3), "INBOX"), "replicas disagree");
    ck_assert_double_eq(forwarded(), 2);
    cluster_stop();
}
END_TEST

START_TEST(a_replica_with_another_secret_gets_nothing)
{
    cluster_start(2, "");
    test_daemon_stop(&nodes[1].daemon);
    secret_config("not the same secret");
    replica_set(1, 2);
    unsigned number = 1;
    while (ms_user_replica(user_name(number), 2) != 1)
        number++;
    assert_holds(matches_at(0, user_name(number), "INBOX"), "wrong secret");
    cluster_stop();
}
END_TEST

static void set_all(uint32_t count)
{
    for (uint32_t place = 0; place < 3; place++)
        replica_set(place, count);
    cluster_settle();
}

static void push_three_folders(struct mailseek *client, const char *user)
{
    static const char *const names[] = {"INBOX", "Drafts", "Trash"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_done(
            mailseek_push(client, user, FOLDER(names[i]), 1, 0, QUINCE, strlen(QUINCE), &err));
    ck_assert_str_eq(matches_at(0, user, "Trash"), "1");
}

static void change_three_folders(struct mailseek *client, const char *user)
{
    assert_done(mailseek_expunge(client, user, INBOX, 1, &err));
    assert_done(mailseek_rename_folder(client, user, FOLDER("Drafts"), "Old", &err));
    assert_done(mailseek_delete_folder(client, user, FOLDER("Trash"), &err));
}

enum absence {
    RELOADED,  /* the first owner sees both changes of the list */
    RESTARTED, /* the same, with a restart for each */
    WAS_DOWN,  /* it sees neither */
    REMOVED,   /* the same for the last replica, which the list dropped for a while */
    ABSENCE_COUNT,
};

static void resize(enum absence absence, uint32_t home, uint32_t count, bool is_return)
{
    if (absence != RELOADED && nodes[home].daemon.pid != 0)
        test_daemon_stop(&nodes[home].daemon);
    if (count == 3 && nodes[3].daemon.pid != 0)
        test_daemon_stop(&nodes[3].daemon);
    for (uint32_t place = 0; place < count; place++) {
        if (place != home)
            replica_set(place, count);
    }
    if (is_return || absence == RELOADED || absence == RESTARTED)
        replica_set(home, count);
    if (!is_return)
        cluster_settle();
}

START_TEST(a_user_who_moves_back_finds_nothing_stale)
{
    enum absence absence = _i;
    uint32_t first = absence == REMOVED ? 4 : 3;
    const char *user = user_placed(1, 3);
    const char *settled = user_placed(1, 1);
    uint32_t home = ms_user_replica(user, first);
    cluster_start(first, "");
    AUTO_CLIENT struct mailseek *client = cluster_client(1);
    push_three_folders(client, user);
    push_three_folders(client, settled);
    const char *kept = text_of("%s/users/%s/mailseek/notes", nodes[home].state_dir, user);
    test_write(kept, "not derived", -1);

    resize(absence, home, absence == REMOVED ? 3 : 4, false);
    assert_holds(lookup_at(0, user), "has not been pushed to this replica");
    push_three_folders(client, user);
    change_three_folders(client, user);
    resize(absence, home, first, true);

    ck_assert_str_eq(test_daemon_ask(&nodes[home].daemon, "SEARCH\t%s\t\t\t0\tquince", user),
                     "OK\tunsettled=0");
    ck_assert_int_eq(access(kept, F_OK), 0);
    ck_assert_str_eq(matches_at(0, settled, "Trash"), "1");
    cluster_settle();
    assert_holds(test_daemon_ask(&nodes[0].daemon, "DECLARE\t%s\tINBOX\t\t0\t1\t2\t2", user),
                 "wanted=2");
    assert_done(mailseek_push(client, user, INBOX, 2, 0, QUINCE, strlen(QUINCE), &err));
    ck_assert_str_eq(matches_at(0, user, "INBOX"), "2");

    /* What was refilled outlasts a restart. */
    test_daemon_stop(&nodes[home].daemon);
    replica_set(home, first);
    ck_assert_str_eq(matches_at(0, user, "INBOX"), "2");
    cluster_stop();
}
END_TEST

START_TEST(what_an_old_owner_took_during_a_roll_out_is_not_missed)
{
    cluster_start(3, "");
    const char *user = user_placed(0, 3);
    replica_set(3, 4);
    AUTO_CLIENT struct mailseek *early = cluster_client(4);
    assert_done(mailseek_push(early, user, INBOX, 1, 0, QUINCE, strlen(QUINCE), &err));
    ck_assert_str_eq(test_daemon_ask(&nodes[0].daemon, "EXPUNGE\t%s\tINBOX\t\t0\t1", user), "OK");
    set_all(4);
    ck_assert_str_eq(matches_at(3, user, "INBOX"), "");
    cluster_stop();
}
END_TEST

START_TEST(sweeps_keep_to_a_replicas_own_users)
{
    deliver_to_all();
    cluster_start(3, text_of("%s  fts_sweep_interval: 50ms\n", with_maildirs()));
    for (unsigned number = 1; number <= USERS; number++)
        test_daemon_wait_indexed(&nodes[0].daemon, user_name(number), "INBOX", USERS + 1);
    assert_indexes_placed(3);
    cluster_stop();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, three_route_survive_a_death_and_grow_to_four);
    tcase_add_test(tests, labels_outlast_a_prune_and_follow_by_export);
    tcase_add_test(tests, a_client_with_the_list_needs_no_forwarding);
    tcase_add_test(tests, pipelined_requests_keep_their_order);
    tcase_add_test(tests, long_messages_and_replies_pass_through);
    tcase_add_test(tests, a_waiting_status_holds_up_no_other_client);
    tcase_add_test(tests, an_owner_that_hangs_gives_a_no);
    tcase_add_test(tests, replicas_that_disagree_do_not_loop);
    tcase_add_test(tests, a_replica_with_another_secret_gets_nothing);
    tcase_add_loop_test(tests, a_user_who_moves_back_finds_nothing_stale, 0, ABSENCE_COUNT);
    tcase_add_test(tests, what_an_old_owner_took_during_a_roll_out_is_not_missed);
    tcase_add_test(tests, sweeps_keep_to_a_replicas_own_users);
}
