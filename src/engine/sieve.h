/* Finds the places that hold a set of messages, without a look at each place.
 *
 * A folder's messages were mostly numbered in the order of their UIDs, so its places fall into
 * stretches that one word of a bitset answers for. */
#pragma once

#include "engine/places.h"

struct ms_stretch {
    uint64_t messages; /* a bit for each of its places, in their order */
    uint32_t word;     /* of a bitset, to which those bits belong */
    uint32_t first;    /* the index of its first place */
};

/* An array of struct ms_stretch that covers the places. The caller owns it. */
GArray *ms_sieve_new(const GArray *places);

struct ms_sifting {
    const struct ms_place *places;
    const uint64_t *words;
    const struct ms_stretch *next, *end;
    uint64_t left; /* of the stretch before `next` */
};

/* Borrows all three. Places that are NULL are none. */
struct ms_sifting ms_sifting_of(const GArray *places, const GArray *sieve,
                                const struct ms_bitset *messages);

/* The next place, by UID, whose message is in the set; NULL after the last. A change to the set may
 * go unnoticed. */
static inline const struct ms_place *ms_sifting_next(struct ms_sifting *sifting)
{
    for (; sifting->left == 0; sifting->next++) {
        if (sifting->next == sifting->end)
            return nullptr;
        sifting->left = sifting->words[sifting->next->word] & sifting->next->messages;
    }
    const struct ms_stretch *stretch = sifting->next - 1;
    uint64_t below = ~sifting->left & (sifting->left - 1);
    sifting->left &= sifting->left - 1;
    return &sifting->places[stretch->first +
                            (uint32_t)__builtin_popcountll(stretch->messages & below)];
}
