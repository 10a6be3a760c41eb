#include "engine/sieve.h"

GArray *ms_sieve_new(const GArray *places)
{
    GArray *sieve = g_array_new(FALSE, FALSE, sizeof(struct ms_stretch));
    const struct ms_place *all = (const struct ms_place *)places->data;
    for (uint32_t i = 0; i < places->len;) {
        struct ms_stretch stretch = {.word = all[i].message / 64, .first = i};
        for (; i < places->len && all[i].message / 64 == stretch.word; i++) {
            uint64_t bit = UINT64_C(1) << all[i].message % 64;
            if (bit <= stretch.messages)
                break;
            stretch.messages |= bit;
        }
        g_array_append_val(sieve, stretch);
    }
    return sieve;
}

struct ms_sifting ms_sifting_of(const GArray *places, const GArray *sieve,
                                const struct ms_bitset *messages)
{
    if (places == nullptr || places->len == 0)
        return (struct ms_sifting){};
    const struct ms_stretch *first = (const struct ms_stretch *)sieve->data;
    return (struct ms_sifting){(const struct ms_place *)places->data, messages->words, first,
                               .end = first + sieve->len};
}
