#include "decoder/cache.h"

#include <sodium.h>

#include "decoder/driver.h"

static guint hash_part(const void *known)
{
    return ms_load_u32(((const struct ms_known_part *)known)->key);
}

static gboolean equal_parts(const void *first, const void *second)
{
    const struct ms_known_part *a = first;
    const struct ms_known_part *b = second;
    return memcmp(a->key, b->key, sizeof a->key) == 0;
}

static void free_part(void *known)
{
    g_free(((struct ms_known_part *)known)->text);
    g_free(known);
}

void ms_part_cache_init(struct ms_part_cache *cache)
{
    if (sodium_init() < 0)
        g_error("libsodium cannot start");
    *cache = (struct ms_part_cache){
        .parts = g_hash_table_new_full(hash_part, equal_parts, free_part, nullptr),
    };
}

void ms_part_cache_clear(struct ms_part_cache *cache)
{
    g_hash_table_unref(cache->parts);
    *cache = (struct ms_part_cache){};
}

/* Users share the cache, so no sender may make one part pass for another: hence BLAKE2b. Type and
 * extension count, or the same bytes under a wrong label would hide a document's text. */
static void set_key(struct ms_known_part *known, const struct ms_attachment *part)
{
    g_autofree char *extension = ms_attachment_extension(part);
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, nullptr, 0, sizeof known->key);
    crypto_generichash_update(&hash, (const uint8_t *)part->type, strlen(part->type) + 1);
    crypto_generichash_update(&hash, (const uint8_t *)extension, strlen(extension) + 1);
    crypto_generichash_update(&hash, part->data.data, part->data.len);
    crypto_generichash_final(&hash, known->key, sizeof known->key);
}

struct ms_known_part *ms_part_cache_get(struct ms_part_cache *cache,
                                        const struct ms_attachment *part)
{
    struct ms_known_part fresh = {.reading = MS_READING_DELAYED};
    set_key(&fresh, part);
    struct ms_known_part *known = g_hash_table_lookup(cache->parts, &fresh);
    if (known != nullptr) {
        g_queue_unlink(&cache->recent, &known->link);
    } else {
        known = g_memdup2(&fresh, sizeof fresh);
        known->link.data = known;
        g_hash_table_add(cache->parts, known);
        cache->bytes += sizeof *known;
    }
    g_queue_push_head_link(&cache->recent, &known->link);
    return known;
}

void ms_part_cache_settle(struct ms_part_cache *cache, struct ms_known_part *known,
                          enum ms_reading reading, char *text)
{
    known->reading = reading;
    known->text = text;
    known->len = strlen(text);
    cache->bytes += known->len;
}

void ms_part_cache_trim(struct ms_part_cache *cache, size_t max_bytes)
{
    while (cache->bytes > max_bytes && cache->recent.length > 1) {
        struct ms_known_part *oldest = g_queue_pop_tail_link(&cache->recent)->data;
        cache->bytes -= sizeof *oldest + oldest->len;
        g_hash_table_remove(cache->parts, oldest);
    }
}
