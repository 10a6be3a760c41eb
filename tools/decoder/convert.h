/* One document on standard input to its text on standard output, under limits. */
#pragma once

#include "base/error.h"

/* Confines the process for good. For a PDF it becomes pdftotext and does not return. MS_FAILED
 * means that the fault is not the document's. */
enum ms_status convert(unsigned timeout_secs, struct ms_error *err);
