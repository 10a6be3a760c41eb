/* Documents that are ZIP archives of XML: DOCX, XLSX, PPTX and OpenDocument. */
#pragma once

#include "base/error.h"

/* Appends the text of the seekable file. Any other archive has none. After a failure, `text` holds
 * what could be read. */
enum ms_status office_read(int fd, GString *text, struct ms_error *err);
