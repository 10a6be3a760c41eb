/* What the flatcurve engine proves, what it leaves to the scan, and that it never loses a match. */
#include "flatcurve_fixture.h"
#include "query/scan.h"

START_TEST(one_piece_is_definite_in_its_field)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    fixture_write(f, 1, "subject: hardware\nx-mailer: pigeon\nfree software");
    fixture_write(f, 2, "from: warehouse@example.org\nx-note: \nc++ costs 5 €");
    fixture_write(f, 3, "cc: pigeon\nbcc: owl\n+malware.pdf");
    fixture_index(f, "1:3");
    fixture_expect(f, "body", "ware", "1");
    fixture_expect(f, "text", "ware", "1:3");
    fixture_expect(f, "subject", "ware", "1");
    fixture_expect(f, "from", "ware", "2");
    fixture_expect(f, "bcc", "owl", "3");
    fixture_expect(f, "cc", "owl", "");
    fixture_expect(f, "text", "mailer", "1");
    fixture_expect(f, "subject", "subject", "");
    fixture_expect(f, "body", "€", "2");
    fixture_expect(f, "body", "+", "2");
    fixture_expect(f, "x-note", "", "2");
    fixture_expect(f, "x-mailer", "pigeon", "?1");
    fixture_expect(f, "x-note", "pigeon", "");
}
END_TEST

START_TEST(several_pieces_narrow_by_their_ends_and_followers)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    fixture_write(f, 1, "carefree softwares");
    fixture_write(f, 2, "freedom software");
    fixture_write(f, 3, "free microsoftware, c");
    fixture_write(f, 4, "东京都 in c++");
    fixture_write(f, 5, "京东 京都");
    fixture_write(f, 6, "subject: software\nfree beer and software");
    fixture_index(f, "1:6");
    fixture_expect(f, "body", "free software", "?1");
    fixture_expect(f, "text", "subject: soft", "?6");
    fixture_expect(f, "body", "c++", "?4");
    fixture_expect(f, "body", "东", "4:5");
    fixture_expect(f, "body", "东京", "4");
    fixture_expect(f, "body", "东京都", "?4");
}
END_TEST

START_TEST(stems_count_in_body_and_text_only)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    fixture_write(f, 1, "she runs");
    fixture_write(f, 2, "subject: run");
    fixture_write(f, 3, "ils mangèrent");
    fixture_write(f, 4, "subject: ils mangèrent");
    fixture_index(f, "1:4");
    fixture_expect(f, "body", "running", "1");
    fixture_expect(f, "text", "running", "1:2");
    fixture_expect(f, "subject", "running", "");
    fixture_expect(f, "body", "mangeait", "3");
    fixture_expect(f, "text", "mangeait", "3:4");
}
END_TEST

START_TEST(long_words_and_names_stay_findable)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    g_autofree char *filler = g_strnfill(9000, 'x');
    g_autofree char *first = g_strconcat(filler, "needle", filler, nullptr);
    g_autofree char *second = g_strconcat(filler, "noodle", filler, nullptr);
    g_autofree char *header = g_strconcat(filler, ": value", nullptr);
    fixture_write(f, 1, first);
    fixture_write(f, 2, second);
    fixture_write(f, 3, header);
    fixture_index(f, "1:3");
    for (int round = 0; round < 2; round++) {
        fixture_expect(f, "body", "xneedlex", "1");
        fixture_expect(f, "body", second, "2");
        fixture_expect(f, filler, "", "3");
        fixture_tidy(f, true);
    }
}
END_TEST

START_TEST(a_message_with_too_many_words_is_a_maybe)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < 160000; i++)
        g_string_append_printf(text, "w%d ", i);
    fixture_write(f, 1, g_string_append(text, "last")->str);
    fixture_write(f, 2, "last");
    fixture_index(f, "1:2");
    fixture_expect(f, "body", "last", "2?1");
    fixture_expect(f, "body", "w123", "1");

    g_string_truncate(text, 150000); /* few enough words, but in a field with a high wdf */
    fixture_write(f, 1, g_string_append(g_string_prepend(text, "bcc: "), " last")->str);
    fixture_index(f, "1");
    fixture_expect(f, "text", "last", "2?1");

    fixture_write(f, 1, "short now");
    fixture_index(f, "1");
    fixture_expect(f, "body", "last", "2");
}
END_TEST

/* Summaries answer for one letter, and a phrase leaves the last few messages to the scan. */
START_TEST(a_broad_piece_misses_nothing)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(text, "aq%d ", i);
    g_autofree char *filler = g_strnfill(300, 'z');
    g_autofree char *long_word = g_strconcat(filler, "q", nullptr);
    fixture_write(f, 1, text->str);
    fixture_write(f, 2, "zzq");
    fixture_write(f, 3, "subject: zzq\nnothing");
    fixture_write(f, 4, long_word);
    fixture_write(f, 5, "q-header: none");
    fixture_index(f, "1:5");
    fixture_expect(f, "body", "q", "1:2,4");
    fixture_expect(f, "subject", "q", "3");
    fixture_expect(f, "text", "q", "1:5");
    fixture_expect(f, "body", "aq", "1");
    fixture_expect(f, "body", "zq", "2,4");

    fixture_write(f, 6, "zzq aq999");
    fixture_write(f, 7, "cc: жук\nto: фон");
    fixture_index(f, "6:7");
    fixture_expect(f, "body", "zzq aq", "?6");
    fixture_expect(f, "cc", "ж", "7");
    fixture_expect(f, "to", "ж", "");
}
END_TEST

START_TEST(weights_follow_field_fit_and_count)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    const char *best_first[] = {"subject: port", "port port", "port", "ports", "portal", "airport"};
    for (uint32_t uid = 1; uid <= 6; uid++) {
        fixture_write(f, uid, best_first[uid - 1]);
        fixture_index(f, (char[]){(char)('0' + uid), '\0'});
    }
    MS_AUTO(ms_query_free) struct ms_query *query = fixture_query(f, "text", "port");
    MS_AUTO(answer_clear) struct answer answer;
    assert_ok(fixture_match(f, nullptr, query, true, &answer, &err));
    for (uint32_t uid = 1; uid <= 6; uid++)
        ck_assert_float_gt(answer.frequency[uid], answer.frequency[uid + 1]);
    ck_assert_float_eq(answer.frequency[3], 1); /* although three vocabularies have the word */
}
END_TEST

static const char *const parts[] = {
    "run", "running", "e", "ing", "mangé", "mangèrent", "Straße", "42", " ",  " ",  " ", ", ",
    "++",  ".",       "€", "东",  "京",    "ไทย",       "й",      "@",  "->", "a ", ":",
};
static const char *const line_starts[] = {"", "", "+", "subject: ", "to: ", "x-a: ", "x-b: "};
static const char *const scopes[] = {"body", "text", "text", "subject", "to", "x-a"};

#define PICK(random, array) ((array)[g_rand_int_range((random), 0, G_N_ELEMENTS(array))])

static void write_random(struct fixture *f, GRand *random, uint32_t uid)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int lines = g_rand_int_range(random, 0, 5); lines > 0; lines--) {
        g_string_append(text, PICK(random, line_starts));
        for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
            g_string_append(text, PICK(random, parts));
        g_string_append_c(text, '\n');
    }
    fixture_write(f, uid, text->str);
}

enum {
    RANDOM_UIDS = 60
};

static void change_at_random(struct fixture *f, GRand *random)
{
    uint32_t first = (uint32_t)g_rand_int_range(random, 1, RANDOM_UIDS);
    uint32_t last = first + (uint32_t)g_rand_int_range(random, 0, 8);
    g_autofree char *uids = g_strdup_printf("%u:%u", first, last);
    int action = g_rand_int_range(random, 0, 10);
    if (action < 5) {
        for (uint32_t uid = first; uid <= last; uid++)
            write_random(f, random, uid);
        fixture_index(f, uids);
    } else if (action < 6) {
        fixture_flush_only(f, uids);
    } else if (action < 8) {
        fixture_expunge(f, uids);
    } else {
        fixture_tidy(f, action == 9);
    }
}

static void search_at_random(struct fixture *f, GRand *random)
{
    const char *text = f->documents[g_rand_int_range(random, 1, RANDOM_UIDS)].fields.text->str;
    int length = (int)g_utf8_strlen(text, -1);
    int start = g_rand_int_range(random, 0, length + 1);
    int end = start + g_rand_int_range(random, 1, 10);
    g_autofree char *typed = g_utf8_substring(text, start, MIN(end, length));
    const char *scope = PICK(random, scopes);
    MS_AUTO(ms_query_free) struct ms_query *query = fixture_query(f, scope, typed);
    if (query->value.len == 0 && query->value.field != MS_SEARCH_HEADER)
        return;

    MS_AUTO(answer_clear) struct answer answer;
    assert_ok(fixture_match(f, nullptr, query, g_rand_boolean(random), &answer, &err));
    for (uint32_t uid = 1; uid < RANDOM_UIDS + 8; uid++) {
        bool matches = ms_uids_contains(&f->mailbox->indexed, uid) &&
                       ms_scan_matches(query, &f->documents[uid], f->env.stemmer);
        if (!ms_uids_contains(&answer.maybe, uid) &&
            ms_uids_contains(&answer.definite, uid) != matches)
            ck_abort_msg("%s:\"%s\" is wrong about UID %u", scope, typed, uid);
    }
}

START_TEST(agrees_with_the_scan_through_random_changes)
{
    AUTO_FIXTURE struct fixture *f = fixture_new();
    f->settings.flatcurve.rotate_count = 6;
    f->settings.flatcurve.optimize_limit = 4;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    for (int round = 0; round < 50; round++) {
        change_at_random(f, random);
        for (int i = 0; i < 30; i++)
            search_at_random(f, random);
    }
    assert_ok(fixture_check(f, &err));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, one_piece_is_definite_in_its_field);
    tcase_add_test(tests, several_pieces_narrow_by_their_ends_and_followers);
    tcase_add_test(tests, stems_count_in_body_and_text_only);
    tcase_add_test(tests, long_words_and_names_stay_findable);
    tcase_add_test(tests, a_message_with_too_many_words_is_a_maybe);
    tcase_add_test(tests, a_broad_piece_misses_nothing);
    tcase_add_test(tests, weights_follow_field_fit_and_count);
    tcase_add_loop_test(tests, agrees_with_the_scan_through_random_changes, 0, 3);
}
