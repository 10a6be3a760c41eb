#include "source/folder_table.h"

#include "source/source.h"

struct ms_folder_table {
    struct ms_naming naming;
    GPtrArray *entries; /* owns them */
    bool sorted;
    GHashTable *by_name;
    GHashTable *by_loose_name;
    GHashTable *by_place;
    GPtrArray *watched;
    struct ms_stamp stamp; /* of the watched paths, in order */
};

static void entry_free(void *data)
{
    struct ms_folder_entry *entry = data;
    g_free(entry->name);
    g_free(entry->place);
    g_free(entry);
}

struct ms_folder_table *ms_folder_table_new(struct ms_naming naming)
{
    struct ms_folder_table *table = g_new0(struct ms_folder_table, 1);
    table->naming = naming;
    table->entries = g_ptr_array_new_with_free_func(entry_free);
    table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    table->by_loose_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    table->by_place = g_hash_table_new(g_str_hash, g_str_equal);
    table->watched = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void ms_folder_table_free(struct ms_folder_table **table)
{
    if (*table == nullptr)
        return;
    g_hash_table_unref((*table)->by_name);
    g_hash_table_unref((*table)->by_loose_name);
    g_hash_table_unref((*table)->by_place);
    g_ptr_array_unref((*table)->entries);
    g_ptr_array_unref((*table)->watched);
    g_clear_pointer(table, g_free);
}

static char *loose_name(const struct ms_naming *naming, const char *name)
{
    char *loose =
        naming->exact_unicode ? g_strdup(name) : g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    g_strdelimit(loose, (char[]){naming->other_separator, '\0'}, naming->separator);
    size_t len = strlen(MS_INBOX);
    if (g_ascii_strncasecmp(loose, MS_INBOX, len) == 0 &&
        (loose[len] == '\0' || loose[len] == naming->separator)) {
        for (size_t i = 0; i < len; i++)
            loose[i] = g_ascii_toupper(loose[i]);
    }
    return loose;
}

char *ms_folder_loose_name(const char *name, char separator)
{
    return loose_name(&MS_NAMING(separator), name);
}

static struct ms_folder_entry *add_entry(struct ms_folder_table *table, const char *name,
                                         const char *place)
{
    struct ms_folder_entry *entry = g_new(struct ms_folder_entry, 1);
    entry->place = g_strdup(place);
    entry->name = g_strdup(name);
    for (unsigned number = 2; g_hash_table_contains(table->by_name, entry->name); number++) {
        g_free(entry->name);
        entry->name = g_strdup_printf("%s (%u)", name, number);
    }
    g_ptr_array_add(table->entries, entry);
    g_hash_table_insert(table->by_name, entry->name, entry);
    g_hash_table_insert(table->by_place, entry->place, entry);
    table->sorted = false;
    return entry;
}

void ms_folder_table_add(struct ms_folder_table *table, const char *name, const char *place)
{
    g_autofree char *valid =
        g_utf8_make_valid(g_ascii_strcasecmp(name, MS_INBOX) == 0 ? MS_INBOX : name, -1);
    /* No request could carry these. */
    g_strdelimit(valid, "\t\n", ' ');
    struct ms_folder_entry *entry = g_hash_table_lookup(table->by_place, place);
    if (entry == nullptr)
        entry = add_entry(table, valid, place);

    g_autofree char *loose = loose_name(&table->naming, valid);
    if (!g_hash_table_contains(table->by_loose_name, loose))
        g_hash_table_insert(table->by_loose_name, g_steal_pointer(&loose), entry);
}

void ms_folder_table_watch(struct ms_folder_table *table, const struct ms_root *root,
                           const char *path)
{
    g_ptr_array_add(table->watched, g_strdup(path));
    ms_stamp_add(&table->stamp, root, path);
}

bool ms_folder_table_is_current(const struct ms_folder_table *table, const struct ms_root *root)
{
    struct ms_stamp now = {};
    for (guint i = 0; i < table->watched->len; i++)
        ms_stamp_add(&now, root, table->watched->pdata[i]);
    return table->watched->len > 0 && ms_stamp_holds(table->stamp, now);
}

const struct ms_folder_entry *ms_folder_table_find(const struct ms_folder_table *table,
                                                   const char *name)
{
    const struct ms_folder_entry *entry = g_hash_table_lookup(table->by_name, name);
    if (entry != nullptr || strlen(name) > PATH_MAX || !g_utf8_validate(name, -1, nullptr))
        return entry;
    g_autofree char *loose = loose_name(&table->naming, name);
    entry = g_hash_table_lookup(table->by_loose_name, loose);
    if (entry != nullptr || table->naming.prefix == nullptr)
        return entry;
    g_autofree char *prefix = loose_name(&table->naming, table->naming.prefix);
    if (!g_str_has_prefix(loose, prefix))
        return nullptr;
    g_autofree char *rest = loose_name(&table->naming, loose + strlen(prefix));
    return g_hash_table_lookup(table->by_loose_name, rest);
}

size_t ms_folder_table_size(const struct ms_folder_table *table)
{
    return table->entries->len;
}

static int compare_entries(const void *left, const void *right)
{
    const char *a = (*(struct ms_folder_entry *const *)left)->name;
    const char *b = (*(struct ms_folder_entry *const *)right)->name;
    int inbox_first = (strcmp(b, MS_INBOX) == 0) - (strcmp(a, MS_INBOX) == 0);
    return inbox_first != 0 ? inbox_first : strcmp(a, b);
}

GPtrArray *ms_folder_table_names(struct ms_folder_table *table)
{
    if (!table->sorted)
        g_ptr_array_sort(table->entries, compare_entries);
    table->sorted = true;

    GPtrArray *names = g_ptr_array_new_full(table->entries->len, g_free);
    for (guint i = 0; i < table->entries->len; i++) {
        const struct ms_folder_entry *entry = table->entries->pdata[i];
        g_ptr_array_add(names, g_strdup(entry->name));
    }
    return names;
}
