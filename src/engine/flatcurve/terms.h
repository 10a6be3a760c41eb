/* How text becomes Xapian terms. A posting is what Xapian charges for, so a message has one for
 * each distinct piece of its text, and that posting's wdf says in which fields the piece occurs
 * and, roughly, what follows it.
 *
 * The terms of a message are:
 *
 *   piece            a word, a run of punctuation, a glyph, or two glyphs side by side
 *   01 word          an accented form, for its stems (MS_WORD_ACCENTED)
 *   02 name          the message has this header
 *   03 digest        in place of any of these that is longer than MS_TERM_MAX: the first
 *                    MS_TERM_DIGEST bytes of its SHA-256
 *   04 kind          the message has words that are not indexed: see omissions.h
 *
 * Vocabularies list words, punctuation and accented forms, in full whatever their length. The other
 * terms are only ever sought whole. */
#pragma once

#include "engine/vocabulary.h"

#define MS_TERM_HEADER '\x02'
#define MS_TERM_LONG '\x03'
#define MS_TERM_OMITTED '\x04'

enum {
    MS_TERM_MAX = 96, /* Xapian's own limit is 245 */
    MS_TERM_DIGEST = 20,
};

/* The bits of a wdf. The common ones come first: Xapian stores seven bits to a byte. */
enum {
    MS_IN_BODY = 3 << 0,   /* not a flag but a count, which stops at 3 */
    MS_IN_HEADER = 1 << 2, /* the value of a header of the message that has no bit of its own */
    MS_IN_OTHER = 1 << 3,  /* a header's name, or a field of the kind MS_FIELD_OTHER */
    MS_FOLLOWER_FIRST = 1 << 4, /* and the next nine: see ms_wdf_follower() */
    MS_FOLLOWER_BITS = 10,
    MS_IN_SUBJECT = 1 << 14,
    MS_IN_FROM = 1 << 15,
    MS_IN_TO = 1 << 16,
    MS_IN_CC = 1 << 17,
    MS_IN_BCC = 1 << 18,
    MS_IN_ADDRESS = MS_IN_FROM | MS_IN_TO | MS_IN_CC | MS_IN_BCC,
    MS_IN_ANY = MS_IN_BODY | MS_IN_HEADER | MS_IN_OTHER | MS_IN_SUBJECT | MS_IN_ADDRESS,
};

/* The bit for what follows a piece that ends at `next`, or 0 at the end of the text: a hash of the
 * next character other than a space, and of whether a space comes first. For one byte a posting,
 * it rules out most messages that have a phrase's words but not side by side. */
static inline uint32_t ms_wdf_follower(const char *next, const char *end)
{
    bool spaced = next < end && *next == ' ';
    next += spaced;
    if (next >= end)
        return 0;
    const char *after = g_utf8_next_char(next);
    uint32_t last_byte = (uint8_t)MIN(after, end)[-1];
    return MS_FOLLOWER_FIRST << (last_byte + spaced * MS_FOLLOWER_BITS / 2) % MS_FOLLOWER_BITS;
}

/* The bit for the value of the message's header `name`, given in lower case. */
uint32_t ms_wdf_of_header(const char *name, size_t len);

/* The wdf with one more occurrence. `where` is one of the MS_IN_ values. */
static inline uint32_t ms_wdf_add(uint32_t wdf, uint32_t where)
{
    if (where != MS_IN_BODY)
        return wdf | where;
    return wdf + ((wdf & MS_IN_BODY) != MS_IN_BODY);
}

/* The sum of ms_rank_weight() over the occurrences that the wdf records. */
float ms_wdf_weight(uint32_t wdf, enum ms_fit fit);

struct ms_piece {
    const char *text; /* points into the folded text */
    size_t len;
    bool listed; /* in vocabularies; glyphs and their pairs are not */
};

typedef void ms_piece_fn(void *context, const struct ms_piece *piece);

/* Visits the pieces of folded text. A substring of the text has only pieces of the text, except
 * that a listed one may be cut short where the substring starts or ends. */
void ms_pieces_each(const char *text, size_t len, ms_piece_fn *visit, void *context);

/* Whether vocabularies list this term, which is not a digest. */
bool ms_term_is_listed(const char *text, size_t len);

struct ms_term_digest {
    char bytes[1 + MS_TERM_DIGEST];
};

/* The term as Xapian has it: itself or, if it is too long, what this writes to *digest. */
struct ms_word ms_term_stored(const char *text, size_t len, struct ms_term_digest *digest);
