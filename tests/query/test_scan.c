/* What a match is. */
#include "query/scan.h"
#include "sample.h"
#include "support/test.h"

static const char letter[] = "Subject: Roof survey|Received: relay1|Received: relay7|X-Flag: |"
                             "+Subject: boilers|The deliveries\r\n failed.|Second part";

static const struct {
    const char *query;
    const char *message;
    bool matches;
} searches[] = {
    {"LIVER", letter, true},
    {"\"ies failed.\"", letter, true},
    {"\"failed deliveries\"", letter, false},
    {"\"failed. second\" OR failed.second", letter, false},
    {"body:roof OR subject:failed", letter, false},
    {"roof boilers \"subject: roof\"", letter, true},
    {"subject:subject OR subject:boilers", letter, false},
    {"header.received:relay1 header.received:relay7", letter, true},
    {"header.x-flag:\"\"", letter, true},
    {"header.x-fla:\"\"", letter, false},
    {"body:\"\" text:\"\"", "", true},
    {"roof -cellar (attic OR part)", letter, true},
    {"roof -(attic OR part)", letter, false},

    {"body:delivery body:failing", letter, true},
    {"=body:delivery", letter, false},
    {"\"delivery failed\"", letter, false},
    {"surveys boilered receiving", letter, true},
    {"body:surveys OR subject:surveys", letter, false},
    {"-delivery", letter, false},
    {"failing", "failed2 unfailed", false},
    {"gatos", "un gato", true},
    {"invoice", "invoicing", true},
    /* Spanish knows these endings only with their accents. */
    {"body:coméis", "ayer comíamos", true},
    {"body:comeis", "ayer comíamos", false},
    {"body:coméis", "ayer comiamos", false},
    {"coméis -body:coméis", "Subject: comíamos|nada", true},
};

START_TEST(answers_searches)
{
    AUTO_SAMPLE struct sample sample = sample_of(searches[_i].query, searches[_i].message);
    MS_AUTO(ms_document_clear) struct ms_document document;
    ms_document_init(&document);
    ms_document_fold(&document, &sample.shown);
    ck_assert_msg(ms_scan_matches(sample.query, &document, sample.stemmer) == searches[_i].matches,
                  "%s", searches[_i].query);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, answers_searches, 0, G_N_ELEMENTS(searches));
}
