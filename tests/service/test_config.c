/* The configuration file: as people write it, as they get it wrong, and as the manual has it. */
#include "base/scope.h"
#include "service/config/config_keys.h"
#include "support/test.h"

#define START "fts:\n  fts_engine: flatcurve\n"

static enum ms_status load(const char *text, struct ms_config **config_r, struct ms_error *err)
{
    test_write(test_path("m.yaml"), text, -1);
    return ms_config_load(test_path("m.yaml"), config_r, err);
}

START_TEST(each_key_reaches_its_setting)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    assert_ok(load(START "  fts_listen: unix:/s\n"
                         "  fts_mail_location: maildir:/m/%d/%n:LAYOUT=fs\n"
                         "  fts_index_root: posix:prefix=/i/%u\n"
                         "  fts_state_dir: /state\n"
                         "  languages: [de, no]\n"
                         "  fts_index_workers: 3\n"
                         "  fts_search_workers: 4\n"
                         "  fts_commit_limit: 5\n"
                         "  fts_search_scan_time_ms: 6\n"
                         "  fts_search_strict: true\n"
                         "  fts_flatcurve_commit_limit: 7\n"
                         "  fts_flatcurve_rotate_count: 8\n"
                         "  fts_flatcurve_rotate_time: 9\n"
                         "  fts_flatcurve_optimize_limit: 0\n",
                   &config, &err));
    ck_assert_str_eq(config->engine, "flatcurve");
    ck_assert_str_eq(config->listen[0], "unix:/s");
    ck_assert_str_eq(config->mail_location, "maildir:/m/%d/%n:LAYOUT=fs");
    ck_assert_str_eq(config->index_root, "/i/%u");
    ck_assert_str_eq(config->state_dir, "/state");
    ck_assert_str_eq(config->languages[1], "no");
    ck_assert_uint_eq(config->index_workers, 3);
    ck_assert_uint_eq(config->search_workers, 4);
    ck_assert_uint_eq(config->commit_limit, 5);
    ck_assert_uint_eq(config->scan_time_ms, 6);
    ck_assert(config->search_strict);
    ck_assert_uint_eq(config->engine_settings.flatcurve.commit_limit, 7);
    ck_assert_uint_eq(config->engine_settings.flatcurve.rotate_count, 8);
    ck_assert_uint_eq(config->engine_settings.flatcurve.rotate_time_ms, 9);
    ck_assert_uint_eq(config->engine_settings.flatcurve.optimize_limit, 0);
}
END_TEST

/* All of these say the same. */
static const char *const spellings[] = {
    START "  languages: [en, de]\n  fts_index_workers: 3\n  fts_search_strict: true\n",
    "\xef\xbb\xbf"
    "fts:\r\n  fts_engine: flatcurve\r\n  languages:\r\n  - en\r\n  - de\r\n"
    "  fts_index_workers: 3\r\n  fts_search_strict: yes",
    "---\nFTS:\n  Fts_Engine: Flatcurve\n  languages: EN, de\n  fts_index_workers: \"3\"\n"
    "  fts_search_strict: ON\n  fts_listen:\n  fts_index_root: \"\"\n  fts_state_dir: ~\n---\n",
    "{\"fts\": {\"fts_engine\": \"flatcurve\", \"languages\": [\"en\", \"de\"],\n"
    "\"fts_index_workers\": 3, \"fts_search_strict\": true}}",
    "shared: &shared\n  fts_index_workers: 9\n  languages: [en, de]\n  fts_search_strict: &on 1\n"
    "fts:\n  <<: [*shared]\n  fts_engine:\tflatcurve # comment\n  fts_index_workers: 3\n",
};

START_TEST(reads_files_as_people_save_them)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    assert_ok(load(spellings[_i], &config, &err));
    ck_assert_str_eq(config->engine, "flatcurve");
    ck_assert(g_strv_equal((const char *const *)config->languages,
                           (const char *const[]){"en", "de", nullptr}));
    ck_assert_uint_eq(config->index_workers, 3);
    ck_assert(config->search_strict);
    ck_assert_str_eq(config->listen[0], "unix:/run/mailseek/mailseek.sock");
    ck_assert_str_eq(config->state_dir, "/var/lib/mailseek");
    ck_assert_ptr_null(config->index_root);
}
END_TEST

START_TEST(takes_dovecots_lists_and_units)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    assert_ok(load(START "  fts_header_excludes: Received DKIM-*\n"
                         "  language_filters: lowercase snowball\n"
                         "  fts_autoindex_exclude: Junk Mail\n"
                         "  fts_search_scan_time_ms: 5s\n",
                   &config, &err));
    ck_assert_str_eq(config->builder.header_excludes[1], "dkim-*");
    ck_assert_str_eq(config->language_filters[1], "snowball");
    ck_assert_str_eq(config->autoindex_exclude[0], "Junk Mail");
    ck_assert_uint_eq(config->scan_time_ms, 5000);
}
END_TEST

static const struct {
    const char *text;
    const char *error;
} mistakes[] = {
    {"", "m.yaml: fts_engine: required under \"fts:\"; set it to flatcurve"},
    {"fts:\n  fts_engine: xapian\n", "m.yaml:2: fts_engine: unknown engine \"xapian\"; use flat"},
    {START "  fts_index_wokrers: 1\n",
     "m.yaml:3: unknown key \"fts_index_wokrers\"; did you mean \"fts_index_workers\"?"},
    {START "  listen: unix:/s\n", "did you mean \"fts_listen\"?"},
    {START "  colour: red\n", "m.yaml:3: unknown key \"colour\"; see"},
    {"fst:\n  fts_engine: flatcurve\n", "m.yaml:1: unknown section \"fst\"; did you mean \"fts\""},
    {START "languages: [de]\n", "m.yaml:3: languages belongs under \"fts:\""},
    {START "fts_index_wokrers: 2\n", "m.yaml:3: \"fts_index_wokrers\" stands outside any section"},
    {START "  FTS_ENGINE: flatcurve\n", "m.yaml:3: \"fts_engine\" was already given on line 2"},
    {START START, "m.yaml:3: \"fts\" was already given on line 1"},
    {START "---\n" START, "m.yaml:4: a second YAML document"},
    {"fts:\n\tfts_engine: flatcurve\n", "m.yaml:2: YAML is indented with spaces"},
    {START "\tlanguages: [en]\n", "m.yaml:3: YAML is indented with spaces"},
    {START "  languages:\u00a0en\n  fts_commit_limit: 1\n", "m.yaml:3: a no-break space"},
    {START "  languages: [en\n", "not valid YAML"},
    {START "  languages: *missing\n", "m.yaml:3: not valid YAML"},
    {START "  fts_listen: [::1]:9106\n", "put the value in 'single quotes'"},
    {START "  fts_autoindex_exclude: [Junk, *.old]\n", "put the value in 'single quotes'"},
    {START "  fts_autoindex_exclude: [\"\\Junk\"]\n", "put the value in 'single quotes'"},
    {START "  telemetry: {listen: ':9107'}\n", "m.yaml:3: \"telemetry:\" is a section of its own"},
    {START "  # caf\xe9 noir\n", "m.yaml:3: invalid trailing UTF-8 octet; save the file as"},
    {"fts: &a\n  <<: *a\n", "in a circle"},
    {"fts: flatcurve\n", "m.yaml:1: expected lines of the form"},
    {START "  fts_index_workers: 0\n", "m.yaml:3: fts_index_workers: \"0\" is not a whole number"},
    {START "  fts_commit_limit: -1\n", "not a whole number from 0 to"},
    {START "  fts_commit_limit: 4294967297\n", "not a whole number"},
    {START "  fts_flatcurve_rotate_time: 5 weeks\n", "is not a time; give"},
    {START "  fts_flatcurve_rotate_time: 2h\n", "not a time from 0 to 3600 seconds"},
    {START "  fts_index_workers: [1]\n", "expected one value"},
    {START "  fts_state_dir: \"/a\\0b\"\n", "expected one value"},
    {START "  fts_search_strict: maybe\n", "neither true nor false"},
    {START "  languages: [en, xx]\n", "m.yaml:3: languages: "},
    {START "  enabled: no\n", "m.yaml:3: enabled: full-text search is turned off"},
    {START "  fts_autoindx: true\n", "did you mean \"fts_autoindex\"?"},
    {START "  fts_prefetch_max_bytes: 1.5M\n", "is not a size"},
    {START "  fts_prefetch_max_bytes: 99999999999T\n", "is not a size"},
    {START "  language_filters: [snowbal]\n", "unknown filter \"snowbal\"; use snowball"},
    {START "  languages: [en, nl]\n  language_filters: [stopwords]\n",
     "m.yaml:4: language_filters: there are no stopwords for \"nl\""},
    {START "  fts_language_filters_override: {uk: []}\n", "\"uk\" is not one of those in"},
    {START "  fts_language_filters_override: {en: [], eng: []}\n", "\"en\" is given twice"},
    {START "  fts_language_filters_override: {en: [icu]}\n", "unknown filter \"icu\""},
    {START "  fts_language_filters_override: [en]\n", "expected lines of the form"},
    {START "  language_tokenizer_generic_algorithm: tr29\n", "no algorithm \"tr29\"; use simple"},
    {START "  language_tokenizer_generic_wb5a: true\n", "set it to false"},
    {START "  fts_language_tokenizer_generic_explicit_prefix: true\n", "set it to false"},
    {START "  language_tokenizer_generic_wb5a: no\n  fts_language_tokenizer_generic_wb5a: no\n",
     "was already given on line 3"},
    {START "  fts_flatcurve_prefix_search: 5-2\n", "is not yes, no, N or N-M"},
    {START "  fts_flatcurve_prefix_search: some\n", "is not yes, no, N or N-M"},
    {START "  fts_autoindex_exclude: ['a[b']\n",
     "m.yaml:3: fts_autoindex_exclude: \"a[b\" has a ["},
    {START "  fts_autoindex_exclude: ['[z-a]']\n", "a bad range"},
    {START "  fts_autoindex_exclude: ['\\Trahs']\n", "no special-use flag such as \\Trash"},
    {START "  fts_header_excludes: ['*-Signature']\n", "m.yaml:3: fts_header_excludes: \"*-sig"},
    {START "  fts_header_includes: ['Received:']\n", "with no colon"},
    {START "  languages: []\n", "at least one language"},
    {START "  fts_listen: \":9106\"\n", "fts_allow_networks: ["},
    {START "  fts_state_dir: state\n", "not an absolute path"},
    {START "  fts_index_root: ~/fts/%u\n", "not an absolute path"},
    {START "  fts_mail_location: mdbox:/m/%u\n", "m.yaml:3: fts_mail_location: "},
    {START "  fts_mail_location: maildir:/m/%2.256Nu\n", "a hash alone"},
    {START "  fts_mail_location: maildir:/m/%2.256Nu:INDEX=/i/%u\n", "a hash alone"},
    {START "  fts_mail_location: maildir:/m/%u:CONTROL=~/control\n", "not an absolute path"},
    {START "  fts_mail_location: maildir:/m/%u:CONTROL=/c/%n\n", "share one CONTROL="},
    {START "  fts_index_root: /i/%n\n  fts_mail_location: maildir:/m/%d/%n\n",
     "m.yaml:3: fts_index_root: users of different domains"},
};

START_TEST(says_where_and_what_is_wrong)
{
    struct ms_config *config = nullptr;
    assert_fails(load(mistakes[_i].text, &config, &err), MS_INVALID, mistakes[_i].error);
    ck_assert_ptr_null(config);
}
END_TEST

START_TEST(refuses_what_is_no_configuration)
{
    struct ms_config *config = nullptr;
    assert_fails(ms_config_load(test_path("none"), &config, &err), MS_FAILED, "No such file");
    g_autofree char *deep = g_strnfill(200000, '[');
    assert_fails(load(deep, &config, &err), MS_LIMIT, "nested more than");
    g_autofree char *large = g_strnfill(300000, '#');
    assert_fails(load(large, &config, &err), MS_LIMIT, "at most 256 KB");
}
END_TEST

START_TEST(the_sample_loads)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    assert_ok(ms_config_load(TEST_SOURCE_DIR "/config/mailseek.yaml", &config, &err));
    ck_assert_ptr_nonnull(config->mail_location);
}
END_TEST

/* Loads tests/service/yarilo.yaml with one piece of it replaced. */
static enum ms_status load_yarilo(const char *piece, const char *instead,
                                  struct ms_config **config_r, struct ms_error *err)
{
    g_autofree char *file = nullptr;
    ck_assert(
        g_file_get_contents(TEST_SOURCE_DIR "/tests/service/yarilo.yaml", &file, nullptr, nullptr));
    g_autoptr(GString) text = g_string_new(file);
    ck_assert_uint_gt(g_string_replace(text, piece, instead, 1), 0);
    return load(text->str, config_r, err);
}

START_TEST(a_whole_yarilo_file_loads)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    assert_fails(load_yarilo("enabled: true # fts", "enabled: false", &config, &err), MS_INVALID,
                 "enabled: full-text search is turned off");
    assert_fails(load_yarilo("fts_engine: flatcurve", "fts_engine: \"\"", &config, &err),
                 MS_INVALID, "fts_engine: required");
    assert_ok(load_yarilo("fts_search_timeout_secs: 30", "fts_search_timeout: 30s", &config, &err));
    ck_assert(!config->substring_search);
    ck_assert_uint_eq(config->engine_settings.flatcurve.min_term_size, 2);
    ck_assert_uint_eq(config->prefetch_max_bytes, 32 << 20);
    ck_assert_uint_eq(config->detection.sample_bytes, 1024);
    ck_assert_uint_eq(g_hash_table_size(config->special_use_defaults), 3);
}
END_TEST

/* The first three cells of the key's row. The caller frees them. */
static char *manual_row(const struct ms_config_key *key)
{
    GString *row = g_string_new(nullptr);
    bool bare = *key->section == '\0' || strcmp(key->section, MS_CONFIG_OWN_SECTION) == 0;
    g_string_printf(row, "\n| `%s%s%s` |", bare ? "" : key->section, bare ? "" : ".", key->name);
    if (key->fallback != nullptr)
        g_string_append_printf(row, " `%s`", key->fallback);
    g_string_append(row, " |");
    if (key->type == MS_CONFIG_NUMBER)
        g_string_append_printf(row, " %u to %u", key->min, key->max);
    if (key->type != MS_CONFIG_DURATION)
        g_string_append(row, " |");
    return g_string_free(row, FALSE);
}

START_TEST(the_manual_lists_exactly_the_keys)
{
    g_autofree char *manual = nullptr;
    ck_assert(
        g_file_get_contents(TEST_SOURCE_DIR "/docs/configuration.md", &manual, nullptr, nullptr));
    unsigned keys = 0;
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++, keys++) {
        g_autofree char *row = manual_row(key);
        ck_assert_msg(strstr(manual, row) != nullptr, "the manual lacks the row: %s", row);
    }
    g_auto(GStrv) between_rows = g_regex_split_simple("\n\\| `[a-z][a-z0-9_.]+` \\|", manual, 0, 0);
    ck_assert_uint_eq(g_strv_length(between_rows) - 1, keys);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, each_key_reaches_its_setting);
    tcase_add_loop_test(tests, reads_files_as_people_save_them, 0, G_N_ELEMENTS(spellings));
    tcase_add_test(tests, takes_dovecots_lists_and_units);
    tcase_add_loop_test(tests, says_where_and_what_is_wrong, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, refuses_what_is_no_configuration);
    tcase_add_test(tests, the_sample_loads);
    tcase_add_test(tests, a_whole_yarilo_file_loads);
    tcase_add_test(tests, the_manual_lists_exactly_the_keys);
}
