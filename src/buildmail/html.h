/* The visible text of HTML, in one pass and with no element stack, so that time is linear whatever
 * the nesting. Style sheets are not applied: text that only CSS hides counts as visible. */
#pragma once

#include "buildmail/charset.h"

/* `html` is UTF-8. Line breaks of the source and <br> end a line; blocks leave an empty one. */
void ms_html_append_text(GString *out, struct ms_span html);

/* The charset that a <meta> tag near the start of the undecoded document names. */
struct ms_charset_label ms_html_charset(struct ms_span bytes);
