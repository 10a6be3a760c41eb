/* mailseek-decoder: the text of PDF, Office Open XML and OpenDocument files. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "convert.h"
#include "decoder/builtin.h"
#include "decoder/settings.h"
#include "server.h"

enum {
    DEFAULT_TIMEOUT_SECS = 30,
};

static int fail(int status, const char *text)
{
    fprintf(stderr, MS_BUILTIN_PROGRAM ": %s\n", text);
    return status;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_autofree char *address = nullptr;
    int timeout = DEFAULT_TIMEOUT_SECS;
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &address, "Serve the script protocol", "unix:PATH"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &timeout, "The time for one document (30)", "SECONDS"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("< DOCUMENT");
    g_option_context_set_summary(options, "Prints the text of a PDF, DOCX, XLSX, PPTX or "
                                          "OpenDocument file.");
    g_option_context_add_main_entries(options, entries, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return fail(EX_USAGE, error->message);
    if (timeout < 1 || timeout > MS_DECODER_MAX_TIMEOUT_SECS)
        return fail(EX_USAGE,
                    "--timeout takes 1 to " G_STRINGIFY(MS_DECODER_MAX_TIMEOUT_SECS) " seconds");
    if (argc > 1 || (address == nullptr && lseek(STDIN_FILENO, 0, SEEK_SET) < 0))
        return fail(EX_USAGE, "standard input must be the file: " MS_BUILTIN_PROGRAM " < DOCUMENT");

    struct ms_error err;
    enum ms_status status = address != nullptr ? server_run(address, (unsigned)timeout, &err)
                                               : convert((unsigned)timeout, &err);
    if (status == MS_OK)
        return EXIT_SUCCESS;
    return fail(status == MS_FAILED ? EX_UNAVAILABLE : EX_DATAERR, err.text);
}
