#include "base/flags.h"

static void uids_free(void *uids)
{
    ms_uids_clear(uids);
    g_free(uids);
}

GHashTable *ms_flags_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, uids_free);
}

struct ms_uids *ms_flags_uids(GHashTable *flags, const char *name)
{
    struct ms_uids *uids = g_hash_table_lookup(flags, name);
    if (uids == nullptr) {
        uids = g_new0(struct ms_uids, 1);
        g_hash_table_insert(flags, g_strdup(name), uids);
    }
    return uids;
}
