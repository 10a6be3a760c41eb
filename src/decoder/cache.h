/* What a process knows of the parts that it has met lately. It lives in memory only. */
#pragma once

#include "buildmail/attachment.h"

struct ms_known_part {
    uint8_t key[32];
    enum ms_reading reading; /* MS_READING_DELAYED in a new one */
    char *text;              /* NULL while it is delayed */
    size_t len;
    unsigned failures;
    bool is_suspect; /* it failed in a way that could also be the decoder's fault */
    int64_t paused_until;
    GList link;
};

struct ms_part_cache {
    GHashTable *parts;
    GQueue recent; /* most recently used first */
    size_t bytes;
};

void ms_part_cache_init(struct ms_part_cache *cache);
void ms_part_cache_clear(struct ms_part_cache *cache);

/* Finds or adds the part's entry, which lasts until another is asked for. */
struct ms_known_part *ms_part_cache_get(struct ms_part_cache *cache,
                                        const struct ms_attachment *part);
/* Ends an entry's delay. Takes over the text. */
void ms_part_cache_settle(struct ms_part_cache *cache, struct ms_known_part *known,
                          enum ms_reading reading, char *text);
/* Drops the least recently used entries until the rest fit. The latest always stays. */
void ms_part_cache_trim(struct ms_part_cache *cache, size_t max_bytes);
