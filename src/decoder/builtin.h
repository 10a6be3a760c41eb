/* What the `builtin` driver and the program that it runs, mailseek-decoder, agree on.
 *
 * The program reads one document from standard input and writes its text to standard output. It
 * exits with 0 if that is all of the text, with EX_UNAVAILABLE if it cannot work at all, and with
 * any other status if the document is damaged or past a limit. */
#pragma once

#include <sysexits.h>

#include "base/bytes.h"

#define MS_BUILTIN_PROGRAM "mailseek-decoder"
#define MS_BUILTIN_PDF_PROGRAM "pdftotext"

enum ms_container {
    MS_CONTAINER_UNKNOWN,
    MS_CONTAINER_ZIP, /* Office Open XML and OpenDocument */
    MS_CONTAINER_PDF,
};

/* PDF readers look for the signature this far into a file. */
#define MS_CONTAINER_HEAD_BYTES 1024

/* By the first bytes alone: senders' types and file names are too often wrong. */
enum ms_container ms_container_of(struct ms_bytes data);
