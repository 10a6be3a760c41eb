#include "terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_COLUMNS = 80,
    MIN_COLUMNS = 40,
    REPLACEMENT_CHARACTER = 0xfffd,
};

struct terminal terminal_of(FILE *out)
{
    struct terminal terminal = {.out = out};
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) < 0)
        return terminal;
    terminal.columns = size.ws_col == 0 ? DEFAULT_COLUMNS : MAX(size.ws_col, MIN_COLUMNS);
    const char *no_color = g_getenv("NO_COLOR");
    terminal.colour =
        (no_color == nullptr || *no_color == '\0') && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return terminal;
}

static void set_style(const struct terminal *terminal, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "0",   [STYLE_DIM] = "2",      [STYLE_BOLD] = "1",
        [STYLE_FOLDER] = "36", [STYLE_MATCH] = "1;31",
    };
    if (terminal->colour)
        fprintf(terminal->out, "\033[%sm", codes[style]);
}

/* Unicode's Bidi_Control property. */
static bool is_bidi_control(gunichar c)
{
    return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

gunichar terminal_harmless_char(gunichar c)
{
    if (c == '\t' || c == '\n' || c == '\r' || c == 0x2028 || c == 0x2029)
        return ' ';
    if (is_bidi_control(c))
        return 0;
    return g_unichar_iscntrl(c) ? REPLACEMENT_CHARACTER : c;
}

char *terminal_harmless(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(nullptr);
    for (const char *next = valid; *next != '\0'; next = g_utf8_next_char(next)) {
        gunichar c = terminal_harmless_char(g_utf8_get_char(next));
        if (c != 0)
            g_string_append_unichar(line, c);
    }
    return g_string_free(line, FALSE);
}

size_t terminal_char_width(gunichar c)
{
    c = terminal_harmless_char(c);
    if (c == 0 || g_unichar_iszerowidth(c))
        return 0;
    return g_unichar_iswide(c) ? 2 : 1;
}

size_t terminal_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        width += terminal_char_width(g_utf8_get_char(text));
    return width;
}

/* The text as it is printed in at most `width` columns. The caller frees it. */
static char *fit(const struct terminal *terminal, const char *text, size_t width)
{
    g_autofree char *line = terminal_harmless(text);
    if (terminal->columns == 0 || terminal_width(line) <= width)
        return g_steal_pointer(&line);
    char *end = line;
    for (size_t used = 0; (used += terminal_char_width(g_utf8_get_char(end))) < width;)
        end = g_utf8_next_char(end);
    *end = '\0';
    return g_strconcat(line, "…", nullptr);
}

static void print_styled(const struct terminal *terminal, enum style style, const char *line)
{
    if (style != STYLE_PLAIN)
        set_style(terminal, style);
    fputs(line, terminal->out);
    if (style != STYLE_PLAIN)
        set_style(terminal, STYLE_PLAIN);
}

void terminal_print(const struct terminal *terminal, enum style style, const char *text,
                    size_t width)
{
    g_autofree char *line = fit(terminal, text, width);
    print_styled(terminal, style, line);
}

void terminal_cell(const struct terminal *terminal, enum style style, const char *text,
                   size_t width)
{
    g_autofree char *line = fit(terminal, text, width);
    print_styled(terminal, style, line);
    size_t used = MIN(terminal_width(line), width);
    fprintf(terminal->out, "%*s", (int)(width - used + TERMINAL_GAP), "");
}

G_GNUC_PRINTF(3, 0)
static void print_line(FILE *out, const char *prefix, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_autofree char *line = terminal_harmless(text);
    fprintf(out, "%s%s\n", prefix, line);
}

void terminal_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(stdout, "", format, args);
    va_end(args);
}

void terminal_complain(const char *format, ...)
{
    fflush(stdout);
    va_list args;
    va_start(args, format);
    print_line(stderr, "mailseek: ", format, args);
    va_end(args);
}
