#include "json_line.h"

#include <float.h>

#include "terminal.h"

void json_line_print(json_t *object)
{
    g_autofree char *line = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
    json_decref(object);
    if (line == nullptr)
        g_error("cannot encode a result as JSON");
    /* Jansson has escaped the ASCII controls. The rest can only stand inside strings. */
    const char *printed = line;
    for (const char *next = line; *next != '\0'; next = g_utf8_next_char(next)) {
        if (g_ascii_isprint(*next))
            continue;
        gunichar c = g_utf8_get_char(next);
        if (terminal_harmless_char(c) != c) {
            printf("%.*s\\u%04X", (int)(next - printed), printed, c);
            printed = g_utf8_next_char(next);
        }
    }
    puts(printed);
}
