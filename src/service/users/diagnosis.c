#include "service/users/diagnosis.h"

#include <pwd.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/scope.h"
#include "service/users/index_volume.h"
#include "service/users/user_paths.h"
#include "source/location.h"
#include "source/source.h"

enum {
    FAULTS_SHOWN = 10,
    MAX_DEPTH = 32,
};

struct diagnosis {
    GString *report;
    unsigned faults;
};

/* The text may hold a file's name in any bytes. */
static void add_line(struct diagnosis *diagnosis, const char *label, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_printf(diagnosis->report, "%-9s", label);
    for (const char *next = valid; *next != '\0'; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        g_string_append_unichar(diagnosis->report, g_unichar_isprint(c) ? c : '?');
    }
    g_string_append_c(diagnosis->report, '\n');
}

static void add_fault(struct diagnosis *diagnosis, const char *text)
{
    if (diagnosis->faults++ < FAULTS_SHOWN)
        add_line(diagnosis, "  FAULT", text);
}

/* The caller frees the name. */
static char *account_name(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    return account != nullptr ? g_strdup(account->pw_name) : g_strdup_printf("UID %u", uid);
}

/* The nearest of the path and its parents that can be examined. The caller frees it. */
static char *nearest_visible(const char *path, struct stat *info_r)
{
    if (stat(path, info_r) == 0 || strcmp(path, "/") == 0 || strcmp(path, ".") == 0)
        return g_strdup(path);
    g_autofree char *parent = g_path_get_dirname(path);
    return nearest_visible(parent, info_r);
}

/* Returns whether `mode`, as access() takes it, is allowed. */
static bool check_access(struct diagnosis *diagnosis, const char *path, int mode)
{
    if (access(path, mode) == 0)
        return true;
    int cause = errno;
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "cannot %s %s: %s", (mode & W_OK) != 0 ? "write to" : "read", path,
                    g_strerror(cause));
    if (cause == EACCES) {
        struct stat info = {};
        g_autofree char *obstacle = nearest_visible(path, &info);
        g_autofree char *owner = account_name(info.st_uid);
        g_string_append_printf(text, " (%s belongs to %s, with mode %04o)",
                               strcmp(obstacle, path) == 0 ? "it" : obstacle, owner,
                               info.st_mode & ALLPERMS);
    }
    add_fault(diagnosis, text->str);
    return false;
}

/* Deliveries under way, and Dovecot's own files other than the UID list. */
static bool is_never_read(const char *name)
{
    return strcmp(name, "tmp") == 0 ||
           (g_str_has_prefix(name, "dovecot") && strcmp(name, "dovecot-uidlist") != 0);
}

static void check_tree(struct diagnosis *diagnosis, const char *path, int mode, unsigned depth)
{
    struct stat info;
    bool found = (depth == 0 ? stat(path, &info) : lstat(path, &info)) == 0;
    if (!found && errno == ENOENT && depth > 0) /* moved since it was listed */
        return;
    bool is_dir = found && S_ISDIR(info.st_mode);
    if (!check_access(diagnosis, path, is_dir ? mode | X_OK : mode) || !is_dir ||
        depth == MAX_DEPTH)
        return;
    g_autoptr(GPtrArray) names = nullptr;
    struct ms_error err;
    if (ms_list_dir(path, &names, &err) != MS_OK)
        add_fault(diagnosis, err.text);
    for (guint i = 0; names != nullptr && i < names->len; i++) {
        g_autofree char *entry = g_build_filename(path, names->pdata[i], nullptr);
        if (!is_never_read(names->pdata[i]))
            check_tree(diagnosis, entry, mode, depth + 1);
    }
}

static enum ms_status check_mail(struct diagnosis *diagnosis, const struct ms_config *config,
                                 const struct ms_user_paths *paths, struct ms_error *err)
{
    add_line(diagnosis, "Mail:", paths->mail_location);
    MS_AUTO(ms_location_clear) struct ms_location location = {};
    MS_TRY(ms_location_parse(paths->mail_location, &location, err));
    if (location.path != nullptr)
        check_tree(diagnosis, location.path, R_OK, 0);
    if (location.control != nullptr && diagnosis->faults == 0)
        check_tree(diagnosis, location.control, R_OK, 0);
    if (diagnosis->faults > 0)
        return MS_OK;

    MS_AUTO(ms_imap_pool_free) struct ms_imap_pool *pool = ms_imap_pool_new(&config->imap);
    /* Only opening a folder would write to the source's own directory. */
    MS_AUTO(ms_source_close) struct ms_source *source = nullptr;
    MS_TRY(ms_source_open(paths->mail_location, paths->index_dir, &source, err));
    ms_source_use_pool(source, pool);
    g_autoptr(GPtrArray) folders = nullptr;
    MS_TRY(ms_source_list_folders(source, &folders, err));
    g_autofree char *text = g_strdup_printf("can be read, with %u folder%s", folders->len,
                                            folders->len == 1 ? "" : "s");
    add_line(diagnosis, "  OK", text);
    return MS_OK;
}

static void check_index(struct diagnosis *diagnosis, const char *dir)
{
    add_line(diagnosis, "Index:", dir);
    struct stat info = {};
    g_autofree char *nearest = nearest_visible(dir, &info);
    bool exists = strcmp(nearest, dir) == 0;
    if (!S_ISDIR(info.st_mode)) {
        g_autofree char *text = g_strdup_printf("%s is not a directory", nearest);
        add_fault(diagnosis, text);
    } else if (exists) {
        check_tree(diagnosis, dir, R_OK | W_OK, 0);
    } else {
        check_access(diagnosis, nearest, W_OK | X_OK);
    }
    struct ms_error err;
    if (ms_index_volume_check(dir, &err) != MS_OK)
        add_fault(diagnosis, err.text);
    if (diagnosis->faults == 0)
        add_line(diagnosis, "  OK", exists ? "can be written" : "is not there, and can be created");
}

enum ms_status ms_diagnose_user(const struct ms_config *config, const char *user, GString *report,
                                struct ms_error *err)
{
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    MS_TRY(ms_user_paths_resolve(config, user, &paths, err));
    struct diagnosis mail = {.report = report};
    struct diagnosis index = {.report = report};
    add_line(&mail, "User:", user);
    g_autofree char *account = account_name(getuid());
    g_autofree char *caveat = g_strconcat(account, " (run this as the daemon's account)", nullptr);
    add_line(&mail, "Account:", caveat);

    struct ms_error fault;
    if (paths.mail_location == nullptr)
        add_line(&mail, "Mail:", "pushed; no mail store is read");
    else if (check_mail(&mail, config, &paths, &fault) != MS_OK)
        add_fault(&mail, fault.text);
    check_index(&index, paths.index_dir);
    unsigned faults = mail.faults + index.faults;
    if (faults > 0)
        return ms_fail(err, MS_FAILED, "%u fault%s found", faults, faults == 1 ? "" : "s");
    return MS_OK;
}
