#include "service/search/copies.h"

#include "base/flags.h"

uint32_t *ms_copies_received(const struct ms_scope *scope, enum ms_merge strategy)
{
    uint32_t *received = g_new0(uint32_t, scope->message_limit);
    for (size_t i = 0; i < scope->folder_count; i++) {
        const GArray *places = scope->folders[i].places;
        for (guint j = 0; j < places->len; j++) {
            const struct ms_place *place = &g_array_index(places, struct ms_place, j);
            uint32_t *merged = &received[place->message];
            if (*merged == 0 || (place->received < *merged) == (strategy == MS_MERGE_MIN))
                *merged = place->received;
        }
    }
    return received;
}

/* Sorts the copies that have a say: all of them or, with `latest`, those that came last. */
static void poll_copies(const GArray *places, const struct ms_uids *uids, const uint32_t *latest,
                        struct ms_bitset *with, struct ms_bitset *without)
{
    for (guint i = 0; i < places->len; i++) {
        const struct ms_place *place = &g_array_index(places, struct ms_place, i);
        if (latest == nullptr || latest[place->message] == place->received)
            ms_bitset_add(ms_uids_contains(uids, place->uid) ? with : without, place->message);
    }
}

void ms_copies_add_flagged(const struct ms_scope *scope, enum ms_merge strategy,
                           GHashTable *flagged, struct ms_bitset *messages)
{
    g_autofree uint32_t *latest =
        strategy == MS_MERGE_NEWEST ? ms_copies_received(scope, strategy) : nullptr;
    MS_AUTO_BITSET struct ms_bitset with = ms_bitset_new(messages->limit);
    MS_AUTO_BITSET struct ms_bitset without = ms_bitset_new(messages->limit);
    for (size_t i = 0; i < scope->folder_count; i++) {
        const struct ms_scope_folder *folder = &scope->folders[i];
        const struct ms_uids *uids = ms_flags_uids(flagged, folder->mailbox->name);
        if (strategy != MS_MERGE_MAX)
            poll_copies(folder->places, uids, latest, &with, &without);
        else if (uids->count > 0)
            ms_places_add_messages(folder->places, uids, &with);
    }
    if (strategy == MS_MERGE_MIN)
        ms_bitset_subtract(&with, &without);
    ms_bitset_unite(messages, &with);
}
