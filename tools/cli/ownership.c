#include "ownership.h"

#include "proto/placement.h"
#include "report.h"
#include "service/users/users.h"
#include "terminal.h"
#include "verbs.h"

enum ms_status ownership_keep(const struct session *session, GPtrArray *users, bool owned,
                              struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    MS_TRY(report_ask(session, REQUEST("REPLICAS"), &report, err));
    struct record head = report_head(report, "");
    uint32_t self = (uint32_t)record_number(&head, "replica");
    uint32_t count = (uint32_t)record_number(&head, "replicas");
    guint kept = 0;
    for (guint i = 0; i < users->len; i++) {
        char *user = users->pdata[i];
        if ((ms_user_replica(user, count) == self) != owned)
            continue;
        users->pdata[i] = users->pdata[kept];
        users->pdata[kept++] = user;
    }
    g_ptr_array_set_size(users, (gint)kept);
    return MS_OK;
}

/* An earlier prune may have left them without an index. */
static enum ms_status add_personal_users(const struct session *session, GPtrArray *users,
                                         GPtrArray *faults, struct ms_error *err)
{
    g_autoptr(GPtrArray) others = nullptr;
    MS_TRY(ms_users_list_personal(session->config, &others, faults, err));
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < users->len; i++)
        g_hash_table_add(known, users->pdata[i]);
    for (guint i = 0; i < others->len; i++) {
        if (!g_hash_table_contains(known, others->pdata[i]))
            g_ptr_array_add(users, g_strdup(others->pdata[i]));
    }
    return MS_OK;
}

enum ms_status verb_prune(const struct session *session, const struct options *options,
                          struct ms_error *err)
{
    if (session->config == nullptr || session->user != nullptr)
        return ms_fail(err, MS_INVALID,
                       "prune is about a whole replica: give -c FILE, and no user");
    g_autoptr(GPtrArray) users = nullptr;
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    MS_TRY(ms_users_list_indexed(session->config, &users, faults, err));
    if (options->personal)
        MS_TRY(add_personal_users(session, users, faults, err));
    MS_TRY(ownership_keep(session, users, false, err));

    guint removed = 0;
    for (guint i = 0; i < users->len; i++) {
        const char *user = users->pdata[i];
        struct ms_error fault;
        if (!options->dry_run &&
            report_ask(session,
                       REQUEST("PRUNE", user, NO_FOLDER_FIELDS,
                               options->personal ? "personal=1" : "personal=0"),
                       nullptr, &fault) != MS_OK) {
            g_ptr_array_add(faults, g_strdup_printf("%s: %s", user, fault.text));
            continue;
        }
        terminal_say("%s", user);
        removed++;
    }
    printf("%s the indexes%s of %u %s%s that this replica does not own.\n",
           options->dry_run ? "Would remove" : "Removed",
           options->personal ? ", labels and saved searches" : "", COUNT_OF(removed, "user"));
    for (guint i = 0; i < faults->len; i++)
        terminal_complain("%s", (const char *)faults->pdata[i]);
    return faults->len == 0 ? MS_OK : ms_fail(err, MS_FAILED, "some indexes may be left");
}
