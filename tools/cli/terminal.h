/* Text for a person's screen. Mail and folder names come from strangers, so all of it passes
 * through here: nothing that is printed can move the cursor, recolour or reorder the line. */
#pragma once

#include <glib.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_FOLDER,
    STYLE_MATCH,
};

struct terminal {
    FILE *out;
    size_t columns; /* 0 for a file or a pipe, where nothing is cut or wrapped */
    bool colour;
};

struct terminal terminal_of(FILE *out);

/* The character to show in place of `c`; 0 to show nothing. */
gunichar terminal_harmless_char(gunichar c);
/* Any bytes as one harmless line of UTF-8. The caller frees it. */
char *terminal_harmless(const char *text);

/* The columns that a character, or valid UTF-8 text, takes once it is made harmless. */
size_t terminal_char_width(gunichar c);
size_t terminal_width(const char *text);

/* Prints harmless text. A terminal gets at most `width` columns of it. */
void terminal_print(const struct terminal *terminal, enum style style, const char *text,
                    size_t width);
/* The same, filled with spaces to `width` and followed by the gap between columns. */
void terminal_cell(const struct terminal *terminal, enum style style, const char *text,
                   size_t width);
#define TERMINAL_GAP 2

/* Writes one harmless line on standard output. */
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Writes "mailseek: <text>" as one harmless line on standard error. */
void terminal_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The arguments for "%u %s%s" that count a noun. */
#define COUNT_OF(count, noun) (count), (noun), (count) == 1 ? "" : "s"
