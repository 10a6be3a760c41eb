/* From LOOKUP's JSON to the query tree. The JSON here is written with ' for ". */
#include "support/test.h"

#include "base/scope.h"
#include "handler/lookup_query.h"

static enum ms_status decode(const char *json, struct ms_query **query_r, struct ms_error *err)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(json), "'", '"');
    g_autofree char *base64 = g_base64_encode((const guchar *)quoted, strlen(quoted));
    return ms_lookup_query_decode(base64, query_r, err);
}

/* As "(body:a | -(text:b & from:c))", leaving out groups of one. */
static void describe(const struct ms_query *query, GString *out)
{
    if (query->kind == MS_QUERY_VALUE) {
        const char *names[] = {"body", "text", query->value.header};
        g_string_append_printf(out, "%s:%s", names[query->value.field], query->value.text);
        return;
    }
    bool several = query->children->len > 1;
    g_string_append(out, query->kind == MS_QUERY_NOT ? "-" : "");
    g_string_append(out, several ? "(" : "");
    for (unsigned i = 0; i < query->children->len; i++) {
        if (i > 0)
            g_string_append(out, query->kind == MS_QUERY_AND ? " & " : " | ");
        describe(query->children->pdata[i], out);
    }
    g_string_append(out, several ? ")" : "");
}

static const char *const shapes[][2] = {
    {"{'Terms':[{'Field':0,'HdrName':'','Words':[{'Variants':['Running','run']}],'Phrase':'',"
     "'Not':false}],'AndTerms':true}",
     "body:running"},
    {"{'Terms':[{'Field':1,'Words':[{'Variants':['cost of it','cost']}],'Phrase':'Cost of it'}]}",
     "text:cost of it"},
    {"{'Terms':[{'Words':[{'Variants':['R\\u0026D','r']},{'Variants':['R\\u0026D','d']}]}]}",
     "body:r&d"},
    {"{'Terms':[{'Field':2,'HdrName':'List-Id','Words':null}]}", "list-id:"},
    {"{'Terms':[{'Words':[{'Variants':['a','x']},{'Variants':['b','x']}]}]}",
     "((body:a | body:x) & (body:b | body:x))"},
    {"{'Terms':[{'Phrase':'a b'},{'Field':2,'HdrName':'to','Phrase':'c d'}],'AndTerms':true}",
     "(body:a b & to:c d)"},
    {"{'Terms':[{'Phrase':'a b'},{'Phrase':'c d','Not':true}]}", "(body:a b | -body:c d)"},
    {"{'terms':[{'WORDS':[{'variants':['x']}],'field':null,'hdrname':'to'}],'later':1}", "body:x"},
    {"{'Terms':[{'Phrase':'a\\u0000b'}]}", "body:a\xef\xbf\xbd"
                                           "b"},
};

START_TEST(each_shape_has_its_meaning)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    assert_ok(decode(shapes[_i][0], &query, &err));
    g_autoptr(GString) meaning = g_string_new(nullptr);
    describe(query, meaning);
    ck_assert_str_eq(meaning->str, shapes[_i][1]);
}
END_TEST

START_TEST(refusals_quote_nothing)
{
    static const char *const cases[][2] = {
        {"{'Terms':null,'AndTerms':false}", "fts/flatcurve: empty query"},
        {"null", "fts/flatcurve: empty query"},
        {"{'Terms':[{'Field':0,'Words':[]}]}", "fts/flatcurve: empty term"},
        {"{'Terms':[null]}", "fts/flatcurve: empty term"},
        {"{'Terms':[{'Words':[{'Variants':['secret']},{}]}]}", "fts/flatcurve: empty term"},
        {"secret", "ftsproto: decode query: invalid JSON"},
        {"{'Terms':[{'Phrase':'secret", "ftsproto: decode query: invalid JSON"},
        {"['secret']", "expected an object"},
        {"{'Terms':'secret'}", "Terms has the wrong type"},
        {"{'Terms':[{'Phrase':'secret','Not':1}]}", "Not has the wrong type"},
        {"{'Terms':[{'Words':[{'Variants':[1]}]}]}", "Variants"},
        {"{'Terms':[{'Field':3,'Phrase':'secret'}]}", "Field"},
        {"{'Terms':[{'Field':2,'Phrase':'secret'}]}", "HdrName"},
        {"{'Terms':[{'Field':2,'HdrName':'to\\u0000secret'}]}", "HdrName"},
    };
    struct ms_query *query;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct ms_error error;
        ck_assert_int_eq(decode(cases[i][0], &query, &error), MS_INVALID);
        ck_assert_msg(strstr(error.text, cases[i][1]) != nullptr, "got: %s", error.text);
        ck_assert_ptr_null(strstr(error.text, "secret"));
        ck_assert_ptr_null(query);
    }
    assert_fails(ms_lookup_query_decode("!!!", &query, &err), MS_INVALID,
                 "ftsproto: decode query: illegal base64 data at input byte 0");
    g_autofree char *deep = g_strnfill(500000, '[');
    assert_fails(decode(deep, &query, &err), MS_INVALID, "invalid JSON");
}
END_TEST

static enum ms_status decode_terms(size_t count, size_t len, struct ms_error *err)
{
    g_autofree char *phrase = g_strnfill(len, 'a');
    g_autoptr(GString) json = g_string_new("{'Terms':[");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(json, "%s{'Phrase':'%s'}", i > 0 ? "," : "", phrase);
    g_string_append(json, "]}");
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    return decode(json->str, &query, err);
}

START_TEST(the_limits_of_queries_apply)
{
    assert_ok(decode_terms(MS_QUERY_MAX_VALUES, 1, &err));
    assert_fails(decode_terms(MS_QUERY_MAX_VALUES + 1, 1, &err), MS_LIMIT, "values");
    assert_ok(decode_terms(2, MS_QUERY_MAX_BYTES / 2, &err));
    assert_fails(decode_terms(2, MS_QUERY_MAX_BYTES / 2 + 1, &err), MS_LIMIT, "bytes");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, each_shape_has_its_meaning, 0, G_N_ELEMENTS(shapes));
    tcase_add_test(tests, refusals_quote_nothing);
    tcase_add_test(tests, the_limits_of_queries_apply);
}
