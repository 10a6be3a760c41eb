/* What the keys for searching and indexing do. */
#include <sys/inotify.h>

#include "base/metrics_block.h"
#include "base/scope.h"
#include "service/config/exclusions.h"
#include "service/fixture.h"
#include "service/indexing/sweep.h"

/* Opens the service with these lines under "fts:", on the fixture's mail and index. */
static void open_with(const char *engine, const char *lines)
{
    if (config == nullptr)
        fixture_configure(0);
    const char *text = test_keep(g_strdup_printf(
        "fts:\n  fts_engine: %s\n  fts_mail_location: %s\n  fts_state_dir: %s\n  %s\n", engine,
        config->mail_location, config->state_dir, lines));
    g_autofree char *index_root = g_steal_pointer(&config->index_root);
    ms_service_close(&service);
    ms_config_free(&config);
    test_write(test_path("m.yaml"), text, -1);
    assert_ok(ms_config_load(test_path("m.yaml"), &config, &err));
    config->index_root = g_steal_pointer(&index_root);
    fixture_open();
}

static void index_bodies(const char *const *bodies)
{
    for (uint32_t i = 0; bodies[i] != nullptr; i++)
        deliver("INBOX", i + 1, "", bodies[i]);
    index_folder("INBOX");
}

static const char *unsettled(const char *query)
{
    config->scan_time_ms = 0;
    const char *uids = search("INBOX", query);
    config->scan_time_ms = 60000;
    return uids;
}

#define STOPWORDS "language_filters: [lowercase, stopwords, snowball]"
#define DETECT "fts_detect_language: true"
#define MIN_SIZE "fts_flatcurve_min_term_size: 4"
#define WORD_SIZE "language_tokenizer_generic_token_maxlen: 12"
#define ADDRESS_SIZE "fts_language_tokenizer_address_token_maxlen: 20"

static const struct {
    const char *setting;
    const char *query;
    const char *by_index;
    const char *settled;
} omissions[] = {
    {"", "body:the", "1:3", "1:3"},
    {STOPWORDS, "body:the", "2 ?1,3", "1:3"},
    {STOPWORDS, "body:hei", "4 ?1,3", "3:4"},
    {STOPWORDS, "body:having", " ?1,3", "3"},
    {STOPWORDS, "-body:the", "4:5 ?1,3", "4:5"},
    {STOPWORDS, "body:lamp", "1", "1"},
    {STOPWORDS, "body:\"the lamp\"", " ?1", "1"},
    {MIN_SIZE, "body:ru", " ?1,3,5", "3"},
    {MIN_SIZE, "body:running", " ?1,3,5", "3"},
    {MIN_SIZE, "body:lamp", "1", "1"},
    {MIN_SIZE, "body:票", "2", "2"},
    {WORD_SIZE, "body:kosten", " ?4", "4"},
    {WORD_SIZE, "body:lamp", "1 ?4", "1"},
    {ADDRESS_SIZE, "body:payable", " ?5", "5"},
    {ADDRESS_SIZE, "body:write", "5", "5"},
};

START_TEST(a_word_that_is_left_out_makes_maybes)
{
    open_with("flatcurve", omissions[_i].setting);
    index_bodies((const char *[]){"the lamp", "another 票", "have their run",
                                  "Heizkostenabrechnung", "write accounts-payable@example.org",
                                  nullptr});
    ck_assert_str_eq(unsettled(omissions[_i].query), omissions[_i].by_index);
    ck_assert_str_eq(search("INBOX", omissions[_i].query), omissions[_i].settled);
}
END_TEST

START_TEST(lmdb_leaves_nothing_out)
{
    open_with("lmdb", STOPWORDS "\n  " MIN_SIZE "\n  fts_flatcurve_substring_search: false");
    index_bodies((const char *[]){"the lamp", "a lantern", nullptr});
    ck_assert_str_eq(unsettled("body:he"), "1");
}
END_TEST

static const struct {
    const char *detection;
    const char *by_index;
} detections[] = {
    {"", "1 ?2"},
    {"fts_detection_min_runes: 500", "1:2"},
    {"fts_detection_sample_bytes: 2", "1:2"},
};

START_TEST(a_part_loses_the_stopwords_of_its_language)
{
    open_with("flatcurve", test_keep(g_strconcat(STOPWORDS "\n  languages: [en, de]\n  ",
                                                 detections[_i].detection, nullptr)));
    index_bodies((const char *[]){
        "They say that the old engines never die, and that they only need a little more oil.",
        "Wir schicken Ihnen die Rechnung für den März und bitten um eine schnelle Überweisung.",
        nullptr});
    ck_assert_str_eq(unsettled("body:die"), detections[_i].by_index);
}
END_TEST

static const struct {
    const char *settings;
    const char *english;
    const char *german;
} stemmings[] = {
    {"languages: [en, German, uk]", "1", "2"},
    {"languages: [en, de]\n  fts_language_filters_override: {deu: [lowercase]}", "1", ""},
    {"languages: [en, de]\n  language_filters: []\n  fts_language_filters_override: {de: snowball}",
     "", "2"},
    {"languages: [uk]", "", ""},
};

START_TEST(only_languages_with_snowball_have_stems)
{
    open_with(ms_engine_drivers[_i % 2]->name, stemmings[_i / 2].settings);
    index_bodies((const char *[]){"Delivery", "das Haus", nullptr});
    ck_assert_str_eq(search("INBOX", "body:deliveries"), stemmings[_i / 2].english);
    ck_assert_str_eq(search("INBOX", "body:Häusern"), stemmings[_i / 2].german);
    ck_assert_str_eq(search("INBOX", "body:DELIVERY"), "1");
}
END_TEST

static const struct {
    const char *rule;
    const char *query;
    const char *found;
} prefixes[] = {
    {"yes", "ware", "2"},
    {"yes", "soft", "1"},
    {"yes", "\"ree soft\"", ""},
    {"yes", "\"free soft\"", "1"},
    {"yes", "票", "3"},
    {"no", "soft", ""},
    {"no", "software", "1"},
    {"no", "\"free soft\"", ""},
    {"no", "softwares", "1"},
    {"false", "-body:soft", "1:3"},
    {"4", "sof", ""},
    {"4", "soft", "1"},
    {"2-3", "sof", "1"},
    {"2-3", "soft", ""},
    {"4", "дом", ""},
    {"3", "дом", "3"},
};

START_TEST(index_and_scan_match_word_starts_alike)
{
    open_with("flatcurve", test_keep(g_strconcat("fts_flatcurve_substring_search: false\n"
                                                 "  fts_flatcurve_prefix_search: ",
                                                 prefixes[_i].rule, nullptr)));
    const char *const bodies[] = {"free software", "e-warehouse", "发票 домашний"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(bodies); i++)
        deliver("INBOX", i + 1, "", bodies[i]);
    ck_assert_str_eq(search("INBOX", prefixes[_i].query), prefixes[_i].found);
    index_folder("INBOX");
    ck_assert_str_eq(search("INBOX", prefixes[_i].query), prefixes[_i].found);
}
END_TEST

static const struct {
    const char *engine;
    const char *before;
    const char *after;
    bool rebuilds;
} changes[] = {
    {"flatcurve", "", STOPWORDS, true},
    {"flatcurve", "", MIN_SIZE, true},
    {"flatcurve", "", WORD_SIZE, true},
    {"flatcurve", "", ADDRESS_SIZE, true},
    {"flatcurve", "", "languages: [en, de]", true},
    {"flatcurve", STOPWORDS, STOPWORDS "\n  languages: [en, uk]", true},
    {"flatcurve", STOPWORDS "\n  languages: [en, uk]",
     STOPWORDS "\n  languages: [en, uk]\n  fts_detection_min_runes: 3", true},
    {"flatcurve", STOPWORDS, STOPWORDS "\n  fts_detection_min_runes: 3", false},
    {"flatcurve", "", "languages: [English, uk]", false},
    {"flatcurve", "", "fts_flatcurve_min_term_size: 0", false},
    {"flatcurve", "", "fts_flatcurve_substring_search: false\n  fts_search_strict: true", false},
    {"flatcurve", "", "fts_flatcurve_rotate_count: 9\n  fts_prefetch_depth: 9", false},
    {"lmdb", "", "language_filters: [lowercase]", true},
    {"lmdb", "", "fts_detection_min_runes: 3", false},
    {"lmdb", DETECT, DETECT "\n  fts_detection_min_runes: 3", true},
    {"flatcurve", DETECT, DETECT "\n  fts_detection_sample_bytes: 2K", true},
    {"lmdb", "", STOPWORDS "\n  " MIN_SIZE "\n  " WORD_SIZE, false},
};

START_TEST(only_what_shapes_an_index_rebuilds_it)
{
    open_with(changes[_i].engine, changes[_i].before);
    index_bodies((const char *[]){"the lamp", nullptr});
    open_with(changes[_i].engine, changes[_i].after);
    ck_assert_uint_eq(index_folder("INBOX"), changes[_i].rebuilds ? 1 : 0);
}
END_TEST

#define SPECIAL_USES "\nprotocol: {imap: {imap_special_use_defaults: {Spam (1): '\\Junk'}}}"

static const struct {
    const char *list;
    const char *folder;
    bool is_excluded;
} exclusions[] = {
    {"[]", "INBOX", false},
    {"[INBOX]", "inbox", true},
    {"[Lists]", "lists", false},
    {"[Lists]", "Lists.a", false},
    {"['Lists.*']", "Lists.a", true},
    {"['Lists.*']", "Lists/a", true},
    {"['Lists/*']", "Lists.a", true},
    {"['Lists.*']", "Lists", false},
    {"['Lists.*']", "Lists.a.b", false},
    {"['Lists.*']", "Listsxa", false},
    {"['a?b', 'a[!x]b']", "a.b", false},
    {"['B?cher']", "Bu\u0308cher", true},
    {"['20[01][0-9]']", "2019", true},
    {"['20[01][0-9]']", "2021", false},
    {"['a\\*']", "a*", true},
    {"['a\\*']", "ab", false},
    {"Junk Mail, Old", "Junk Mail", true},
    {"['*']", "\xff", false},
    {"['\\Junk']", "Junk", true},
    {"['\\junk']" SPECIAL_USES, "Spam (1)", true},
    {"['\\Junk']" SPECIAL_USES, "Junk", false},
};

START_TEST(exclusions_match_names_and_flags)
{
    open_with("lmdb",
              test_keep(g_strconcat("fts_autoindex_exclude: ", exclusions[_i].list, nullptr)));
    ck_assert_int_eq(ms_exclusions_match(config, exclusions[_i].folder),
                     exclusions[_i].is_excluded);
}
END_TEST

START_TEST(exclusions_follow_the_personal_namespace)
{
    MS_AUTO(ms_config_free) struct ms_config *own = nullptr;
    test_write(test_path("m.yaml"),
               "namespaces: [{type: personal, separator: /, prefix: Mail/}]\n"
               "fts: {fts_engine: lmdb, fts_autoindex_exclude: [Lists/*, Old]}\n",
               -1);
    assert_ok(ms_config_load(test_path("m.yaml"), &own, &err));
    ck_assert(ms_exclusions_match(own, "Lists/example.org"));
    ck_assert(ms_exclusions_match(own, "Mail/Lists/a"));
    ck_assert(ms_exclusions_match(own, "Mail/Old"));
    ck_assert(!ms_exclusions_match(own, "Lists/a/b"));
}
END_TEST

START_TEST(the_sweep_passes_over_excluded_folders)
{
    open_with("lmdb", "fts_autoindex_exclude: [Junk]");
    deliver("INBOX", 1, "", "");
    deliver("Junk", 1, "", "");
    assert_ok(ms_service_sweep(service, USER, &err));
    follow_up();
    ck_assert_uint_eq(checkpoint(FOLDER("INBOX")), 1);
    ck_assert_uint_eq(checkpoint(FOLDER("Junk")), 0);
}
END_TEST

/* A message is opened once for the kernel and once for the pass, and once more if it did not fit.
 */
static const struct {
    const char *settings;
    const char *opened;
    int stalls;
} prefetches[] = {
    {"", "1234", 0},
    {"fts_prefetch_depth: 3", "12314234", 0},
    {"fts_prefetch_depth: 3\n  fts_prefetch_max_bytes: 5K", "1231342434", 2},
    {"fts_prefetch_depth: 3\n  fts_prefetch_max_bytes: 1", "12123234344", 3},
};

START_TEST(prefetch_keeps_to_its_depth_and_bytes)
{
    open_with("lmdb", prefetches[_i].settings);
    MS_AUTO_FD int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    g_autofree char *body = g_strnfill(2000, '-');
    /* A new watcher numbers its watches from 1. Closes keep it from merging two opens. */
    for (int uid = 1; uid <= 4; uid++)
        ck_assert_int_eq(inotify_add_watch(watcher, deliver("INBOX", (uint32_t)uid, "", body),
                                           IN_OPEN | IN_CLOSE),
                         uid);
    static struct ms_metrics metrics;
    ms_metrics_use(&metrics);
    ck_assert_uint_eq(index_folder("INBOX"), 4);
    int64_t stalls = 0;
    for (size_t i = 0; i <= MS_METRIC_BOUNDS_MAX; i++)
        stalls += metrics.cells[MS_METRIC_PREFETCH_STALL].hits[i];
    ck_assert_int_eq(stalls, prefetches[_i].stalls);

    g_autoptr(GString) opened = g_string_new(nullptr);
    for (struct inotify_event event; read(watcher, &event, sizeof event) > 0;) {
        if (event.mask == IN_OPEN)
            g_string_append_printf(opened, "%d", event.wd);
    }
    ck_assert_str_eq(opened->str, prefetches[_i].opened);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, prefetch_keeps_to_its_depth_and_bytes, 0, G_N_ELEMENTS(prefetches));
    tcase_add_test(tests, the_sweep_passes_over_excluded_folders);
    tcase_add_test(tests, exclusions_follow_the_personal_namespace);
    tcase_add_test(tests, lmdb_leaves_nothing_out);
    tcase_add_loop_test(tests, a_word_that_is_left_out_makes_maybes, 0, G_N_ELEMENTS(omissions));
    tcase_add_loop_test(tests, a_part_loses_the_stopwords_of_its_language, 0,
                        G_N_ELEMENTS(detections));
    tcase_add_loop_test(tests, only_languages_with_snowball_have_stems, 0,
                        2 * G_N_ELEMENTS(stemmings));
    tcase_add_loop_test(tests, index_and_scan_match_word_starts_alike, 0, G_N_ELEMENTS(prefixes));
    tcase_add_loop_test(tests, only_what_shapes_an_index_rebuilds_it, 0, G_N_ELEMENTS(changes));
    tcase_add_loop_test(tests, exclusions_match_names_and_flags, 0, G_N_ELEMENTS(exclusions));
}
