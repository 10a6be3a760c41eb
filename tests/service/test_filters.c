/* Filters give one answer from the scan and from the index, on every engine. */
#include "query/parse.h"
#include "service/fixture.h"

#define PARTS(date, part)                                                                  \
    "Date: " date "\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nThe invoice for " \
    "the last three months is attached to this message.\n--b\n" part "\n\nAAAA\n--b--\n"

static const char *const mail[] = {
    "Date: 28 Feb 2026 23:59:59 +0000\nList-Id: Tools <tools.example.org>\n\n"
    "Die Rechnung für die letzten drei Monate schicken wir Ihnen morgen mit der Post.\n",
    PARTS("1 Mar 2026 00:00:00 +0000",
          "Content-Type: application/pdf; name=\"=?utf-8?q?M=C3=A4rz.PDF?=\""),
    PARTS("2 Mar 2026 01:00:00 +0200", "Content-Type: image/png; name=logo.png\nContent-ID: <1>"),
    PARTS("1 Jan 2027 12:00:00 +0000", "Content-Type: application/pgp-signature; name=s.asc"),
    "Date: 2 Jan 2027 12:00:00 +0000\n\nThey say label:seen and list::sort, or size:5.\n",
};

static const char *const answers[][2] = {
    {"before:2026-03-01", "1"}, {"after:2026/3/1 before:2026-03-02", "2:3"},
    {"after:2027", "4:5"},      {"after:2026-03 before:2026-03-01T01:00:01+01:00", "2"},
    {"smaller:100", "5"},       {"larger:0.16K -larger:1MB", "2:4"},
    {"has:attachment", "2"},    {"-HAS:attachment invoice", "3:4"},
    {"filename:marz.pdf", "2"}, {"filename:(.png OR .asc)", "3:4"},
    {"filename:invoice", ""},   {"list:tools.example", "1"},
    {"lang:german", "1"},       {"-lang:de", "2:5"},
    {"in:inbox", "1:5"},        {"in:Archive OR lang:de", "1"},
    {"\"label:seen\"", "5"},    {"body:label:seen size:5 list::sort", "5"},
    {"label:seen", ""},
};

static void check_answers(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        const char *found = search("INBOX", answers[i][0]);
        ck_assert_msg(strcmp(found, answers[i][1]) == 0, "%s finds %s", answers[i][0], found);
    }
}

static void start_with_mail(int engine, const char *key, const char *value)
{
    fixture_configure(engine);
    assert_ok(ms_config_override(config, "languages", "en, de", &err));
    assert_ok(ms_config_override(config, key, value, &err));
    fixture_open();
    for (uint32_t i = 0; i < G_N_ELEMENTS(mail); i++)
        test_deliver(USER, "INBOX", i + 1, mail[i]);
}

START_TEST(the_scan_and_the_index_agree)
{
    start_with_mail(_i, "fts_detect_language", "false");
    check_answers();
    index_folder("INBOX");
    check_answers();
    config->scan_time_ms = 0;
    ck_assert_str_eq(search("INBOX", "filename:pdf has:attachment larger:1 before:2030"), "2");
    ck_assert_str_eq(search("INBOX", "lang:de"), " ?1:5");
}
END_TEST

START_TEST(languages_can_be_detected_while_indexing)
{
    start_with_mail(_i, "fts_detect_language", "true");
    index_folder("INBOX");
    config->scan_time_ms = 0;
    ck_assert_str_eq(search("INBOX", "lang:de"), "1");
}
END_TEST

START_TEST(the_catalog_tier_gives_the_same_answers)
{
    start_with_mail(_i, "fts_catalog_only", "INBOX");
    index_folder("INBOX");
    check_answers();
    follow_up();
    check_answers();
}
END_TEST

static const char *places_of(const char *query)
{
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS}, query);
    ck_assert_uint_eq(result->hits->len, 1);
    const GArray *places = ((struct ms_hit *)result->hits->pdata[0])->places;
    GString *names = g_string_new(nullptr);
    for (guint i = 0; i < places->len; i++)
        g_string_append_printf(names, "%s ",
                               g_array_index(places, struct ms_hit_place, i).folder->name);
    return test_keep(g_string_free(names, FALSE));
}

START_TEST(in_chooses_among_the_copies_of_a_message)
{
    fixture_start(_i);
    static const char *const folders[] = {"INBOX", "Trash", "Work.Tax"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        deliver(folders[i], 1, "Fruit", "a ripe quince");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        index_folder(folders[i]);
        ck_assert_str_eq(places_of("quince in:work/tax"), "Work.Tax ");
        ck_assert_str_eq(places_of("\"ripe quince\" -in:Trash"), "INBOX Work.Tax ");
        ck_assert_str_eq(places_of("(in:INBOX pear) OR (in:Trash quince)"), "Trash ");
        ck_assert_str_eq(places_of("NOT (in:INBOX OR in:Trash)"), "Work.Tax ");
    }
}
END_TEST

START_TEST(optimize_erases_the_file_names_of_expunged_mail)
{
    start_with_mail(_i, "fts_detect_language", "false");
    index_folder("INBOX");
    expunge("INBOX", 2);
    tidy(true);
    g_autoptr(GPtrArray) files = index_files();
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *data = nullptr;
        size_t len;
        ck_assert(g_file_get_contents(files->pdata[i], &data, &len, nullptr));
        ck_assert_ptr_null(memmem(data, len, "marz", strlen("marz")));
    }
}
END_TEST

static const char *const errors[][2] = {
    {"a before:tuesday", "column 10: this is no date"},
    {"after:2026-02-30", "no date"},
    {"larger:5X", "no size"},
    {"smaller:-1", "no size"},
    {"has:wings", "only has:attachment"},
    {"lang:xx", "no language"},
    {"label:a//b", "a label's name"},
    {"label:\"\"", "a label's name"},
    {"a -boost:label:b", "only raises the rank"},
    {"a OR boost:label:b", "only raises the rank"},
};

START_TEST(a_bad_filter_is_refused)
{
    struct ms_query *query;
    assert_fails(ms_query_parse(errors[_i][0], &query, &err), MS_INVALID, errors[_i][1]);
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, the_scan_and_the_index_agree);
    add_engine_test(tests, languages_can_be_detected_while_indexing);
    add_engine_test(tests, the_catalog_tier_gives_the_same_answers);
    add_engine_test(tests, in_chooses_among_the_copies_of_a_message);
    add_engine_test(tests, optimize_erases_the_file_names_of_expunged_mail);
    tcase_add_loop_test(tests, a_bad_filter_is_refused, 0, G_N_ELEMENTS(errors));
}
