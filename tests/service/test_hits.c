/* Ranked and paged hits, on every engine. */
#include "service/fixture.h"

/* The page as "INBOX:2 INBOX:1+Archive:1". */
static const char *page_of(struct ms_search search, const char *query)
{
    search.reply = MS_REPLY_HITS;
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = search_with(search, query);
    GString *text = g_string_new(nullptr);
    for (guint i = 0; i < result->hits->len; i++) {
        const struct ms_hit *hit = result->hits->pdata[i];
        for (guint j = 0; j < hit->places->len; j++) {
            const struct ms_hit_place *place = &g_array_index(hit->places, struct ms_hit_place, j);
            g_string_append_printf(text, "%s%s:%u",
                                   j > 0   ? "+"
                                   : i > 0 ? " "
                                           : "",
                                   place->folder->name, place->uid);
        }
    }
    return test_keep(g_string_free(text, FALSE));
}

static void deliver_dated(uint32_t uid, int day, const char *body)
{
    test_deliver(USER, "INBOX", uid,
                 test_keep(g_strdup_printf("Date: %d Mar 2024 10:00:00 +0000\n\n%s\n", day, body)));
}

START_TEST(subject_then_whole_word_then_prefix_then_infix)
{
    fixture_start(_i);
    deliver("INBOX", 1, "Note", "a portxx b");
    deliver("INBOX", 2, "port", "a yyyyyy b");
    deliver("INBOX", 3, "Note", "a xportx b");
    deliver("INBOX", 4, "Note", "a port y b");
    index_folder("INBOX");
    ck_assert_str_eq(page_of((struct ms_search){}, "port"), "INBOX:2 INBOX:4 INBOX:1 INBOX:3");
}
END_TEST

START_TEST(a_rare_word_counts_for_more)
{
    fixture_start(_i);
    deliver("INBOX", 1, "Note", "rare1");
    for (uint32_t uid = 2; uid <= 4; uid++)
        deliver("INBOX", uid, test_keep(g_strdup_printf("No %u", uid)), "usual");
    index_folder("INBOX");
    ck_assert_str_eq(page_of((struct ms_search){.limit = 1}, "usual OR rare1"), "INBOX:1");
}
END_TEST

START_TEST(pages_and_count_agree_with_the_full_set)
{
    fixture_start(_i);
    for (uint32_t uid = 1; uid <= 23; uid++)
        deliver_dated(uid, 1 + (int)(uid % 4),
                      test_keep(g_strdup_printf("parcel %u", uid % 7 * 1000 + uid)));
    index_up_to("INBOX", 20);
    for (enum ms_sort sort = MS_SORT_RELEVANCE; sort <= MS_SORT_DATE; sort++) {
        g_autoptr(GString) pages = g_string_new(nullptr);
        for (uint32_t offset = 0; offset < 23; offset += 3) {
            struct ms_search page = {.sort = sort, .offset = offset, .limit = 3};
            g_string_append_printf(pages, "%s%s", offset > 0 ? " " : "", page_of(page, "parcel"));
        }
        ck_assert_str_eq(pages->str, page_of((struct ms_search){.sort = sort}, "parcel"));
    }
    ck_assert_str_eq(page_of((struct ms_search){.sort = MS_SORT_DATE, .limit = 2}, "parcel"),
                     "INBOX:23 INBOX:19");
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS, .offset = 99, .limit = 1}, "parcel");
    ck_assert_uint_eq(result->total, 23);
    ck_assert_uint_eq(result->hits->len, 0);
}
END_TEST

START_TEST(copies_are_one_hit_whatever_their_line_ends)
{
    fixture_start(_i);
    test_deliver(USER, "INBOX", 1, "Subject: Note\n\nparcel\n");
    test_deliver(USER, "INBOX", 2, "Subject: Note\n\nparcel\n");
    test_deliver(USER, "Archive", 7, "Subject: Note\r\n\r\nparcel\r\n");
    const char *all = "INBOX:1+INBOX:2+Archive:7";
    ck_assert_str_eq(page_of((struct ms_search){}, "parcel"), all);
    index_up_to("INBOX", 1);
    ck_assert_str_eq(page_of((struct ms_search){}, "parcel"), all);
    index_folder("INBOX");
    index_folder("Archive");
    ck_assert_str_eq(page_of((struct ms_search){}, "parcel"), all);
    ck_assert_str_eq(page_of((struct ms_search){.mailbox = FOLDER("INBOX")}, "parcel"),
                     "INBOX:2 INBOX:1");
    expunge("INBOX", 1);
    ck_assert_str_eq(page_of((struct ms_search){}, "parcel"), "INBOX:2+Archive:7");
}
END_TEST

START_TEST(a_hit_shows_its_message)
{
    fixture_start(_i);
    deliver("INBOX", 1, "=?utf-8?Q?Gr=C3=BC=C3=9Fe?=", "The café opens.");
    index_folder("INBOX");
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS, .snippets = true}, "cafe");
    ck_assert_uint_eq(result->hits->len, 1);
    const struct ms_hit *hit = result->hits->pdata[0];
    ck_assert_str_eq(hit->from, "Office <office@example.org>");
    ck_assert_str_eq(hit->subject, "Grüße");
    ck_assert_str_eq(hit->snippet, "The café opens.");
    ck_assert_uint_eq(g_array_index(hit->highlights, struct ms_highlight, 0).start, 4);
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, subject_then_whole_word_then_prefix_then_infix);
    add_engine_test(tests, a_rare_word_counts_for_more);
    add_engine_test(tests, pages_and_count_agree_with_the_full_set);
    add_engine_test(tests, copies_are_one_hit_whatever_their_line_ends);
    add_engine_test(tests, a_hit_shows_its_message);
}
