#include "service/personal/label_names.h"

#include "query/filter.h"

char *ms_label_resolve(GHashTable *aliases, const char *name)
{
    g_autofree char *parent = g_strdup(name);
    for (char *end = parent + strlen(parent); end != nullptr; end = strrchr(parent, '/')) {
        *end = '\0';
        const char *meaning = g_hash_table_lookup(aliases, parent);
        if (meaning != nullptr)
            return g_strconcat(meaning, name + (end - parent), nullptr);
    }
    return g_strdup(name);
}

static struct ms_label *label_at(const struct ms_personal *personal, guint index)
{
    return &g_array_index(personal->labels, struct ms_label, index);
}

uint32_t ms_label_intern(struct ms_personal *personal, const char *name)
{
    g_autofree char *resolved = ms_label_resolve(personal->aliases, name);
    for (guint i = 0; i < personal->labels->len; i++) {
        if (strcmp(label_at(personal, i)->name, resolved) == 0)
            return label_at(personal, i)->id;
    }
    struct ms_label label = {++personal->last_id, g_steal_pointer(&resolved)};
    g_array_append_val(personal->labels, label);
    return label.id;
}

struct move {
    const char *from;
    const char *to;
    uint32_t count;
};

/* *moved_r is what takes the name's place, which the caller frees, or NULL if it stays. */
static enum ms_status move_name(struct move *move, const char *name, char **moved_r,
                                struct ms_error *err)
{
    *moved_r = nullptr;
    if (!ms_label_is_within(name, move->from))
        return MS_OK;
    move->count++;
    g_autofree char *moved = g_strconcat(move->to, name + strlen(move->from), nullptr);
    return ms_label_parse(moved, moved_r, err);
}

/* Moves the labels, and what aliases stand for. */
static enum ms_status move_all(struct ms_personal *personal, struct move *move,
                               struct ms_error *err)
{
    char *moved;
    for (guint i = 0; i < personal->labels->len; i++) {
        struct ms_label *label = label_at(personal, i);
        MS_TRY(move_name(move, label->name, &moved, err));
        if (moved != nullptr) {
            g_free(label->name);
            label->name = moved;
        }
    }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, personal->aliases);
    for (void *meaning; g_hash_table_iter_next(&iter, nullptr, &meaning);) {
        MS_TRY(move_name(move, meaning, &moved, err));
        if (moved != nullptr)
            g_hash_table_iter_replace(&iter, moved);
    }
    return MS_OK;
}

enum ms_status ms_label_rename(struct ms_personal *personal, const char *name, const char *new_name,
                               struct ms_error *err)
{
    g_autofree char *from = ms_label_resolve(personal->aliases, name);
    /* A label may take the name of its own alias. */
    if (g_strcmp0(g_hash_table_lookup(personal->aliases, new_name), from) == 0)
        g_hash_table_remove(personal->aliases, new_name);
    g_autofree char *to = ms_label_resolve(personal->aliases, new_name);
    struct move move = {.from = from, .to = to};
    MS_TRY(move_all(personal, &move, err));
    if (move.count == 0)
        return ms_fail(err, MS_NOT_FOUND,
                       "nobody has given that label; a mail server's flag or keyword gets another "
                       "name by an alias");
    return MS_OK;
}

enum ms_status ms_label_alias(struct ms_personal *personal, const char *alias, const char *name,
                              struct ms_error *err)
{
    g_autofree char *to = ms_label_resolve(personal->aliases, name);
    if (ms_label_is_within(to, alias))
        return ms_fail(err, MS_INVALID, "an alias cannot stand for itself or a label below it");
    MS_TRY(move_all(personal, &(struct move){.from = alias, .to = to}, err));
    g_hash_table_insert(personal->aliases, g_strdup(alias), g_steal_pointer(&to));
    return MS_OK;
}

enum ms_status ms_label_delete(struct ms_personal *personal, const char *name, struct ms_error *err)
{
    if (g_hash_table_remove(personal->aliases, name))
        return MS_OK;
    guint before = personal->labels->len;
    for (guint i = before; i-- > 0;) {
        if (strcmp(label_at(personal, i)->name, name) != 0)
            continue;
        MS_TRY(ms_personal_unmark_all(personal, label_at(personal, i)->id, err));
        g_array_remove_index(personal->labels, i);
    }
    if (personal->labels->len == before)
        return ms_fail(err, MS_NOT_FOUND, "nobody has given that label, and it is no alias");
    return MS_OK;
}
