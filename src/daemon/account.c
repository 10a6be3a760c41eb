#include "daemon/account.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/ids.h"
#include "base/scope.h"
#include "service/config/network.h"

enum {
    PRIVATE_DIR = 0700,
    PASSABLE_DIR = 0711, /* on the way to a socket, whose own mode says who may connect */
};

enum ms_status ms_account_find(const char *text, struct ms_account *account_r, struct ms_error *err)
{
    *account_r = (struct ms_account){};
    const char *colon = strchr(text, ':');
    g_autofree char *user = g_strndup(text, strcspn(text, ":"));
    bool is_number = ms_id_parse(user, &account_r->uid);
    const struct passwd *entry = is_number ? getpwuid(account_r->uid) : getpwnam(user);
    if (entry != nullptr)
        *account_r = (struct ms_account){g_strdup(entry->pw_name), entry->pw_uid, entry->pw_gid};
    else if (!is_number)
        return ms_fail(err, MS_INVALID, "there is no user \"%s\"", user);
    else if (colon == nullptr)
        return ms_fail(err, MS_INVALID, "user %s has no known group; write %s:GROUP", user, user);
    return colon != nullptr ? ms_group_find(colon + 1, &account_r->gid, err) : MS_OK;
}

void ms_account_clear(struct ms_account *account)
{
    g_clear_pointer(&account->name, g_free);
}

enum ms_status ms_account_check_current(const struct ms_account *account, struct ms_error *err)
{
    if (geteuid() == account->uid)
        return MS_OK;
    return ms_fail(err, MS_INVALID,
                   "user %u cannot become user %u; start the daemon as root or as that user",
                   geteuid(), account->uid);
}

static enum ms_status make_dir(const struct ms_account *account, const char *path, mode_t mode,
                               struct ms_error *err)
{
    if (access(path, F_OK) == 0)
        return MS_OK;
    g_autofree char *parent = g_path_get_dirname(path);
    MS_TRY(make_dir(account, parent, PASSABLE_DIR, err));
    if (mkdir(path, PRIVATE_DIR) < 0)
        return errno == EEXIST ? MS_OK : ms_fail_errno(err, "create directory %s", path);
    /* The account may own the parent, and so could put a link in the directory's place. */
    MS_AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fchmod(fd, mode) < 0 || fchown(fd, account->uid, account->gid) < 0)
        return ms_fail_errno(err, "hand over directory %s", path);
    return MS_OK;
}

enum ms_status ms_account_make_dirs(const struct ms_account *account,
                                    const struct ms_config *config, struct ms_error *err)
{
    g_autofree char *state_dir = g_canonicalize_filename(config->state_dir, nullptr);
    MS_TRY(make_dir(account, state_dir, PRIVATE_DIR, err));
    for (char **address = config->listen; *address != nullptr; address++) {
        const char *path = ms_network_unix_path(*address);
        if (path == nullptr)
            continue;
        g_autofree char *dir = g_path_get_dirname(path);
        MS_TRY(make_dir(account, dir, PASSABLE_DIR, err));
    }
    return MS_OK;
}

enum ms_status ms_account_become(const struct ms_account *account, struct ms_error *err)
{
    /* Whoever started us may have asked for this, and a change of user clears it. */
    int parent_death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &parent_death_signal);

    /* The user comes last, since each step needs root. */
    if ((account->name != nullptr ? initgroups(account->name, account->gid)
                                  : setgroups(0, nullptr)) < 0)
        return ms_fail_errno(err, "set the supplementary groups");
    if (setresgid(account->gid, account->gid, account->gid) < 0)
        return ms_fail_errno(err, "become group %u", account->gid);
    if (setresuid(account->uid, account->uid, account->uid) < 0)
        return ms_fail_errno(err, "become user %u", account->uid);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_PDEATHSIG, parent_death_signal) < 0)
        return ms_fail_errno(err, "confine the process");
    return MS_OK;
}
