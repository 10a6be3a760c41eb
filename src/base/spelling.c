#include "base/spelling.h"

#include <glib.h>
#include <string.h>

enum {
    LONGEST_NAME = 255,
    SHORTEST_FRAGMENT = 3, /* anything shorter lies inside too many names */
    BYTES_PER_SLIP = 3,
};

/* Insertions, deletions, replacements and swaps of neighbours that turn one text into the other. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
    size_t rows[3][LONGEST_NAME + 1] = {};
    for (size_t i = 0; i <= a_len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_len; j++) {
            if (i == 0) {
                row[j] = j;
                continue;
            }
            row[j] = MIN(MIN(row[j - 1], above[j]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_len % 3][b_len];
}

const char *ms_nearest_name(const char *word, const char *const *names)
{
    size_t len = strlen(word);
    if (len > LONGEST_NAME)
        return nullptr;
    g_autofree char *typed = g_ascii_strdown(word, -1);
    const char *best = nullptr;
    size_t best_distance = G_MAXSIZE;
    for (; *names != nullptr; names++) {
        g_autofree char *name = g_ascii_strdown(*names, -1);
        size_t name_len = strlen(name);
        if (name_len > LONGEST_NAME)
            continue;
        size_t distance = edit_distance(typed, len, name, name_len);
        bool is_close = distance <= MAX(1, len / BYTES_PER_SLIP) ||
                        (len >= SHORTEST_FRAGMENT && strstr(name, typed) != nullptr);
        if (is_close && distance < best_distance) {
            best = *names;
            best_distance = distance;
        }
    }
    return best;
}
