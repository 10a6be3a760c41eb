/* mailseek export and mailseek import. */
#include <stdio.h>

#include "proto/line.h"
#include "report.h"
#include "text_file.h"
#include "verbs.h"

/* Escaping at most doubles a text, and a line of an export is far shorter than this. */
#define IMPORT_REQUEST_BYTES (MS_REQUEST_LINE_MAX / 4)

enum ms_status verb_export(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(
        session,
        REQUEST("EXPORT", session->user, NO_FOLDER_FIELDS, options->here ? "here=1" : "here=0"),
        &report, err));
    struct record head = report_head(report, "label");
    fputs(record_text(&head, "export"), stdout);
    return MS_OK;
}

static enum ms_status read_export(const char *path, char ***lines_r, struct ms_error *err)
{
    g_autofree char *text = nullptr;
    MS_TRY(text_file_read(path, &text, err));
    if (*text == '\0' || !g_utf8_validate(text, -1, nullptr))
        return ms_fail(err, MS_INVALID, "%s is no export of mailseek's", text_file_name(path));
    *lines_r = g_strsplit_set(text, "\r\n", -1);
    return MS_OK;
}

enum ms_status verb_import(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    g_auto(GStrv) lines = nullptr;
    MS_TRY(read_export(options->file, &lines, err));
    char **next = lines + 1;
    do {
        /* Each request starts with the export's first line. */
        g_autoptr(GString) part = g_string_new(lines[0]);
        while (*next != nullptr) {
            g_string_append_printf(part, "\n%s", *next++);
            if (part->len >= IMPORT_REQUEST_BYTES)
                break;
        }
        MS_TRY(report_ask(session, REQUEST("IMPORT", session->user, NO_FOLDER_FIELDS, part->str),
                          nullptr, err));
    } while (*next != nullptr);
    puts("Imported the labels and saved searches.");
    return MS_OK;
}
