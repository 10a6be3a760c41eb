/* HTML's character references: "&uuml;", "&#252;" and "&#xfc;". */
#pragma once

#include "buildmail/span.h"

/* Appends text that holds no tags, with its references decoded as a browser decodes them. */
void ms_html_references_append(GString *out, struct ms_span text);
