/* mailseek-decoder, run by the builtin driver and serving the script protocol. */
#include <archive.h>
#include <archive_entry.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "fixture.h"

#define WORD(xml) "<w:document xmlns:w='w' xmlns:mc='mc'><w:body>" xml "</w:body></w:document>"
#define RUN(text) "<w:r><w:rPr><w:b/></w:rPr><w:t>" text "</w:t></w:r>"
#define PARAGRAPH(xml) "<w:p>" xml "</w:p>"

enum {
    ZIP_MAX_BYTES = 4 << 20
};

struct member {
    const char *name;
    const char *data;
    const char *filler; /* follows the data `repeats` times */
    size_t repeats;
};

/* The members end with a zeroed one. */
static const char *read_zip(const struct member *members)
{
    g_autofree uint8_t *bytes = g_malloc(ZIP_MAX_BYTES);
    size_t len = 0;
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_set_options(zip, "compression-level=1");
    archive_write_open_memory(zip, bytes, ZIP_MAX_BYTES, &len);
    for (; members->name != nullptr; members++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members->name);
        archive_entry_set_filetype(entry, AE_IFREG);
        ck_assert_int_eq(archive_write_header(zip, entry), ARCHIVE_OK);
        archive_entry_free(entry);
        archive_write_data(zip, members->data, strlen(members->data));
        for (size_t i = 0; i < members->repeats; i++)
            archive_write_data(zip, members->filler, strlen(members->filler));
    }
    ck_assert_int_eq(archive_write_close(zip), ARCHIVE_OK);
    archive_write_free(zip);
    return read_part((struct ms_attachment){"application/octet-stream", "", {bytes, len}}, nullptr);
}

#define MEMBER(path, text) {.name = (path), .data = (text)}

#define SPLIT_RUNS PARAGRAPH(RUN("Quar") "<w:proofErr/>\n" RUN("terly ") RUN("R&amp;D"))
#define HYPHEN "<w:r><w:noBreakHyphen/></w:r>"
#define TAB "<w:r><w:tab/></w:r>"
#define SPECIAL_RUNS PARAGRAPH(RUN("e") HYPHEN RUN("mail") TAB RUN("caf\u00e9"))
#define CELL(text) "<w:tc>" PARAGRAPH(RUN(text)) "</w:tc>"
#define TABLE "<w:tbl><w:tr>" CELL("left") CELL("right") "</w:tr></w:tbl>"

static const struct {
    struct member members[5];
    const char *text;
} documents[] = {
    {{MEMBER("word/document.xml", WORD(SPLIT_RUNS SPECIAL_RUNS TABLE)),
      MEMBER("word/footer1.xml", WORD(PARAGRAPH(RUN("footer")))),
      MEMBER("word/styles.xml", WORD(PARAGRAPH(RUN("unseen"))))},
     "Quarterly R&D e-mail caf\u00e9 left right footer"},
    {{MEMBER("word/document.xml",
             WORD(PARAGRAPH(
                 RUN("ke") "<w:del><w:r><w:delText>gone</w:delText><w:br/></w:r></"
                           "w:del>" RUN("pt") "<w:r><w:instrText>PAGE</w:instrText></"
                                              "w:r><mc:Choice>" PARAGRAPH(
                                                  RUN("box")) "</"
                                                              "mc:Choice><mc:"
                                                              "Fallback>" PARAGRAPH(
                                                                  RUN("box")) "</mc:Fallback>")))},
     "kept box"},
    {{MEMBER(
          "xl/worksheets/sheet1.xml",
          "<worksheet><sheetData><row><c t='s'><v>2</v></c><c t='s'><v>0</v></c><c t='s'/>"
          "<c><f>A1*2</f><v>19.989999999999998</v></c><c t='s'><v>1</v></c><c><v>4711</v></c></row>"
          "<row><c t='inlineStr'><is><t>1.50</t></is></c><c t='s'><v>99</v></c></row>"
          "</sheetData></worksheet>"),
      MEMBER("xl/sharedStrings.xml",
             "<sst><si><r><t>to</t></r><r><t>tal</t></r><rPh><t>guide</t></rPh></si><si><t/></si>"
             "<si><t>our_x000D_\ngrand</t></si></sst>")},
     "our grand total 19.99 4711 1.50"},
    {{MEMBER("xl/workbook.xml", "<sheets><sheet name='First'/><sheet name='Second'/></sheets>"),
      MEMBER("xl/comments/comment1.xml", "<comment><text><t>a note</t></text></comment>")},
     "First Second a note"},
    {{MEMBER("ppt/slides/slide1.xml",
             "<p:sld><a:p><a:r><a:t>Road</a:t></a:r><a:r><a:t>map</a:t></a:r><a:br/>"
             "<a:r><a:t>ahead</a:t></a:r></a:p></p:sld>"),
      MEMBER("ppt/slideLayouts/slideLayout1.xml", "<a:p><a:t>Click to edit</a:t></a:p>"),
      MEMBER("ppt/notesSlides/notesSlide1.xml", "<a:p><a:t>notes</a:t></a:p>")},
     "Roadmap ahead notes"},
    {{MEMBER("mimetype", "application/vnd.oasis.opendocument.text"),
      MEMBER("content.xml",
             "<office:text><text:tracked-changes><text:p>gone</text:p></text:tracked-changes>"
             "<text:h>Ti<text:span>tle</text:span></text:h><text:p>a<text:s/>b</text:p>"
             "<table:table-cell><text:p>c</text:p></table:table-cell></office:text>")},
     "Title a b c"},
    {{MEMBER("readme.txt", "an archive that is no document")}, ""},
    {{MEMBER("word/document.xml", "<w:p><w:t>before</w:t></w:p></broken>"),
      MEMBER("word/footer1.xml", "<w:t>after</w:t>")},
     "(lost) before after"},
    {{MEMBER("content.xml", "<!DOCTYPE p [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'>]><p>&b;</p>")},
     "(lost)"},
    {{{"content.xml", "<p>deep", "<span>", 2000}}, "(lost) deep"},
};

START_TEST(reads_office_documents)
{
    decoder_open("builtin");
    ck_assert_str_eq(read_zip(documents[_i].members), documents[_i].text);
}
END_TEST

START_TEST(reads_a_pdf_under_any_label)
{
    decoder_open("builtin");
    ck_assert_str_eq(read_part(part_of("image/png", "", test_pdf("Amount due")), nullptr),
                     "Amount due");
    ck_assert_str_eq(read_text("%PDF-1.4 and nothing more"), "(lost)");
    ck_assert_str_eq(read_text("PK\3\4 and nothing more"), "(lost)");
    ck_assert_str_eq(read_text("no document"), "");
}
END_TEST

START_TEST(bombs_end_at_a_limit)
{
    decoder_open("builtin");
    g_autofree char *filler = g_strnfill(1 << 20, 'a');
    ck_assert_uint_eq(strlen(read_zip((struct member[]){{"content.xml", "<p>", filler, 20}, {0}})),
                      MS_DECODER_MAX_TEXT);
    ck_assert_str_eq(read_zip((struct member[]){{"content.xml", "<p>tag<s a='", filler, 20}, {0}}),
                     "(lost) tag");
    /* The member after the bomb is never reached. */
    ck_assert_str_eq(read_zip((struct member[]){{"content.xml", "<a><p>first</p>", filler, 257},
                                                MEMBER("styles.xml", "<p>second</p>"),
                                                {0}}),
                     "(lost) first");
}
END_TEST

/* Puts a shell script in the place of pdftotext. */
static void replace_pdftotext(const char *script)
{
    test_write(test_path("bin/pdftotext"), test_keep(g_strconcat("#!/bin/sh\n", script, nullptr)),
               -1);
    ck_assert_int_eq(chmod(test_path("bin/pdftotext"), 0700), 0);
    g_setenv("PATH", test_path("bin"), TRUE);
}

START_TEST(the_converter_is_confined)
{
    /* Shell builtins only, since it cannot fork. */
    replace_pdftotext("ulimit -v; ulimit -t; echo \"${SECRET:-unset}\"\n"
                      "[ -e /proc/self/fd/42 ] || echo closed\n"
                      "while read -r key value; do\n"
                      "  [ $key != NoNewPrivs: ] || echo $value\n"
                      "done < /proc/self/status\n");
    g_setenv("SECRET", "inherited", TRUE);
    ck_assert_int_eq(dup2(STDERR_FILENO, 42), 42);
    decoder_open("builtin");
    ck_assert_str_eq(read_text("%PDF-"), "524288 61 unset closed 1");
}
END_TEST

START_TEST(a_converter_that_hangs_or_crashes_costs_its_part)
{
    settings.timeout_secs = 1;
    replace_pdftotext(_i == 0 ? "exec /bin/sleep 600" : "kill -SEGV $$");
    decoder_open("builtin");
    ck_assert_str_eq(read_text("%PDF-"), "(lost)");
}
END_TEST

START_TEST(a_missing_converter_only_delays)
{
    decoder_open("builtin");
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", test_path("empty"), TRUE);
    for (int i = 0; i < 4; i++)
        ck_assert_str_eq(read_text(test_pdf("late")), "(delayed)");
    assert_fails(ms_decoder_settings_check(&settings, &err), MS_INVALID, "poppler-utils");
    g_setenv("PATH", path, TRUE);
    ck_assert_str_eq(read_text(test_pdf("late")), "late");
}
END_TEST

static void die_with_test(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

START_TEST(serves_the_script_protocol)
{
    settings.script_addr = (char *)test_path("socket");
    /* The second server takes over the socket that the first one left. */
    for (int round = 0; round < 2; round++) {
        const char *argv[] = {DECODER_PROGRAM, "--listen", settings.script_addr, nullptr};
        pid_t pid;
        ck_assert(g_spawn_async(nullptr, (char **)argv, nullptr,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                die_with_test, nullptr, &pid, nullptr));
        decoder_open("script");
        while (strcmp(read_text("no document"), "(delayed)") == 0)
            g_usleep(G_TIME_SPAN_MILLISECOND);
        ck_assert_str_eq(read_text(test_pdf("Amount due")), "Amount due");
        ck_assert_str_eq(read_zip(documents[0].members), documents[0].text);
        ck_assert_str_eq(read_text("%PDF-1.4 and nothing more"), "(delayed)");
        struct stat socket;
        ck_assert_int_eq(stat(settings.script_addr, &socket), 0);
        ck_assert_uint_eq(socket.st_mode & 0777, 0660);
        ck_assert_int_eq(kill(pid, SIGTERM), 0);
        ck_assert_int_eq(waitpid(pid, nullptr, 0), pid);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, reads_office_documents, 0, G_N_ELEMENTS(documents));
    tcase_add_test(tests, reads_a_pdf_under_any_label);
    tcase_add_test(tests, bombs_end_at_a_limit);
    tcase_add_test(tests, the_converter_is_confined);
    tcase_add_loop_test(tests, a_converter_that_hangs_or_crashes_costs_its_part, 0, 2);
    tcase_add_test(tests, a_missing_converter_only_delays);
    tcase_add_test(tests, serves_the_script_protocol);
}
