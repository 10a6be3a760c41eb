/* The searches of tests/cases, on every engine, before and after indexing. */
#include <jansson.h>

#include "base/file.h"
#include "service/fixture.h"

#define CASES_DIR TEST_SOURCE_DIR "/tests/cases"

static uint32_t deliver_case(const char *name)
{
    for (uint32_t uid = 1;; uid++) {
        g_autofree char *path = g_strdup_printf(CASES_DIR "/%s/%u.eml", name, uid);
        g_autofree char *message = nullptr;
        if (!g_file_get_contents(path, &message, nullptr, nullptr))
            return uid - 1;
        test_deliver(USER, name, uid, message);
    }
}

static struct ms_query *query_of(const json_t *search)
{
    const char *field = json_string_value(json_object_get(search, "field"));
    const char *value = json_string_value(json_object_get(search, "value"));
    enum ms_search_field kind = strcmp(field, "body") == 0   ? MS_SEARCH_BODY
                                : strcmp(field, "text") == 0 ? MS_SEARCH_TEXT
                                                             : MS_SEARCH_HEADER;
    struct ms_query *query = ms_query_new_value(
        kind, json_string_value(json_object_get(search, "header")), value, strlen(value));
    if (!json_is_true(json_object_get(search, "not")))
        return query;
    struct ms_query *negation = ms_query_new_group(MS_QUERY_NOT);
    ms_query_append(negation, query);
    return negation;
}

static void check_search(const char *name, const json_t *search, bool indexed_only)
{
    MS_AUTO_UIDS struct ms_uids uids = {};
    const json_t *expect = json_object_get(search, "expect");
    for (size_t i = 0; i < json_array_size(expect); i++)
        ms_uids_add(&uids, (uint32_t)json_integer_value(json_array_get(expect, i)));
    g_autoptr(GString) expected = g_string_new(nullptr);
    ms_uids_format(&uids, expected);

    MS_AUTO(ms_query_free) struct ms_query *query = query_of(search);
    struct ms_search request = {
        .mailbox = FOLDER(name), .query = query, .indexed_only = indexed_only};
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    assert_ok(ms_service_search(service, USER, &request, &result, &err));
    ck_assert_msg(strcmp(uids_of(result), expected->str) == 0, "%s: \"%s\" gave %s, not %s", name,
                  json_string_value(json_object_get(search, "value")), uids_of(result),
                  expected->str);
}

static void check_case(const char *name)
{
    g_autofree char *path = g_strdup_printf(CASES_DIR "/%s/case.json", name);
    json_auto_t *description = json_load_file(path, 0, nullptr);
    const json_t *searches = json_object_get(description, "searches");
    ck_assert_uint_gt(json_array_size(searches), 0);

    uint32_t count = deliver_case(name);
    for (size_t i = 0; i < json_array_size(searches); i++)
        check_search(name, json_array_get(searches, i), false);
    ck_assert_uint_eq(index_folder(name), count);
    /* That engine needs no scan, and without one any maybe would show. */
    uint32_t scan_time_ms = config->scan_time_ms;
    if (strcmp(config->engine, "lmdb") == 0)
        config->scan_time_ms = 0;
    for (size_t i = 0; i < json_array_size(searches); i++)
        check_search(name, json_array_get(searches, i), true);
    config->scan_time_ms = scan_time_ms;
}

START_TEST(every_case_is_answered_right)
{
    fixture_start(_i);
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(CASES_DIR, &names, &err));
    ck_assert_uint_gt(names->len, 0);
    for (guint i = 0; i < names->len; i++)
        check_case(names->pdata[i]);
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, every_case_is_answered_right);
}
