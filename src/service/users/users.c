/* Walks the directories that a template can lead to, and reads a name out of each path. The name
 * counts only if the template leads from it to that same path, which also checks any hash. */
#include "service/users/users.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scope.h"
#include "base/sort.h"
#include "service/personal/personal.h"
#include "service/users/storage.h"
#include "service/users/user_paths.h"
#include "source/location.h"

#define REMEDY "name the users in a file, with --users-from FILE"

struct walk {
    const char *suffix; /* of what it looks for beside an index; "" for the index itself */
    const struct ms_config *config;
    struct ms_userdb *userdb; /* or NULL */
    bool of_mail;             /* otherwise of indexes */
    bool accepts_files;       /* a user's mail can be one mbox file */
    struct ms_user_pattern pattern;
    GHashTable *names;
    GPtrArray *faults;
};

static void walk_clear(struct walk *walk)
{
    ms_userdb_free(&walk->userdb);
    ms_user_pattern_clear(&walk->pattern);
    g_clear_pointer(&walk->names, g_hash_table_unref);
}

static void note_fault(struct walk *walk, const struct ms_error *fault)
{
    if (walk->faults != nullptr)
        g_ptr_array_add(walk->faults, g_strdup(fault->text));
    else
        ms_log(MS_LOG_WARN, "some users cannot be found", "error", fault->text, nullptr);
}

/* Where the name leads, or NULL if it is not a valid one. The caller frees the path. */
static char *path_of(struct walk *walk, const char *name)
{
    struct ms_error err;
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    enum ms_status status = ms_user_paths_find(walk->config, walk->userdb, name, &paths, &err);
    if (status == MS_FAILED) {
        (void)ms_error_prefix(&err, "%s", name);
        note_fault(walk, &err);
    }
    if (status != MS_OK)
        return nullptr;
    if (!walk->of_mail) {
        g_autofree char *path = g_strconcat(paths.index_dir, walk->suffix, nullptr);
        return g_canonicalize_filename(path, "/");
    }
    MS_AUTO(ms_location_clear) struct ms_location location = {};
    if (paths.mail_location == nullptr ||
        ms_location_parse(paths.mail_location, &location, &err) != MS_OK)
        return nullptr;
    return g_canonicalize_filename(location.path, "/");
}

static char *name_in(const struct walk *walk, const char *path)
{
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match(walk->pattern.regex, path, 0, &match))
        return nullptr;
    char *whole = g_match_info_fetch_named(match, "whole");
    if (whole != nullptr)
        return whole;
    g_autofree char *local = g_match_info_fetch_named(match, "local");
    g_autofree char *domain = g_match_info_fetch_named(match, "domain");
    /* No domain starts with a dot, but the stand-in for a missing one does. */
    if (local == nullptr || domain == nullptr || *domain == '.')
        return g_steal_pointer(&local);
    return g_strconcat(local, "@", domain, nullptr);
}

/* A path that cannot be examined counts, so that work on its user fails and says why. */
static bool may_be_a_store(const struct walk *walk, const char *path)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return errno != ENOENT && errno != ENOTDIR;
    return S_ISDIR(info.st_mode) || (walk->accepts_files && !g_str_has_suffix(path, ".lock"));
}

static void consider(struct walk *walk, const char *path)
{
    g_autofree char *name = name_in(walk, path);
    if (name == nullptr || !may_be_a_store(walk, path))
        return;
    g_autofree char *expected = path_of(walk, name);
    if (g_strcmp0(expected, path) == 0)
        g_hash_table_add(walk->names, g_steal_pointer(&name));
}

/* Visits what the remaining components of the template can lead to from `dir`. */
static enum ms_status descend(struct walk *walk, const char *dir, char **components, bool is_top,
                              struct ms_error *err)
{
    if (*components == nullptr) {
        consider(walk, dir);
        return MS_OK;
    }
    MS_AUTO(ms_user_pattern_clear) struct ms_user_pattern step = {};
    MS_TRY(ms_template_pattern(*components, &step, err));
    if (!step.varies) {
        g_autoptr(GString) literal = g_string_new(*components);
        g_string_replace(literal, "%%", "%", 0);
        g_autofree char *path = g_build_filename(dir, literal->str, nullptr);
        return descend(walk, path, components + 1, is_top, err);
    }

    struct stat info;
    int found = stat(dir, &info);
    if (is_top && walk->of_mail && found < 0)
        return ms_fail_errno(err, "list %s", dir);
    if (!is_top && found == 0 && !S_ISDIR(info.st_mode))
        return MS_OK;
    g_autoptr(GPtrArray) entries = nullptr;
    MS_TRY(ms_list_dir(dir, &entries, err));
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (strcmp(entry, "lost+found") == 0 || !g_regex_match(step.regex, entry, 0, nullptr))
            continue;
        g_autofree char *path = g_build_filename(dir, entry, nullptr);
        struct ms_error fault;
        if (descend(walk, path, components + 1, false, &fault) != MS_OK)
            note_fault(walk, &fault);
    }
    return MS_OK;
}

static enum ms_status walk_template(struct walk *walk, const char *template, struct ms_error *err)
{
    g_autofree char *clean = g_canonicalize_filename(template, "/");
    walk->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    struct ms_error cause;
    if (ms_template_pattern(clean, &walk->pattern, &cause) != MS_OK || walk->pattern.hides_a_part)
        return ms_fail(err, MS_INVALID, "the users' names cannot be read from %s; " REMEDY, clean);
    g_auto(GStrv) components = g_strsplit(clean + 1, "/", 0);
    return descend(walk, "/", components, true, err);
}

static enum ms_status walk_indexes(struct walk *walk, const char *suffix, struct ms_error *err)
{
    walk->suffix = suffix;
    g_autofree char *root = ms_user_paths_index_template(walk->config);
    g_autofree char *template = g_strconcat(root, "/mailseek", suffix, nullptr);
    return walk_template(walk, template, err);
}

/* Where the mail's path leaves out the domain, or the whole name, only an index can tell what the
 * user is called by the mail server. A second index under the short name would be wasted. */
static enum ms_status prefer_indexed_names(struct walk *mail, struct ms_error *err)
{
    MS_AUTO(walk_clear) struct walk indexes = {.config = mail->config, .faults = mail->faults};
    MS_TRY(walk_indexes(&indexes, "", err));
    g_autoptr(GList) names = g_hash_table_get_keys(indexes.names);
    for (const GList *name = names; name != nullptr; name = name->next) {
        g_autofree char *path = path_of(mail, name->data);
        if (path == nullptr || !may_be_a_store(mail, path))
            continue;
        g_autofree char *local = g_strndup(name->data, strcspn(name->data, "@"));
        if (!g_hash_table_contains(indexes.names, local))
            g_hash_table_remove(mail->names, local);
        g_hash_table_add(mail->names, g_strdup(name->data));
    }
    return MS_OK;
}

static enum ms_status walk_mail(struct walk *walk, struct ms_error *err)
{
    MS_AUTO(ms_location_clear) struct ms_location location = {};
    g_autofree char *template = walk->config->storage.selected
                                    ? ms_storage_location_template(walk->config)
                                    : g_strdup(walk->config->mail_location);
    MS_TRY(ms_location_parse(template, &location, err));
    walk->of_mail = true;
    walk->accepts_files = strcmp(location.driver, "mbox") == 0;
    MS_TRY(walk_template(walk, location.path, err));
    if (!walk->pattern.has_domain)
        MS_TRY(prefer_indexed_names(walk, err));
    if (!walk->pattern.varies && g_hash_table_size(walk->names) == 0)
        return ms_fail(err, MS_INVALID, "%s names no user; " REMEDY, location.path);
    return MS_OK;
}

/* Goes by the mail if `suffix` is NULL, and else by what has the name of an index and that suffix.
 */
static enum ms_status list(const struct ms_config *config, const char *suffix, GPtrArray **names_r,
                           GPtrArray *faults, struct ms_error *err)
{
    MS_AUTO(walk_clear) struct walk walk = {.config = config, .faults = faults};
    walk.userdb = ms_userdb_new(config);
    MS_TRY(suffix == nullptr ? walk_mail(&walk, err) : walk_indexes(&walk, suffix, err));
    *names_r = ms_sorted_keys(walk.names);
    return MS_OK;
}

enum ms_status ms_users_list(const struct ms_config *config, GPtrArray **names_r, GPtrArray *faults,
                             struct ms_error *err)
{
    /* A userdb can put mail anywhere, and an IMAP server names no users. Then only the indexes
     * are sure to show theirs. */
    bool has_template = (config->mail_location != nullptr && !ms_config_reads_imap(config)) ||
                        (config->storage.selected && config->userdb_address == nullptr);
    return list(config, has_template ? nullptr : "", names_r, faults, err);
}

enum ms_status ms_users_list_indexed(const struct ms_config *config, GPtrArray **names_r,
                                     GPtrArray *faults, struct ms_error *err)
{
    return list(config, "", names_r, faults, err);
}

enum ms_status ms_users_list_personal(const struct ms_config *config, GPtrArray **names_r,
                                      GPtrArray *faults, struct ms_error *err)
{
    return list(config, MS_PERSONAL_SUFFIX, names_r, faults, err);
}
