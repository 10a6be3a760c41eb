/* Labels from flags and from people, what they survive, and the two tiers. */
#include "base/file.h"
#include "query/parse.h"
#include "service/access.h"
#include "service/fixture.h"
#include "service/indexing/reindex.h"
#include "service/personal/labelling.h"
#include "service/personal/personal.h"

static void label(const char *name, const char *text)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    assert_ok(ms_query_parse(text, &query, &err));
    struct ms_labelling labelling = {.name = name, .query = query};
    assert_ok(ms_service_label(service, USER, &labelling, &err));
}

static void change(enum ms_vocabulary_change kind, const char *name, const char *other)
{
    assert_ok(ms_service_change_label(service, USER, kind, name, other, &err));
}

static const char *in_index(const char *suffix)
{
    return test_keep(g_strconcat(index_dir(), suffix, nullptr));
}

/* Until a folder's stamp can be trusted, and the catalog holds its flags. */
static void index_at_rest(const char *folder)
{
    g_usleep(40 * G_TIME_SPAN_MILLISECOND);
    index_folder(folder);
}

static enum ms_status read_changes(struct ms_user *user, const struct ms_snapshot *snapshot,
                                   void *changes, struct ms_error *err)
{
    return ms_user_changes(user, snapshot, changes, err);
}

static uint64_t changes(void)
{
    struct ms_user *user;
    assert_ok(ms_user_open(service, USER, &user, &err));
    uint64_t count;
    assert_ok(ms_user_read(user, read_changes, &count, &err));
    return count;
}

START_TEST(flags_and_keywords_show_in_the_next_search)
{
    fixture_start(_i);
    const char *first = test_set_flags(deliver("INBOX", 1, "One", "quince"), "Sa");
    const char *second = deliver("INBOX", 2, "Two", "quince");
    const char *keywords = test_path("mail/%s/Maildir/dovecot-keywords", USER);
    test_write(keywords, "0 $Junk\r\n1 Work/Tax\r\n99 Far\r\n", -1);
    ck_assert_str_eq(search("INBOX", "label:spam label:\\Seen"), "1");
    index_at_rest("INBOX");
    ck_assert_str_eq(search("INBOX", "label:junk"), "1");

    test_set_flags(first, "S");
    test_set_flags(second, "Fbz");
    ck_assert_str_eq(search("INBOX", "label:junk"), "");
    ck_assert_str_eq(search("INBOX", "label:work label:starred -label:seen"), "2");
    index_at_rest("INBOX");
    ck_assert_str_eq(search("INBOX", "label:wor OR label:tax"), "");
    test_write(keywords, "1 $label1\n", -1);
    change(MS_LABEL_ALIAS, "$label1", "urgent");
    ck_assert_str_eq(search("INBOX", "label:urgent -label:work"), "2");
}
END_TEST

START_TEST(copies_share_their_flags)
{
    fixture_start(_i);
    deliver("INBOX", 1, "One", "quince");
    const char *copy = test_set_flags(deliver("Archive", 1, "One", "quince"), "F");
    index_at_rest("Archive");
    ck_assert_str_eq(search("INBOX", "label:flagged"), "1");
    index_at_rest("INBOX");
    ck_assert_str_eq(search("INBOX", "label:flagged"), "1");
    ck_assert_int_eq(unlink(copy), 0);
    ck_assert_str_eq(search("INBOX", "label:flagged"), "");
}
END_TEST

START_TEST(names_change_and_nothing_is_indexed_again)
{
    fixture_start(_i);
    deliver("INBOX", 1, "One", "quince");
    deliver("INBOX", 2, "Two", "pear");
    index_folder("INBOX");
    label("Work/Tax", "quince");
    label("home", "pear");
    change(MS_LABEL_RENAME, "work", "job");
    ck_assert_str_eq(search("INBOX", "label:job/tax -label:work"), "1");
    change(MS_LABEL_ALIAS, "office", "job");
    change(MS_LABEL_RENAME, "home", "office/tax");
    ck_assert_str_eq(search("INBOX", "label:office/tax label:job"), "1:2");
    assert_fails(ms_service_change_label(service, USER, MS_LABEL_ALIAS, "job", "office/x", &err),
                 MS_INVALID, "itself");
    assert_fails(ms_service_change_label(service, USER, MS_LABEL_RENAME, "seen", "x", &err),
                 MS_NOT_FOUND, "alias");
    change(MS_LABEL_DELETE, "job/tax", nullptr);
    ck_assert_str_eq(search("INBOX", "label:job"), "");
    ck_assert_uint_eq(index_folder("INBOX"), 0);
}
END_TEST

static void assert_survived(uint64_t *counter)
{
    ck_assert_str_eq(search("INBOX", "label:keep"), "2");
    follow_up();
    index_at_rest("INBOX");
    ck_assert_str_eq(search("INBOX", "label:keep"), "2");
    ck_assert_str_eq(search("INBOX", "label:seen"), "1");
    ck_assert_uint_gt(changes(), *counter);
    *counter = changes();
}

START_TEST(labels_outlive_the_index_and_the_counter_only_rises)
{
    fixture_start(_i);
    test_set_flags(deliver("INBOX", 1, "One", "quince"), "S");
    deliver("INBOX", 2, "Two", "pear");
    index_at_rest("INBOX");
    uint64_t counter = changes();
    index_folder("INBOX");
    ck_assert_uint_eq(changes(), counter);
    label("keep", "pear");
    assert_survived(&counter);

    assert_ok(ms_service_rebuild(service, USER, nullptr, &err));
    assert_survived(&counter);
    test_write(in_index("/damaged"), "", -1);
    assert_survived(&counter);
    assert_ok(ms_config_override(config, "fts_engine", ms_engine_drivers[_i == 0]->name, &err));
    fixture_open();
    assert_survived(&counter);
    test_write(in_index("/catalog/data.mdb"), "this is no catalog", -1);
    fixture_open();
    assert_survived(&counter);
    assert_ok(ms_remove_tree(index_dir(), &err));
    assert_survived(&counter);
}
END_TEST

/* Enough of them that the catalog drops their traits. */
START_TEST(labels_are_found_past_deleted_messages)
{
    fixture_start(_i);
    for (uint32_t uid = 1; uid <= 64; uid++)
        deliver("INBOX", uid, test_keep(g_strdup_printf("Order %u", uid)), "quince");
    deliver("INBOX", 65, "Last", "pear");
    index_folder("INBOX");
    label("keep", "pear");
    for (uint32_t uid = 1; uid <= 64; uid++)
        expunge("INBOX", uid);
    tidy(true);
    fixture_open();
    ck_assert_str_eq(search("INBOX", "label:keep"), "65");
    ck_assert_str_eq(lookup(FOLDER("INBOX"), "pear"), "65");
}
END_TEST

/* Or a kept answer would pass for fresh. */
START_TEST(a_new_store_does_not_repeat_the_counter)
{
    fixture_start(_i);
    deliver("INBOX", 1, "One", "quince");
    index_at_rest("INBOX");
    label("old", "quince");
    uint64_t counter = changes();
    assert_ok(ms_remove_tree(in_index(MS_PERSONAL_SUFFIX), &err));
    fixture_open();
    label("new", "quince");
    ck_assert_uint_gt(changes(), counter);
}
END_TEST

static void save(const char *name, const char *definition)
{
    struct ms_user *user;
    assert_ok(ms_user_open(service, USER, &user, &err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    assert_ok(ms_personal_write(user->personal, &personal, &err));
    assert_ok(ms_personal_save(&personal, name, definition, &err));
    assert_ok(ms_personal_commit(&personal, &err));
}

static const char *export(void)
{
    GString *lines = g_string_new(nullptr);
    assert_ok(ms_service_export(service, USER, lines, &err));
    return test_keep(g_string_free(lines, FALSE));
}

START_TEST(an_import_joins_labels_of_another_key)
{
    fixture_start(_i);
    deliver("INBOX", 1, "One", "quince");
    deliver("INBOX", 2, "Two", "pear");
    label("old", "quince");
    change(MS_LABEL_ALIAS, "former", "old");
    save("fruit", "quince\tOR \"pear\"\n");
    const char *lines = export();
    assert_ok(ms_service_delete_personal(service, USER, &err));
    assert_ok(ms_remove_tree(index_dir(), &err));

    index_folder("INBOX");
    label("new", "pear");
    const char *cut = test_keep(g_strndup(lines, strlen(lines) - 5));
    assert_fails(ms_service_import(service, USER, cut, &err), MS_INVALID, "cut short");
    ck_assert_str_eq(search("INBOX", "label:old OR label:new"), "2");
    for (int round = 0; round < 2; round++) {
        assert_ok(ms_service_import(service, USER, lines, &err));
        ck_assert_str_eq(search("INBOX", "label:former"), "1");
        ck_assert_str_eq(search("INBOX", "label:new"), "2");
        ck_assert_uint_eq(index_folder("INBOX"), round == 0 ? 2 : 0);
    }
    ck_assert_ptr_nonnull(strstr(export(), strstr(lines, "{\"saved\"")));
}
END_TEST

START_TEST(a_damaged_store_fails_only_what_needs_it)
{
    fixture_start(_i);
    deliver("INBOX", 1, "One", "quince");
    label("keep", "quince");
    test_write(in_index(MS_PERSONAL_SUFFIX "/catalog/data.mdb"), "this is no store", -1);
    fixture_open();
    ck_assert_uint_eq(index_folder("INBOX"), 1);
    ck_assert_str_eq(search("INBOX", "quince"), "1");
    assert_fails(ms_service_check(service, USER, &err), MS_FAILED, "import an export");
}
END_TEST

static void start_with_tiers(int engine)
{
    fixture_configure(engine);
    assert_ok(ms_config_override(config, "fts_catalog_only", "\\Junk, Trash", &err));
    assert_ok(ms_config_override(config, "fts_content_labels", "\\Flagged, keep", &err));
    config->scan_time_ms = 0;
    fixture_open();
}

/* The UIDs whose content the index lacks. Asking for that is a search that needs it. */
static const char *maybes(const char *folder)
{
    return search(folder, "body:absent");
}

START_TEST(content_follows_a_search_that_needs_it)
{
    start_with_tiers(_i);
    deliver("Junk", 1, "One", "quince");
    deliver("Trash", 1, "Two", "quince");
    index_folder("Junk");
    index_folder("Trash");
    ck_assert_str_eq(search("Junk", "subject:one smaller:1M"), "1");
    ck_assert_str_eq(search("Junk", "subject:two quince"), "");
    follow_up();
    ck_assert_str_eq(maybes("Junk"), " ?1");
    follow_up();
    deliver("Junk", 2, "Three", "quince");
    index_folder("Junk");
    ck_assert_str_eq(search("Junk", "quince"), "1:2");
    ck_assert_str_eq(maybes("Trash"), " ?1");
    assert_ok(ms_service_check(service, USER, &err));
}
END_TEST

START_TEST(content_follows_a_chosen_label)
{
    start_with_tiers(_i);
    test_set_flags(deliver("Junk", 1, "One", "quince"), "F");
    deliver("Junk", 2, "Two", "quince");
    deliver("Junk", 3, "Three", "quince");
    index_folder("Junk");
    label("keep/this", "subject:two");
    follow_up();
    ck_assert_str_eq(search("Junk", "quince"), "1:2 ?3");
}
END_TEST

START_TEST(any_copy_supplies_the_content)
{
    start_with_tiers(_i);
    deliver("Trash", 1, "One", "quince");
    deliver("INBOX", 1, "One", "quince");
    deliver("Junk", 1, "One", "quince");
    index_folder("Trash");
    index_folder("INBOX");
    index_folder("Junk");
    tidy(true);
    MS_AUTO(ms_search_result_free)
    struct ms_search_result *result =
        search_with((struct ms_search){.reply = MS_REPLY_HITS}, "quince");
    ck_assert_uint_eq(result->unsettled, 0);
    ck_assert_uint_eq(result->hits->len, 1);
    ck_assert_uint_eq(((struct ms_hit *)result->hits->pdata[0])->places->len, 3);
    ck_assert_str_eq(maybes("Junk"), "");
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, flags_and_keywords_show_in_the_next_search);
    add_engine_test(tests, copies_share_their_flags);
    add_engine_test(tests, names_change_and_nothing_is_indexed_again);
    add_engine_test(tests, labels_outlive_the_index_and_the_counter_only_rises);
    add_engine_test(tests, labels_are_found_past_deleted_messages);
    add_engine_test(tests, a_new_store_does_not_repeat_the_counter);
    add_engine_test(tests, an_import_joins_labels_of_another_key);
    add_engine_test(tests, a_damaged_store_fails_only_what_needs_it);
    add_engine_test(tests, content_follows_a_search_that_needs_it);
    add_engine_test(tests, content_follows_a_chosen_label);
    add_engine_test(tests, any_copy_supplies_the_content);
}
