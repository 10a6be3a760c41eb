#include "fuzz/seeds.h"

#include <glob.h>
#include <zlib.h>
#include <zstd.h>

#include "daemon/queue/journal_format.h"
#include "engine/lmdb/manifest.h"
#include "fuzz/fuzz.h"
#include "fuzz/indexes.h"
#include "query/parse.h"
#include "service/personal/labelling.h"
#include "service/personal/saved.h"
#include "service/users/user_paths.h"
#include "source/uid_map.h"
#include "support/attachments.h"
#include "support/yarilo.h"

#define GUID "0123456789abcdef0123456789abcdef"
#define MBOX FUZZ_USER "\tINBOX\t\t0"
#define FOLDER "\tfolder=IN\\tBOX\tguid=" GUID "\tuidvalidity=7\tcheckpoint=42"
#define MBOX_TEXT                                                                      \
    "From billing@example.org Thu Jan  1 00:00:00 2026\nStatus: RO\nSubject: a\n\n"    \
    ">From here\nFrom now on\n\nFrom - Fri Jan 02 10:00:00 +0100 2026\r\nX-UID: 2\r\n" \
    "Content-Length: 4\r\n\r\ntwo\r\n"
#define IMAP_START                                                            \
    "* LIST (\\Marked) \".\" INBOX\r\n* LIST (\\Noselect) NIL {3}\r\na.b\r\n" \
    "* LIST () \".\" \"Entw&APw-rfe\"\r\n$ OK\r\n"                            \
    "* STATUS INBOX (MESSAGES 2 UIDNEXT 3 UIDVALIDITY 7)\r\n$ OK\r\n"         \
    "* 2 EXISTS\r\n* OK [UIDVALIDITY 7] .\r\n* OK [UIDNEXT 3] .\r\n$ OK\r\n"
#define IMAP_END                                                                              \
    "* 1 FETCH (UID 1 RFC822.SIZE 3 FLAGS (\\Seen))\r\n* 2 FETCH (UID 2 RFC822.SIZE 3)\r\n$ " \
    "OK\r\n"                                                                                  \
    "* 1 FETCH (BODY[] {3}\r\none UID 1 INTERNALDATE \" 2-Feb-2001 01:00:00 +0100\")\r\n"     \
    "* 2 FETCH (UID 2 BODY[] \"t\\\"o\")\r\n$ OK\r\n"

static const struct {
    const char *target;
    const char *text;
} texts[] = {
    {"mail", "Subject: =?iso-2022-jp?B?GyRCRWw1fhsoQg==?= =?utf-8*en?Q?a_=C3?=\n"
             "Date: 1 Jan 26 10:00 EST\nContent-Type: multipart/digest; boundary*0=a;\n"
             " boundary*1*=%62\n\n--ab\n\nContent-Transfer-Encoding: x-uuencode\n\n"
             "begin 644 a\n#86)C\n`\nend\n--ab\nContent-Type: text/plain; charset=utf-16\n"
             "Content-Transfer-Encoding: base64\n\n//5hAGIA\n--ab--\n"},
    {"html", "<!DOCTYPE html><head><meta charset=koi8-r><title>t</title><style>a{}</style></head>"
             "<p a='>' hidden>in<b>voice</b><br/>&amp;&#233;&#x1F600;&notin<!-- c --><![CDATA[d]]>"
             "<script>1<2</script><?x y?><textarea><i></textarea><table><td>&nbsp;</table>"},
    {"fold", "Straße İı ø ё й が ｶﾞ e\u0301\u0323 ﬃ ㈱ \ufdfa ΆΣ 한글 \u1112\u1161\u11ab ไทย "
             "a\u00adb\u200d \t c++ 東京 😀"},
    {"query", "running OR \"free  soft\\\"ware\" -(subject:c++ NOT from:example.org)"},
    {"query", "header.x-mailer:\"\" OR body:東京 OR text:\"subject: re\" OR ไทย OR straße"},
    {"query", "to:\"@example.\" OR \"t: text/\" OR \", \" OR e"},
    {"query", "in:INBOX after:2020-01-02 before:2030-01-01 larger:1k smaller:2M -has:attachment"},
    {"query", "is:read OR label:a/b OR filename:pdf OR lang:en boost:a"},
    {"request", "VERSION\t1"},
    {"request", "INDEX\t" MBOX "\t9\t-1"},
    {"request", "BULK\tPREPEND\t" FUZZ_USER "\tINBOX\t" GUID "\t7\t9"},
    {"request", "STATUS\t" MBOX "\twait_uid=3\twait_ms=1"},
    {"request", "LOOKUP\t" MBOX "\teyJUZXJtcyI6W3siUGhyYXNlIjoiYSJ9XX0="},
    {"request",
     "SEARCH\t" MBOX "\tthe\\tend\treply=hits\tsort=date\toffset=1\tlimit=2\tsnippets=1"},
    {"request", "SEARCH\t" MBOX "\trun\treply=scores\tstrict=1\tmin_checkpoint=3"},
    {"request", "PUSH\t" MBOX "\t5\t100\treceived=1700000000"},
    {"request", "DECLARE\t" MBOX "\t1\t9\t1:3,7\trescan=1"},
    {"request", "FOLDERS\t" FUZZ_USER},
    {"request", "LABELS\t" FUZZ_USER},
    {"request", "WATCH\t" MBOX "\trun\tstrict=1"},
    {"request", "WATCH\t" MBOX "\trun\tcursor=" GUID "\twait_ms=1"},
    {"request", "REPLICAS\t3"},
    {"request", "DETAILS\t" MBOX},
    {"request", "SKIPPED\t" MBOX "\t0"},
    {"request", "SHOW\t" MBOX "\t3\tfolded=1"},
    {"request", "WHY\t" MBOX "\t3\tcafe OR -\"e t\"\tstrict=1"},
    {"lookup", "{\"Terms\":[{\"Field\":0,\"Words\":[{\"Variants\":[\"Running\",\"run\"]},"
               "{\"Variants\":[\"\\u00e9\"]}],\"Not\":true},{\"Field\":2,\"HdrName\":\"To\","
               "\"Words\":null,\"Phrase\":\"a b\"}],\"AndTerms\":false}"},
    {"reply", "\tunsettled=1" FOLDER "\tdefinite=3,9:11\tmaybe=50\tscores=1,2,3,4,100"},
    {"reply", "\tunsettled=0\ttotal=1\tpushed_only=1" FOLDER "\thit=1\tplaces=0:3,0:4\tscore=9"
              "\tdate=-1\tsize=9\tfrom=a\tsubject=b\\n\tsnippet=some text\thighlights=0:4,5:4"},
    {"reply", "\tindex_bytes=9" FOLDER "\tlast_uid=5\tindexed=4\tpending=1" FOLDER},
    {"userdb",
     "USER\t1\tuser1\thome=/h\\tome\tmail=maildir:~/Maildir:INDEX=/i\tmail_inbox_path=/a"},
    {"userdb", "USER\t1\tuser1\tmail_location=/m\tmail_path=/p\tindex_dir=%h"},
    {"userdb", "FAIL\t1\treason=down"},
    {"imap", IMAP_START "* SEARCH 2 1\r\n$ OK\r\n" IMAP_END},
    {"imap", IMAP_START "* ESEARCH (TAG \"a\") UID ALL 1:2\r\n$ OK\r\n" IMAP_END},
    {"imap", "* BYE idle\r\n$ NO [NONEXISTENT] gone\r\n"},
    {"mbox", MBOX_TEXT},
    {"uidlist", "3 V1700000000 N9 G" GUID "\n1 W12 S10 :1.M1.host:2,S\n8 :2.M2.host\n4 :3.M3\n"},
    {"uidlist", "1 1700000000 3\r\n1 1.M1.host\r\n2 2.M2.host:2,\r\n"},
    {"config", "base: &base {fts_engine: flatcurve}\nfts:\n  <<: *base\n  languages: [en, German]\n"
               "  fts_mail_location: 'mbox:/m/%2.256Nu/%d/%n:INBOX=a::b:LAYOUT=fs:UTF-8'\n"
               "  fts_sweep_interval: 1h30m\n  fts_decoder_max_size: 32M\n"
               "  fts_autoindex_exclude: ['\\Junk', 'Lists.*']\n"},
};

static void add_text(GPtrArray *seeds, const char *text)
{
    g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}

static void append_file(GString *seed, const char *path)
{
    g_autofree char *data = nullptr;
    size_t len;
    ck_assert_msg(g_file_get_contents(path, &data, &len, nullptr), "cannot read %s", path);
    g_string_append_len(seed, data, (gssize)len);
}

static void add_file(GPtrArray *seeds, const char *path)
{
    GString *seed = g_string_new(nullptr);
    append_file(seed, path);
    g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
}

void fuzz_add_files(GPtrArray *inputs, const char *pattern)
{
    g_autofree char *full = g_build_filename(TEST_SOURCE_DIR, pattern, nullptr);
    glob_t found = {};
    glob(full, 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_file(inputs, found.gl_pathv[i]);
    globfree(&found);
}

static void append_part(GString *seed, const void *data, size_t len)
{
    g_string_append(g_string_append_len(seed, data, (gssize)len), FUZZ_NEXT_PART);
}

static void add_mail(GPtrArray *seeds)
{
    fuzz_add_files(seeds, "tests/cases/*/*.eml");
    add_text(seeds, test_mail_with("body", "application/pdf", "a.pdf", "data"));
}

static void add_configs(GPtrArray *seeds)
{
    fuzz_add_files(seeds, "config/*.yaml");
    fuzz_add_files(seeds, "tests/service/*.yaml");
}

static void add_gzip(GPtrArray *seeds)
{
    gzFile file = gzopen(test_path("seed.gz"), "w");
    gzputs(file, MBOX_TEXT);
    ck_assert_int_eq(gzclose(file), Z_OK);
    add_file(seeds, test_path("seed.gz"));
}

static void add_packed(GPtrArray *seeds)
{
    add_gzip(seeds);
    char packed[2 * sizeof MBOX_TEXT];
    size_t len = ZSTD_compress(packed, sizeof packed, MBOX_TEXT, strlen(MBOX_TEXT), 1);
    g_ptr_array_add(seeds, g_bytes_new(packed, len));
}

static void add_yarilo(GPtrArray *seeds)
{
    struct test_yarilo folder = test_yarilo_create(test_path("Maildir"), test_path("index"), 1);
    test_yarilo_write_index(&folder, 1, 2);
    test_yarilo_deliver(&folder, 3, "");
    test_yarilo_log_expunge(&folder, 1);
    GString *seed = g_string_new(nullptr);
    static const char *const suffixes[] = {"", ".log", ".names"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        append_file(seed, test_yarilo_file(&folder, suffixes[i]));
        g_string_append(seed, FUZZ_NEXT_PART);
    }
    g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
}

/* Appends the summary and the content of a blob, without the checksums of pages.h. */
static void append_unsealed(GString *seed, GBytes *blob, const struct ms_pages *pages)
{
    size_t checksums = (pages->size + MS_PAGE_BYTES - 1) / MS_PAGE_BYTES * sizeof(uint32_t);
    size_t summary = pages->size + checksums;
    append_part(seed, pages->data + summary,
                g_bytes_get_size(blob) - summary - 2 * sizeof(uint64_t));
    append_part(seed, pages->data, pages->size);
}

static void add_blobs(GPtrArray *seeds, bool with_postings)
{
    struct ms_service *service = fuzz_service("lmdb");
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_ok(ms_user_paths_resolve(ms_service_config(service), FUZZ_USER, &paths, &err));
    MS_AUTO(ms_catalog_free) struct ms_catalog *catalog = ms_catalog_new(paths.index_dir);
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    assert_ok(ms_txn_begin_read(catalog, &txn, &err));
    MS_AUTO(ms_open_segments_clear) struct ms_open_segments open = {};
    assert_ok(ms_open_segments_update(&open, txn, &err));
    const struct ms_segment *segment = &open.segments[0];
    GString *seed = g_string_new(nullptr);
    append_unsealed(seed, segment->words_blob, &segment->words.pages);
    if (with_postings)
        append_unsealed(seed, segment->postings_blob, &segment->pages);
    g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
}

static void add_vocabulary(GPtrArray *seeds)
{
    add_blobs(seeds, false);
}

static void add_segment(GPtrArray *seeds)
{
    add_blobs(seeds, true);
}

static void add_export(GPtrArray *seeds)
{
    struct ms_service *service = fuzz_service("lmdb");
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    assert_ok(ms_query_parse("running", &query, &err));
    struct ms_labelling labelling = {.name = "sport/track", .query = query};
    assert_ok(ms_service_label(service, FUZZ_USER, &labelling, &err));
    assert_ok(ms_service_change_label(service, FUZZ_USER, MS_LABEL_ALIAS, "games", "sport", &err));
    struct ms_saved saved = {.name = "few", .query = "label:games", .limit = 2};
    assert_ok(ms_service_save(service, FUZZ_USER, &saved, &err));
    GString *seed = g_string_new(nullptr);
    assert_ok(ms_service_export(service, FUZZ_USER, seed, &err));
    g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
}

static void add_journal(GPtrArray *seeds)
{
    const struct ms_journal_entry pass = {
        .kind = MS_JOURNAL_PASS, .user = FUZZ_USER, .mailbox = {"INBOX", GUID, 7}, .max_uid = 9};
    GString *seed = g_string_new(nullptr);
    for (uint64_t i = 0; i < 3; i++) {
        g_autoptr(GString) record = ms_journal_record(i % 2, i < 2 ? &pass : nullptr);
        struct ms_reader reader = ms_reader_of(ms_bytes_of(record));
        struct ms_bytes body = ms_read_bytes(&reader);
        append_part(seed, body.data, body.len);
    }
    g_ptr_array_add(seeds, g_string_free_to_bytes(g_string_append_c(seed, '\1')));
}

static void add_uid_map(GPtrArray *seeds)
{
    MS_AUTO(ms_uid_map_clear) struct ms_uid_map map;
    ms_uid_map_init(&map, test_path("maps"), "folder");
    g_autoptr(GArray) records = ms_records_new();
    for (uint32_t i = 0; i < 3; i++)
        g_array_append_val(records, ((struct ms_record){.len = 200, .offset = i, .key = i}));
    assert_ok(ms_uid_map_lock(&map, &err));
    assert_ok(ms_uid_map_append(&map, records, (struct ms_scan_mark){}, &err));
    add_file(seeds, map.path);
}

static const struct {
    const char *target;
    void (*add)(GPtrArray *seeds);
} makers[] = {
    {"mail", add_mail},       {"config", add_configs},  {"mbox", add_gzip},
    {"unpack", add_packed},   {"yarilo", add_yarilo},   {"vocabulary", add_vocabulary},
    {"segment", add_segment}, {"journal", add_journal}, {"uid_map", add_uid_map},
    {"import", add_export},
};

GPtrArray *fuzz_seeds(const char *target)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (strcmp(texts[i].target, target) == 0)
            add_text(seeds, texts[i].text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (strcmp(makers[i].target, target) == 0)
            makers[i].add(seeds);
    }
    return seeds;
}
