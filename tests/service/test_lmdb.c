/* What the lmdb engine promises beyond the tests that every engine passes. Nothing here may scan,
 * so every answer is the index's own. */
#include "base/file.h"
#include "engine/lmdb/manifest.h"
#include "service/fixture.h"
#include "service/user.h"

static int engine_number(const char *name)
{
    int number = 0;
    while (strcmp(ms_engine_drivers[number]->name, name) != 0)
        number++;
    return number;
}

static void start(void)
{
    fixture_start(engine_number("lmdb"));
    config->scan_time_ms = 0;
}

struct inventory {
    uint32_t segments;
    uint32_t documents;
};

static struct inventory take_inventory(void)
{
    struct ms_user *user = nullptr;
    assert_ok(ms_user_open(service, USER, &user, &err));
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_read(user->catalog, &txn, &err));
    g_autoptr(GArray) records = nullptr;
    assert_ok(ms_manifest_load(txn, &records, &err));
    struct inventory inventory = {.segments = records->len};
    for (guint i = 0; i < records->len; i++)
        inventory.documents += g_array_index(records, struct ms_segment_record, i).document_count;
    return inventory;
}

START_TEST(header_names_and_values_are_told_apart)
{
    start();
    test_deliver(USER, "INBOX", 1,
                 "X-Mailer: <tool>\nX-Other: mailer\nSubject:\nTo: one\nCc: two\n\nend");
    test_deliver(USER, "INBOX", 2, "Content-Type: text/plain; name=tool\n\nx-mailer: <tool>");
    test_deliver(USER, "INBOX", 3, "Content-Type: message/rfc822\n\nX-Mailer: inner\n\n");
    index_folder("INBOX");
    static const char *const searches[][2] = {
        {"\"ler: <to\"", "1:2"},
        {"body:\"ler: <to\"", "2"},
        {"header.x-mailer:\"\"", "1"},
        {"header.x-mailer:\":\"", ""},
        {"header.x-mailer:mailer", ""},
        {"header.x-other:mailer", "1"},
        {"header.x-mailer:inner", ""},
        {"\"mailer: inner\"", "3"},
        {"mailers", "1:3"},
        {"body:mailers", "2"},
        {"subject:\"\"", "1"},
        {"subject:subject", ""},
        {"\"subject:\"", "1"},
        {"\"subject: to\"", ""},
        {"to:two", ""},
        {"cc:w", "1"},
        {"\"one two\"", ""},
        {"\"type: tool\"", ""},
        {"\"ler: tool\"", ""},
        {"body:j", ""},
        {"j", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(searches); i++)
        ck_assert_msg(strcmp(search("INBOX", searches[i][0]), searches[i][1]) == 0, "%s gave %s",
                      searches[i][0], search("INBOX", searches[i][0]));
}
END_TEST

START_TEST(a_very_long_word_is_found_by_any_piece)
{
    start();
    g_autofree char *filler = g_strnfill(300000, 'z');
    deliver("INBOX", 1, "Note",
            test_keep(g_strconcat("a head", filler, "middle", filler, "tail b", nullptr)));
    deliver("INBOX", 2, "Note", test_keep(g_strconcat("a head", filler, "tail b", nullptr)));
    index_folder("INBOX");
    ck_assert_str_eq(search("INBOX", "zmiddlez"), "1");
    ck_assert_str_eq(search("INBOX", "\"ztail b\" \"a headz\""), "1:2");
    ck_assert_str_eq(search("INBOX", test_keep(g_strconcat(filler + 290000, "m", nullptr))), "1");
}
END_TEST

/* Positions are encoded in one way for few, and held in memory in another for many. */
START_TEST(the_last_of_any_number_of_occurrences_is_found)
{
    start();
    g_autoptr(GString) text = g_string_new(nullptr);
    for (uint32_t uid = 1; uid <= 70; uid++) {
        g_string_append(text, "again ");
        deliver("INBOX", uid, "Note", test_keep(g_strconcat(text->str, "done", nullptr)));
    }
    index_folder("INBOX");
    ck_assert_str_eq(search("INBOX", "\"again done\""), "1:70");
    ck_assert_str_eq(search("INBOX", "\"again again again done\""), "3:70");
    ck_assert_str_eq(search("INBOX", "\"done again\""), "");
}
END_TEST

/* Long lists have many blocks, and a phrase steps over most of them. */
START_TEST(phrases_are_exact_in_long_lists_before_and_after_merges)
{
    start();
    config->commit_limit = 150;
    MS_AUTO_UIDS struct ms_uids sevens = {};
    for (uint32_t uid = 1; uid <= 700; uid++) {
        const char *order = uid % 7 == 0 ? "red, green" : "green, red";
        deliver("INBOX", uid, "Note", test_keep(g_strdup_printf("%s n%un, red", order, uid)));
        if (uid % 7 == 0 && uid != 70)
            ms_uids_add(&sevens, uid);
    }
    g_autoptr(GString) expected = g_string_new(nullptr);
    ms_uids_format(&sevens, expected);
    index_folder("INBOX");
    expunge("INBOX", 70);
    ck_assert_uint_eq(take_inventory().segments, 5);
    for (int round = 0; round < 3; round++) {
        ck_assert_str_eq(search("INBOX", "\"red, green\""), expected->str);
        ck_assert_str_eq(search("INBOX", "\"green n693n, red\""), "693");
        ck_assert_str_eq(search("INBOX", "\"green n692n, red\""), "");
        ck_assert_str_eq(search("INBOX", "from:office@example.org n129n"), "129");
        tidy(round > 0);
        ck_assert_uint_eq(take_inventory().segments, 1);
        assert_ok(ms_service_check(service, USER, &err));
    }
    ck_assert_uint_eq(take_inventory().documents, 699);
}
END_TEST

START_TEST(a_copy_or_move_indexes_nothing_again)
{
    start();
    const char *first = deliver("INBOX", 1, "Note", "parcel");
    const char *second = deliver("INBOX", 2, "Note", "letter");
    index_folder("INBOX");

    /* One move has its expunge before the new UID, and the other after. */
    ck_assert_int_eq(unlink(first), 0);
    expunge("INBOX", 1);
    follow_up();
    ck_assert_str_eq(search("INBOX", "parcel"), "");
    deliver("Archive", 5, "Note", "parcel");
    deliver("Archive", 6, "Note", "letter");
    deliver("Copies", 1, "Note", "letter");
    ck_assert_uint_eq(index_folder("Archive") + index_folder("Copies"), 3);
    ck_assert_int_eq(unlink(second), 0);
    expunge("INBOX", 2);
    follow_up();

    ck_assert_uint_eq(take_inventory().segments, 1);
    ck_assert_uint_eq(take_inventory().documents, 2);
    ck_assert_str_eq(search("Archive", "parcel"), "5");
    ck_assert_str_eq(search("Copies", "letter"), "1");
    expunge("Archive", 6);
    tidy(true);
    ck_assert_str_eq(search("Copies", "letter"), "1");
}
END_TEST

static void deliver_many_words(uint32_t uid)
{
    GString *body = g_string_new("parcel");
    for (uint32_t i = 0; i < 30000; i++)
        g_string_append_printf(body, " %u", uid * 100000 + i);
    deliver("INBOX", uid, "Note", test_keep(g_string_free(body, FALSE)));
}

START_TEST(a_delivery_and_an_optimize_come_between_the_steps_of_a_merge)
{
    fixture_configure(engine_number("lmdb"));
    config->engine_settings.lmdb.batch_mb = 1;
    config->scan_time_ms = 0;
    fixture_open();
    for (uint32_t uid = 1; uid <= 6; uid++)
        deliver_many_words(uid);
    index_folder("INBOX");
    ck_assert_uint_eq(take_inventory().segments, 6);

    bool more = false;
    assert_ok(ms_service_tidy(service, USER, false, &more, &err));
    ck_assert(more);
    ck_assert_uint_eq(take_inventory().segments, 6);
    deliver("INBOX", 7, "Note", "parcel");
    index_folder("INBOX");
    expunge("INBOX", 2);
    ck_assert_str_eq(search("INBOX", "parcel"), "1,3:7");

    uint64_t size = ms_tree_size(index_dir());
    tidy(true);
    ck_assert_uint_eq(take_inventory().segments, 1);
    ck_assert_uint_eq(take_inventory().documents, 6);
    ck_assert_uint_lt(ms_tree_size(index_dir()), size);
    ck_assert_str_eq(search("INBOX", "\"629998 629999\""), "6");
}
END_TEST

static float score_of(const char *query, uint32_t uid)
{
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result = search_with(
        (struct ms_search){.mailbox = FOLDER("INBOX"), .reply = MS_REPLY_SCORES}, query);
    const struct ms_folder_result *folder = result->folders->pdata[0];
    ck_assert_uint_ge(folder->scores->len, uid);
    return g_array_index(folder->scores, struct ms_uid_score, uid - 1).score;
}

START_TEST(words_that_stand_closer_rank_higher)
{
    start();
    deliver("INBOX", 1, "Note", "harbour one two six permit");
    deliver("INBOX", 2, "Note", "one permit harbour two six");
    deliver("INBOX", 3, "Note", "one harbour two permit six");
    index_folder("INBOX");
    ck_assert_float_gt(score_of("harbour permit", 2), score_of("harbour permit", 3));
    ck_assert_float_gt(score_of("harbour permit", 3), score_of("harbour permit", 1));
    ck_assert_float_eq(score_of("harbour", 1), score_of("harbour", 2));
}
END_TEST

START_TEST(a_word_found_in_two_ways_counts_once)
{
    start();
    /* Both hold "cat" as a prefix; "cats" has its stem too, and "cáts" has it twice over. */
    deliver("INBOX", 1, "Note", "cats");
    deliver("INBOX", 2, "Note", "cáts");
    deliver("INBOX", 3, "Note", "cat.");
    index_folder("INBOX");
    ck_assert_float_eq(score_of("cat", 1), score_of("cat", 2));
    ck_assert_float_lt(score_of("cat", 1), score_of("cat", 3));
}
END_TEST

START_TEST(switching_engines_keeps_searches_right)
{
    static const char *const engines[] = {"flatcurve", "lmdb", "flatcurve"};
    deliver("INBOX", 1, "Note", "harbour permit");
    deliver("INBOX", 2, "Note", "permit harbour");
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        fixture_start(engine_number(engines[i]));
        if (i == 0)
            index_folder("INBOX");
        ck_assert_str_eq(lookup(FOLDER("INBOX"), "\"harbour permit\""), "1");
        follow_up();
        ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 2);
        const char *shards = test_keep(g_build_filename(index_dir(), "flatcurve", nullptr));
        ck_assert_int_eq(g_file_test(shards, G_FILE_TEST_EXISTS), i != 1);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, header_names_and_values_are_told_apart);
    tcase_add_test(tests, a_very_long_word_is_found_by_any_piece);
    tcase_add_test(tests, the_last_of_any_number_of_occurrences_is_found);
    tcase_add_test(tests, phrases_are_exact_in_long_lists_before_and_after_merges);
    tcase_add_test(tests, a_copy_or_move_indexes_nothing_again);
    tcase_add_test(tests, a_delivery_and_an_optimize_come_between_the_steps_of_a_merge);
    tcase_add_test(tests, words_that_stand_closer_rank_higher);
    tcase_add_test(tests, a_word_found_in_two_ways_counts_once);
    tcase_add_test(tests, switching_engines_keeps_searches_right);
}
