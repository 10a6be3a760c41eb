/* Hits for a person: a row of date, folder, sender and subject, and the snippet below it. */
#include <string.h>
#include <time.h>

#include "hits.h"
#include "terminal.h"

enum {
    DATE_WIDTH = sizeof "2000-01-01" - 1,
    SNIPPET_INDENT = 4,
    /* Folder and sender each get at most this share of the line. */
    COLUMN_SHARE = 5,
    PIPE_COLUMN_WIDTH = 40,
};

struct layout {
    struct terminal terminal;
    size_t folder;
    size_t sender;
    size_t subject;
};

/* With the number of further copies. The caller frees it. */
static char *folder_of(const struct mailseek_hit *hit)
{
    const char *name = hit->places[0].folder->mailbox.name;
    if (hit->place_count == 1)
        return g_strdup(name);
    return g_strdup_printf("%s +%zu", name, hit->place_count - 1);
}

/* Where room is short, "Name <address>" is the name alone. The caller frees it. */
static char *sender_of(const struct terminal *terminal, const struct mailseek_hit *hit)
{
    const char *address = terminal->columns > 0 ? strstr(hit->from, " <") : nullptr;
    if (address == nullptr)
        return g_strdup(hit->from);
    size_t len = (size_t)(address - hit->from);
    bool is_quoted = len > 2 && hit->from[0] == '"' && hit->from[len - 1] == '"';
    return is_quoted ? g_strndup(hit->from + 1, len - 2) : g_strndup(hit->from, len);
}

static struct layout lay_out(const struct mailseek_result *result)
{
    struct layout layout = {.terminal = terminal_of(stdout)};
    size_t columns = layout.terminal.columns;
    size_t widest = columns > 0 ? columns / COLUMN_SHARE : PIPE_COLUMN_WIDTH;
    const struct mailseek_hit *hit;
    for (size_t i = 0; (hit = mailseek_result_hit(result, i)) != nullptr; i++) {
        g_autofree char *folder = folder_of(hit);
        g_autofree char *sender = sender_of(&layout.terminal, hit);
        layout.folder = CLAMP(terminal_width(folder), layout.folder, widest);
        layout.sender = CLAMP(terminal_width(sender), layout.sender, widest);
    }
    if (columns > 0)
        layout.subject = columns - DATE_WIDTH - layout.folder - layout.sender - 3 * TERMINAL_GAP;
    return layout;
}

static void print_row(const struct layout *layout, const struct mailseek_hit *hit)
{
    const struct terminal *terminal = &layout->terminal;
    char date[DATE_WIDTH + 1];
    time_t seconds = hit->date;
    struct tm local;
    if (localtime_r(&seconds, &local) == nullptr || strftime(date, sizeof date, "%F", &local) == 0)
        date[0] = '\0';
    g_autofree char *folder = folder_of(hit);
    g_autofree char *sender = sender_of(terminal, hit);
    const char *subject = *hit->subject != '\0' ? hit->subject : "(no subject)";

    terminal_cell(terminal, STYLE_DIM, date, DATE_WIDTH);
    terminal_cell(terminal, STYLE_FOLDER, folder, layout->folder);
    terminal_cell(terminal, STYLE_PLAIN, sender, layout->sender);
    terminal_print(terminal, STYLE_BOLD, subject, layout->subject);
    putchar('\n');
}

/* Where a line that starts at `text` ends: at a space if it can, and never at its start. */
static const char *line_end(const char *text, size_t width)
{
    const char *space = nullptr;
    size_t used = 0;
    for (const char *next = text; *next != '\0'; next = g_utf8_next_char(next)) {
        if (*next == ' ' && next > text)
            space = next;
        used += terminal_char_width(g_utf8_get_char(next));
        if (used > width)
            return space != nullptr ? space : next;
    }
    return text + strlen(text);
}

static void print_piece(const struct terminal *terminal, enum style style, const char *snippet,
                        size_t start, size_t end)
{
    g_autofree char *piece = g_strndup(snippet + start, end - start);
    terminal_print(terminal, style, piece, G_MAXSIZE);
}

static void print_highlighted(const struct terminal *terminal, const struct mailseek_hit *hit,
                              size_t start, size_t end)
{
    for (size_t i = 0; i < hit->highlight_count; i++) {
        size_t from = MAX(hit->highlights[i].start, start);
        size_t to = MIN(hit->highlights[i].end, end);
        if (from >= to)
            continue;
        print_piece(terminal, STYLE_PLAIN, hit->snippet, start, from);
        print_piece(terminal, STYLE_MATCH, hit->snippet, from, to);
        start = to;
    }
    print_piece(terminal, STYLE_PLAIN, hit->snippet, start, end);
}

/* Wrapped rather than cut, because the match may stand at its end. */
static void print_snippet(const struct terminal *terminal, const struct mailseek_hit *hit)
{
    size_t width = terminal->columns > 0 ? terminal->columns - SNIPPET_INDENT : G_MAXSIZE;
    for (const char *line = hit->snippet; *line != '\0'; line += strspn(line, " ")) {
        const char *end = line_end(line, width);
        printf("%*s", SNIPPET_INDENT, "");
        print_highlighted(terminal, hit, (size_t)(line - hit->snippet),
                          (size_t)(end - hit->snippet));
        putchar('\n');
        line = end;
    }
}

static void print_shares(const struct terminal *terminal, const struct mailseek_hit *hit)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "%*sscore %u: %s", SNIPPET_INDENT, "", hit->relevancy, hit->shares);
    g_string_replace(line, "\n", ", ", 0);
    terminal_print(terminal, STYLE_DIM, line->str, G_MAXSIZE);
    putchar('\n');
}

void hits_print_text(const struct mailseek_result *result)
{
    const struct layout layout = lay_out(result);
    const struct mailseek_hit *hit;
    for (size_t i = 0; (hit = mailseek_result_hit(result, i)) != nullptr; i++) {
        print_row(&layout, hit);
        if (hit->snippet != nullptr)
            print_snippet(&layout.terminal, hit);
        if (hit->shares != nullptr)
            print_shares(&layout.terminal, hit);
    }
}
