/* Made-up text with the statistics of real text: word frequencies follow Zipf's law, and the
 * vocabulary never stops growing. */
#pragma once

#include <glib.h>

/* Those after SCRIPT_ACCENTED are not Latin. */
enum script {
    SCRIPT_ASCII,
    SCRIPT_ACCENTED,
    SCRIPT_CYRILLIC,
    SCRIPT_GREEK,
    SCRIPT_ARABIC,
    SCRIPT_HAN,
    SCRIPT_COUNT,
};

/* Appends words on one line, with no punctuation. */
void prose_words(GRand *rand, enum script script, int count, GString *out);
/* Appends sentences, wrapped into lines, with blank lines between paragraphs and a final LF. */
void prose_paragraphs(GRand *rand, enum script script, int words, GString *out);
