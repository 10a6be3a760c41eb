/* What one occurrence of a value is worth, the same in every engine. */
#pragma once

enum ms_rank_zone {
    MS_ZONE_BODY,
    MS_ZONE_SUBJECT,
    MS_ZONE_ADDRESS, /* From, To, Cc and Bcc */
    MS_ZONE_OTHER,
};

/* How the value lies in the word that holds it. */
enum ms_fit {
    MS_FIT_WHOLE,
    MS_FIT_STEM,
    MS_FIT_PREFIX,
    MS_FIT_INFIX,
};

static inline float ms_rank_weight(enum ms_rank_zone zone, enum ms_fit fit)
{
    static const float zones[] = {1.0F, 4.0F, 2.0F, 0.25F};
    static const float fits[] = {1.0F, 0.6F, 0.4F, 0.15F};
    return zones[zone] * fits[fit];
}
