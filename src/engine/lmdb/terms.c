#include "engine/lmdb/terms.h"

enum ms_rank_zone ms_zone_of_header(const char *name, size_t len)
{
    static const struct {
        const char *name;
        enum ms_rank_zone zone;
    } zones[] = {{"subject", MS_ZONE_SUBJECT},
                 {"from", MS_ZONE_ADDRESS},
                 {"to", MS_ZONE_ADDRESS},
                 {"cc", MS_ZONE_ADDRESS},
                 {"bcc", MS_ZONE_ADDRESS}};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        if (strlen(zones[i].name) == len && memcmp(zones[i].name, name, len) == 0)
            return zones[i].zone;
    }
    return MS_ZONE_OTHER;
}

void ms_term_set_mark(GString *out, char mark, const char *name, size_t len)
{
    g_string_set_size(out, len + 2);
    out->str[0] = mark;
    memcpy(out->str + 1, name, len);
    out->str[len + 1] = ':';
}

uint64_t ms_letters_of(const char *text, size_t len)
{
    uint64_t letters = 0;
    for (size_t i = 0; i < len; i++) {
        unsigned digit = (uint8_t)text[i] - (unsigned)'0';
        unsigned letter = (uint8_t)text[i] - (unsigned)'a';
        letters |= (uint64_t)(digit < 10) << digit % 16 | (uint64_t)(letter < 26)
                                                              << (10 + letter % 32);
    }
    return letters;
}
