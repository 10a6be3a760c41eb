/* The queue's journal: what comes back, from whole files, torn ones and other daemons'. */
#include "base/file.h"
#include "base/log.h"
#include "daemon/queue/journal.h"
#include "support/test.h"

#define GUID "0123456789abcdef0123456789abcdef"

struct daemon {
    struct ms_journal *journal;
    char resumed[256];
};

static void resume(void *context, const struct ms_journal_entry *entry)
{
    struct daemon *daemon = context;
    size_t len = strlen(daemon->resumed);
    g_snprintf(daemon->resumed + len, sizeof daemon->resumed - len, "%s:%u ", entry->mailbox.name,
               entry->max_uid);
    ck_assert_str_eq(entry->user, "user1");
    ck_assert_str_eq(entry->mailbox.guid, GUID);
    ck_assert_uint_eq(entry->mailbox.uidvalidity, 7);
    ck_assert_uint_eq(entry->max_backlog, 9);
    ms_journal_put(daemon->journal, g_intern_string(entry->mailbox.name), entry);
}

static struct daemon start(const char *dir)
{
    ms_log_set_level(MS_LOG_OFF);
    struct daemon daemon = {.journal = ms_journal_new(test_path("%s", dir))};
    ms_journal_start(daemon.journal, resume, &daemon);
    return daemon;
}

static void put(const struct daemon *daemon, const char *folder, uint32_t max_uid)
{
    struct ms_journal_entry entry = {
        MS_JOURNAL_PASS, "user1", {folder, GUID, 7}, max_uid, .max_backlog = 9};
    ms_journal_put(daemon->journal, g_intern_string(folder), &entry);
}

static const char *resumed_from(const char *dir)
{
    struct daemon daemon = start(dir);
    ms_journal_free(&daemon.journal);
    return test_keep(g_strdup(daemon.resumed));
}

START_TEST(a_file_cut_anywhere_gives_an_earlier_state)
{
    static const char *const states[] = {"", "A:1 ", "A:1 B:2 ", "A:3 B:2 ", "B:2 "};
    struct daemon daemon = start("live");
    put(&daemon, "A", 1);
    put(&daemon, "B", 2);
    put(&daemon, "A", 3);
    ms_journal_drop(daemon.journal, g_intern_string("A"));
    g_autofree char *data = nullptr;
    size_t len;
    ck_assert(g_file_get_contents(test_path("live/0.journal"), &data, &len, nullptr));
    ms_journal_free(&daemon.journal);

    size_t state = 0;
    for (size_t cut = 0; cut <= len; cut++) {
        test_write(test_path("cut%zu/0.journal", cut), data, (gssize)cut);
        const char *resumed = resumed_from(test_keep(g_strdup_printf("cut%zu", cut)));
        state += strcmp(resumed, states[state]) != 0;
        ck_assert_uint_lt(state, G_N_ELEMENTS(states));
        ck_assert_str_eq(resumed, states[state]);
    }
    ck_assert_uint_eq(state, G_N_ELEMENTS(states) - 1);

    data[len / 2] ^= 1;
    test_write(test_path("flipped/0.journal"), data, (gssize)len);
    ck_assert_str_eq(resumed_from("flipped"), "A:1 ");
}
END_TEST

START_TEST(the_file_stays_small)
{
    struct daemon daemon = start("queue");
    put(&daemon, "Old", 1);
    for (uint32_t uid = 1; uid <= 20000; uid++) {
        put(&daemon, "New", uid);
        ms_journal_drop(daemon.journal, g_intern_string("New"));
    }
    ck_assert_uint_lt(ms_tree_size(test_path("queue")), 300 << 10);
    ms_journal_free(&daemon.journal);
    ck_assert_str_eq(resumed_from("queue"), "Old:1 ");
}
END_TEST

START_TEST(daemons_share_a_directory_and_inherit_from_each_other)
{
    struct daemon first = start("queue");
    put(&first, "A", 1);
    struct daemon second = start("queue");
    ck_assert_str_eq(second.resumed, "");
    put(&second, "B", 2);
    ms_journal_free(&second.journal);
    ck_assert_str_eq(resumed_from("queue"), "B:2 ");
    ms_journal_free(&first.journal);
    ck_assert_str_eq(resumed_from("queue"), "A:1 B:2 ");
    ck_assert_str_eq(resumed_from("queue"), "A:1 B:2 ");
}
END_TEST

START_TEST(a_directory_that_cannot_be_made_stops_nothing)
{
    test_write(test_path("file"), "", 0);
    struct daemon daemon = start("file/queue");
    put(&daemon, "A", 1);
    ms_journal_free(&daemon.journal);
    ck_assert_str_eq(resumed_from("file/queue"), "");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, a_file_cut_anywhere_gives_an_earlier_state);
    tcase_add_test(tests, the_file_stays_small);
    tcase_add_test(tests, daemons_share_a_directory_and_inherit_from_each_other);
    tcase_add_test(tests, a_directory_that_cannot_be_made_stops_nothing);
}
