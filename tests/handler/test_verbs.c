/* Whole reply lines, from a real service. */
#include "service/fixture.h"

#include <fcntl.h>
#include <sys/file.h>

#include "handler/handler.h"

#define INBOX "\t" USER "\tINBOX\t\t0"
#define ALL_FOLDERS "\t" USER "\t\t\t0"

static enum ms_handled handle(const char *line, GString *reply)
{
    MS_AUTO(ms_request_clear) struct ms_request request = {};
    assert_ok(ms_request_parse(line, strlen(line), &request, &err));
    if (request.route != MS_ROUTE_SUPERVISOR)
        return ms_handle(service, &request, reply);
    ms_reply_at_once(ms_service_config(service), &request, reply);
    return MS_HANDLED_DONE;
}

/* `pattern` is a glob for the reply without its LF. */
static void assert_reply(const char *line, const char *pattern)
{
    g_autoptr(GString) reply = g_string_new("earlier\n");
    enum ms_handled handled;
    while ((handled = handle(line, reply)) == MS_HANDLED_AGAIN)
        continue;
    ck_assert_int_eq(handled, MS_HANDLED_DONE);
    g_autofree char *whole = g_strconcat("earlier\n", pattern, "\n", nullptr);
    ck_assert_msg(g_pattern_match_simple(whole, reply->str), "%s: %s", line, reply->str);
}

static void assert_lookup(const char *query, const char *result)
{
    g_autofree char *query64 = g_base64_encode((const guchar *)query, strlen(query));
    g_autofree char *result64 = g_base64_encode((const guchar *)result, strlen(result));
    g_autofree char *line = g_strconcat("LOOKUP" INBOX "\t", query64, nullptr);
    g_autofree char *reply = g_strconcat("OK\t", result64, nullptr);
    assert_reply(line, reply);
}

/* The third message is not indexed. */
static void start(int engine)
{
    fixture_start(engine);
    deliver("INBOX", 1, "One", "free software runs");
    deliver("INBOX", 2, "Two", "software is free");
    index_folder("INBOX");
    deliver("INBOX", 3, "Three", "more free software");
}

START_TEST(yarilos_verbs_see_indexed_mail)
{
    start(_i);
    static const char phrase[] = "{\"Terms\":[{\"Phrase\":\"Free Software\"}]}";
    assert_reply("VERSION\t1", "VERSION\t1\tOK");
    assert_reply("INDEX" INBOX "\t3\t0", "OK");
    assert_reply("STATUS" INBOX, "OK\t2\t?*");
    assert_reply("STATUS\t" USER "\tNowhere\t\t0", "OK\t0\t0");
    assert_lookup(phrase,
                  "{\"Definite\":[1],\"Maybe\":null,\"Scores\":[{\"UID\":1,\"Value\":100}]}");
    assert_reply("EXPUNGE" INBOX "\t0", "OK");
    assert_reply("EXPUNGE" INBOX "\t1", "OK");
    assert_reply("OPTIMIZE\t" USER, "OK");
    assert_lookup(phrase, "{\"Definite\":null,\"Maybe\":null,\"Scores\":null}");
}
END_TEST

START_TEST(search_follows_its_options)
{
    start(_i);
    assert_reply("SEARCH" INBOX "\t\"free\\nsoftware\"",
                 "OK\tunsettled=0\tfolder=INBOX\t*\tcheckpoint=2\tdefinite=1,3\tmaybe=");
    assert_reply("SEARCH" ALL_FOLDERS "\trunning\treply=scores", "OK\t*\tscores=1:100");
    assert_reply("SEARCH" INBOX "\trunning\tstrict=1", "OK\t*\tdefinite=\tmaybe=");
    assert_reply("SEARCH" INBOX "\tsubject:two\treply=hits",
                 "OK\ttotal=1\t*\tcheckpoint=2\thit=100\tplaces=0:2\t*\tsubject=Two");
    assert_reply("SEARCH" INBOX "\tfree\tmin_checkpoint=2", "OK\t*\tdefinite=1:3\tmaybe=");
    assert_reply("SEARCH" INBOX "\tfree\tmin_checkpoint=3", "OK\tfolder=INBOX\tcheckpoint=2");
    assert_reply("SEARCH" ALL_FOLDERS "\tfree\tmin_checkpoint=3", "NO\t* needs a folder");
    assert_reply("SEARCH" INBOX "\tfree \"", "NO\tcolumn 6: *");
}
END_TEST

START_TEST(operators_verbs_cover_all_folders)
{
    start(_i);
    assert_reply("FOLDERS\t" USER, "OK\tindex_bytes=*\tfolder=INBOX\tguid=*\tuidvalidity=1700000000"
                                   "\tcheckpoint=2\tlast_uid=3\tindexed=2\tpending=1");
    deliver("Archive", 5, "Five", "old");
    assert_reply("RESCAN" ALL_FOLDERS, "OK");
    follow_up();
    assert_reply("FOLDERS\t" USER "\tArchive\t\t0", "OK\t*\tlast_uid=5\tindexed=1\tpending=0");
    assert_reply("CHECK\t" USER, "OK");
}
END_TEST

START_TEST(a_held_lock_leaves_no_reply)
{
    start(_i);
    g_autofree char *path = g_build_filename(index_dir(), "write.lock", nullptr);
    MS_AUTO_FD int lock = open(path, O_RDWR | O_CLOEXEC);
    ck_assert_int_eq(flock(lock, LOCK_EX | LOCK_NB), 0);
    g_autoptr(GString) reply = g_string_new(nullptr);
    ck_assert_int_eq(handle("OPTIMIZE\t" USER, reply), MS_HANDLED_BUSY);
    ck_assert_uint_eq(reply->len, 0);
}
END_TEST

START_TEST(a_refusal_is_one_line_of_utf8)
{
    g_autoptr(GString) reply = g_string_new(nullptr);
    ms_reply_no(reply, "a\nb\tc\\d\xff");
    ck_assert_str_eq(reply->str, "NO\ta b c\\d\xef\xbf\xbd\n");
}
END_TEST

void test_register(TCase *tests)
{
    add_engine_test(tests, yarilos_verbs_see_indexed_mail);
    add_engine_test(tests, search_follows_its_options);
    add_engine_test(tests, operators_verbs_cover_all_folders);
    add_engine_test(tests, a_held_lock_leaves_no_reply);
    tcase_add_test(tests, a_refusal_is_one_line_of_utf8);
}
