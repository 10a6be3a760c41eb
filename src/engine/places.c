/* MS_TABLE_PLACES: the key is the mailbox's number and UID / 64. The value is that chunk's places
 * by ascending UID, each as the five u32 of struct ms_place. A search reads a folder in few large
 * pieces, and a delivery rewrites one small one. */
#include "engine/places.h"

#include "engine/flaws.h"

enum {
    CHUNK_UIDS = 64,
    PLACE_BYTES = 20,
};

/* By UID % CHUNK_UIDS; an unused slot has UID 0. */
struct chunk {
    struct ms_place slots[CHUNK_UIDS];
};

static struct ms_place place_at(struct ms_bytes record, size_t index)
{
    const uint8_t *from = record.data + index * PLACE_BYTES;
    return (struct ms_place){ms_load_u32(from), ms_load_u32(from + 4), ms_load_u32(from + 8),
                             ms_load_u32(from + 12), ms_load_u32(from + 16)};
}

static enum ms_status append_chunk(void *context, [[maybe_unused]] struct ms_bytes key,
                                   struct ms_bytes record, struct ms_error *)
{
    GArray *places = context;
    size_t start = places->len;
    size_t count = record.len / PLACE_BYTES;
    g_array_set_size(places, (guint)(start + count));
    for (size_t i = 0; i < count; i++)
        g_array_index(places, struct ms_place, start + i) = place_at(record, i);
    return MS_OK;
}

enum ms_status ms_places_load(struct ms_txn *txn, uint32_t mailbox, GArray **places_r,
                              struct ms_error *err)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct ms_place));
    MS_TRY(ms_txn_each(txn, MS_TABLE_PLACES, MS_KEY(mailbox), append_chunk, places, err));
    *places_r = g_steal_pointer(&places);
    return MS_OK;
}

size_t ms_places_seek(const GArray *places, size_t from, uint32_t uid)
{
    const struct ms_place *all = (const struct ms_place *)places->data;
    if (from >= places->len || all[from].uid >= uid)
        return from;
    /* UIDs ascend by at least one, so this bounds the search, and in a dense folder ends it. */
    size_t high = MIN(places->len, from + (uid - all[from].uid));
    if (all[high - 1].uid < uid)
        return high;
    while (from < high) {
        size_t middle = from + (high - from) / 2;
        if (all[middle].uid < uid)
            from = middle + 1;
        else
            high = middle;
    }
    return from;
}

void ms_places_add_messages(const GArray *places, const struct ms_uids *uids,
                            struct ms_bitset *messages)
{
    const struct ms_place *all = (const struct ms_place *)places->data;
    size_t at = 0;
    for (size_t i = 0; i < uids->count; i++) {
        for (at = ms_places_seek(places, at, uids->ranges[i].first);
             at < places->len && all[at].uid <= uids->ranges[i].last; at++)
            ms_bitset_add(messages, all[at].message);
    }
}

static void chunk_decode(struct ms_bytes record, struct chunk *chunk_r)
{
    *chunk_r = (struct chunk){};
    for (size_t i = 0; i < record.len / PLACE_BYTES; i++) {
        struct ms_place place = place_at(record, i);
        chunk_r->slots[place.uid % CHUNK_UIDS] = place;
    }
}

static enum ms_status chunk_put(struct ms_txn *txn, struct ms_bytes key, const struct chunk *chunk,
                                struct ms_error *err)
{
    uint8_t record[CHUNK_UIDS * PLACE_BYTES];
    size_t len = 0;
    for (const struct ms_place *place = chunk->slots; place < chunk->slots + CHUNK_UIDS; place++) {
        if (place->uid == 0)
            continue;
        ms_store_u32(record + len, place->uid);
        ms_store_u32(record + len + 4, place->message);
        ms_store_u32(record + len + 8, place->date);
        ms_store_u32(record + len + 12, place->length);
        ms_store_u32(record + len + 16, place->received);
        len += PLACE_BYTES;
    }
    if (len == 0)
        return ms_txn_delete(txn, MS_TABLE_PLACES, key, err);
    return ms_txn_put(txn, MS_TABLE_PLACES, key, (struct ms_bytes){record, len}, err);
}

enum ms_status ms_places_add(struct ms_txn *txn, uint32_t mailbox, const struct ms_place *places,
                             size_t count, struct ms_error *err)
{
    for (size_t i = 0; i < count;) {
        uint32_t number = places[i].uid / CHUNK_UIDS;
        struct ms_bytes key = MS_KEY2(mailbox, number);
        struct ms_bytes record = {};
        MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_PLACES, key, &record, err)));
        struct chunk chunk;
        chunk_decode(record, &chunk);
        for (; i < count && places[i].uid / CHUNK_UIDS == number; i++)
            chunk.slots[places[i].uid % CHUNK_UIDS] = places[i];
        MS_TRY(chunk_put(txn, key, &chunk, err));
    }
    return MS_OK;
}

enum ms_status ms_places_remove(struct ms_txn *txn, uint32_t mailbox, const struct ms_uids *uids,
                                struct ms_error *err)
{
    for (uint32_t uid = ms_uids_next(uids, 0); uid != 0;) {
        /* Seeking passes over the stretches of a wide range that hold nothing. */
        struct ms_bytes key = {};
        struct ms_bytes record = {};
        MS_TRY(ms_allow_missing(ms_txn_seek(
            txn, MS_TABLE_PLACES, MS_KEY2(mailbox, uid / CHUNK_UIDS), &key, &record, err)));
        if (ms_key_number(key, 0) != mailbox)
            break;
        uint32_t number = ms_key_number(key, 1);
        struct chunk chunk;
        chunk_decode(record, &chunk);
        for (size_t i = 0; i < CHUNK_UIDS; i++) {
            if (ms_uids_contains(uids, chunk.slots[i].uid))
                chunk.slots[i].uid = 0;
        }
        MS_TRY(chunk_put(txn, MS_KEY2(mailbox, number), &chunk, err));
        uid = ms_uids_next(uids, number * CHUNK_UIDS + (CHUNK_UIDS - 1));
    }
    return ms_flaws_remove(txn, mailbox, uids, err);
}

enum ms_status ms_places_load_checked(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                                      struct ms_bitset *messages, GArray **places_r,
                                      struct ms_error *err)
{
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox->number, &places, err));
    bool sound = places->len == ms_uids_size(&mailbox->indexed) - ms_uids_size(&mailbox->unread);
    for (guint i = 0; sound && i < places->len; i++) {
        uint32_t message = g_array_index(places, struct ms_place, i).message;
        sound = message < messages->limit;
        if (sound)
            ms_bitset_add(messages, message);
    }
    if (!sound)
        return ms_fail(err, MS_CORRUPT, "the places of mailbox %u disagree with its record",
                       mailbox->number);
    *places_r = g_steal_pointer(&places);
    return MS_OK;
}
