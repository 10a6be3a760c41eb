#include "daemon/turns.h"

struct group {
    char *key;
    GQueue items; /* never empty */
};

struct ms_turns {
    GHashTable *groups; /* key -> struct group */
    GQueue order;
};

static void group_free(void *data)
{
    struct group *group = data;
    g_queue_clear(&group->items);
    g_free(group->key);
    g_free(group);
}

struct ms_turns *ms_turns_new(void)
{
    struct ms_turns *turns = g_new0(struct ms_turns, 1);
    turns->groups = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, group_free);
    return turns;
}

void ms_turns_free(struct ms_turns **turns)
{
    if (*turns == nullptr)
        return;
    g_queue_clear(&(*turns)->order);
    g_hash_table_unref((*turns)->groups);
    g_clear_pointer(turns, g_free);
}

void ms_turns_push(struct ms_turns *turns, const char *key, void *item)
{
    struct group *group = g_hash_table_lookup(turns->groups, key);
    if (group == nullptr) {
        group = g_new0(struct group, 1);
        group->key = g_strdup(key);
        g_hash_table_insert(turns->groups, group->key, group);
        g_queue_push_tail(&turns->order, group);
    }
    g_queue_push_tail(&group->items, item);
}

void *ms_turns_pop(struct ms_turns *turns)
{
    struct group *group = g_queue_pop_head(&turns->order);
    if (group == nullptr)
        return nullptr;
    void *item = g_queue_pop_head(&group->items);
    if (g_queue_is_empty(&group->items))
        g_hash_table_remove(turns->groups, group->key);
    else
        g_queue_push_tail(&turns->order, group);
    return item;
}

GList *ms_turns_pop_all(struct ms_turns *turns)
{
    struct group *group = g_queue_pop_head(&turns->order);
    if (group == nullptr)
        return nullptr;
    GList *items = group->items.head;
    g_queue_init(&group->items);
    g_hash_table_remove(turns->groups, group->key);
    return items;
}
