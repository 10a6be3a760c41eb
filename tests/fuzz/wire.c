/* Targets for what comes over a socket: requests, queries, and the replies of other programs. */
#include <stdio.h>

#include "client/result.h"
#include "fuzz/fuzz.h"
#include "fuzz/indexes.h"
#include "handler/handler.h"
#include "handler/lookup_query.h"
#include "handler/push_request.h"
#include "query/parse.h"
#include "service/personal/labelling.h"
#include "service/personal/saved.h"
#include "service/users/userdb_wire.h"

/* Requests that only read are also served, which parses their options. */
void fuzz_request(struct ms_bytes input)
{
    g_autoptr(GString) received = g_string_new_len((const char *)input.data, (gssize)input.len);
    const char *line = received->str;
    uint64_t announced;
    ms_request_announces(line, input.len, &announced);
    struct ms_request request;
    struct ms_error err;
    g_autoptr(GString) reply = g_string_new(nullptr);
    if (ms_request_parse(line, input.len, &request, &err) != MS_OK) {
        ms_reply_no(reply, err.text);
    } else {
        if (request.route == MS_ROUTE_SEARCH)
            ms_handle(fuzz_service("lmdb"), &request, reply);
        else
            ms_reply_ok(reply);
        ms_request_clear(&request);
    }
    g_assert_true(g_utf8_validate_len(reply->str, reply->len, nullptr));
    g_assert_true(strchr(reply->str, '\n') == reply->str + reply->len - 1);
}

/* The input is the JSON, as hardly a mutation of base64 would be. */
void fuzz_lookup(struct ms_bytes input)
{
    g_autofree char *base64 = g_base64_encode(input.data, input.len);
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    struct ms_error ignored;
    if (ms_lookup_query_decode(base64, &query, &ignored) == MS_OK)
        fuzz_assert_ok(ms_query_check_limits(query, &err));
}

/* The UIDs that the engine finds, or NULL if the query is refused. The caller frees them. */
static char *search_with(const char *engine, const char *typed)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    struct ms_error ignored;
    if (ms_query_parse(typed, &query, &ignored) != MS_OK)
        return nullptr;
    fuzz_assert_ok(ms_query_check_limits(query, &err));
    struct ms_search search = {
        .query = query, .reply = MS_REPLY_HITS, .limit = 2, .snippets = true};
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    if (ms_service_search(fuzz_service(engine), FUZZ_USER, &search, &result, &ignored) != MS_OK) {
        g_assert_cmpint(ignored.status, !=, MS_CORRUPT);
        return nullptr;
    }
    GString *uids = g_string_new(nullptr);
    for (guint i = 0; i < result->folders->len; i++)
        ms_uids_format(&((const struct ms_folder_result *)result->folders->pdata[i])->definite,
                       uids);
    return g_string_free(uids, FALSE);
}

/* The engines share no code for phrases, so each is the other's oracle. */
void fuzz_query(struct ms_bytes input)
{
    g_autofree char *typed = fuzz_string(input);
    g_autofree char *by_positions = search_with("lmdb", typed);
    g_autofree char *by_scan = search_with("flatcurve", typed);
    g_assert_cmpstr(by_positions, ==, by_scan);
}

/* Whatever is taken in leaves data that can be exported. */
void fuzz_import(struct ms_bytes input)
{
    struct ms_service *service = fuzz_service("lmdb");
    g_autofree char *lines = fuzz_text(input);
    struct ms_error ignored;
    (void)ms_service_import(service, FUZZ_USER, lines, &ignored);
    g_autoptr(GArray) saved = nullptr;
    fuzz_assert_ok(ms_service_list_saved(service, FUZZ_USER, &saved, &err));
    g_autoptr(GString) exported = g_string_new(nullptr);
    fuzz_assert_ok(ms_service_export(service, FUZZ_USER, exported, &err));
    fuzz_assert_ok(ms_service_delete_personal(service, FUZZ_USER, &err));
}

void fuzz_reply(struct ms_bytes input)
{
    g_autofree char *fields = fuzz_string(input);
    char *line;
    g_assert_cmpint(asprintf(&line, "OK%s", fields), >, 0);
    struct mailseek_result *result = nullptr;
    struct mailseek_error err;
    if (ms_result_parse(line, &result, &err) == MAILSEEK_OK && result->summary.folder_count == 1)
        g_assert_true(ms_result_doubt_unindexed(result, 100));
    mailseek_result_free(&result);
}

void fuzz_userdb(struct ms_bytes input)
{
    g_autofree char *line = fuzz_string(input);
    MS_AUTO(ms_userdb_entry_clear) struct ms_userdb_entry entry = {};
    struct ms_error err;
    (void)ms_userdb_parse_answer(line, &entry, &err);
}
