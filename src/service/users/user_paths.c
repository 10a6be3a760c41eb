/* Two rules keep users apart. Each part of a name is a harmless, non-empty piece of one path
 * component, so all users' directories lie at the same depth and none inside another. And a
 * template never runs two parts together, so different names give different paths. */
#include "service/users/user_paths.h"

#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "base/scope.h"
#include "service/config/config_text.h"
#include "service/users/storage.h"
#include "source/location.h"

/* The index of a user without a domain needs a directory that no domain can name. */
#define NO_DOMAIN ".no-domain"
/* In the index of a user whose store we cannot read, and whose mail is pushed. */
#define PUSHED_MARK "pushed"

/* With another user's list of UIDs, mail would go unsearched. */
static enum ms_status check_control(const char *control, unsigned name_parts, struct ms_error *err)
{
    struct ms_coverage coverage;
    MS_TRY(ms_template_analyse(control, &coverage, err));
    MS_TRY(ms_config_check_absolute(control, err));
    if ((name_parts & ~coverage.spells_out) != 0)
        return ms_fail(err, MS_INVALID, "users would share one CONTROL= directory; add %%u to it");
    return MS_OK;
}

enum ms_status ms_user_paths_check_mail_location(const struct ms_config *config,
                                                 struct ms_error *err)
{
    struct ms_coverage mail;
    MS_TRY(ms_template_analyse(config->mail_location, &mail, err));
    /* A variable in an option does not keep the mail apart. */
    MS_AUTO(ms_location_clear) struct ms_location location = {};
    MS_TRY(ms_location_parse(config->mail_location, &location, err));
    if (location.path != nullptr)
        MS_TRY(ms_template_analyse(location.path, &mail, err));
    if ((mail.depends_on & MS_PART_LOCAL) != 0 && (mail.spells_out & MS_PART_LOCAL) == 0)
        return ms_fail(err, MS_INVALID, "a hash alone gives many users one path; add %%u or %%n");
    return location.control != nullptr ? check_control(location.control, mail.depends_on, err)
                                       : MS_OK;
}

char *ms_user_paths_index_template(const struct ms_config *config)
{
    if (config->index_root == nullptr) {
        g_autofree char *state_dir = ms_template_literal(config->state_dir);
        return g_build_filename(state_dir, "users", "%u", nullptr);
    }
    if (!config->storage.selected)
        return g_strdup(config->index_root);
    MS_AUTO(ms_storage_places_clear) struct ms_storage_places places = ms_storage_templates(config);
    return g_steal_pointer(&places.our_index);
}

/* The parts of a name that decide which mail it has. */
static unsigned mail_depends_on(const struct ms_config *config)
{
    g_autofree char *template = g_strdup(config->mail_location);
    if (config->storage.selected && config->userdb_address == nullptr) {
        MS_AUTO(ms_storage_places_clear)
        struct ms_storage_places places = ms_storage_templates(config);
        template = g_steal_pointer(&places.maildir);
    }
    struct ms_coverage mail;
    struct ms_error ignored;
    bool known = template != nullptr && ms_template_analyse(template, &mail, &ignored) == MS_OK;
    return known ? mail.depends_on : MS_PART_WHOLE;
}

enum ms_status ms_user_paths_check_index_root(const struct ms_config *config, struct ms_error *err)
{
    /* Where a userdb gives the homes, it is the userdb that keeps users apart. */
    g_autofree char *template = config->userdb_address != nullptr
                                    ? ms_template_from_yarilo(config->index_root, "/%u")
                                    : ms_user_paths_index_template(config);
    struct ms_coverage index;
    MS_TRY(ms_template_analyse(template, &index, err));
    if ((index.spells_out & MS_PART_LOCAL) == 0)
        return ms_fail(err, MS_INVALID,
                       "it names no user, so all would share one index; add %%u, or %%d/%%n");
    if ((mail_depends_on(config) & ~index.spells_out) != 0)
        return ms_fail(err, MS_INVALID,
                       "users of different domains would share one index; add %%d, or use %%u");
    return MS_OK;
}

/* Why the name is refused, or NULL. */
static const char *fault_of(const char *user)
{
    if (strlen(user) > NAME_MAX)
        return "it is longer than " G_STRINGIFY(NAME_MAX) " bytes";
    if (!g_utf8_validate(user, -1, nullptr))
        return "it is not UTF-8";
    for (const char *c = user; *c != '\0'; c = g_utf8_next_char(c)) {
        if (*c == '/' || *c == ':' || g_unichar_iscntrl(g_utf8_get_char(c)))
            return "it holds a slash, a colon or a control character";
    }
    const char *at = strchr(user, '@');
    if (at != strrchr(user, '@'))
        return "it holds more than one @";
    if (*user == '\0' || at == user || (at != nullptr && at[1] == '\0'))
        return "a part of it is empty";
    /* That covers "." and "..", and the folders of a Maildir++. */
    if (*user == '.' || (at != nullptr && at[1] == '.'))
        return "a part of it starts with a dot";
    return nullptr;
}

/* Sets the mail location, and the index root if `storage:` has a say in it. */
static enum ms_status find_mail(const struct ms_config *config, struct ms_userdb *userdb,
                                const struct ms_user_name *name, char **location_r,
                                char **index_template_r, const char **unreadable_r,
                                struct ms_error *err)
{
    if (config->mail_location != nullptr)
        return ms_template_expand(config->mail_location, name, location_r, err);
    if (!config->storage.selected)
        return MS_OK;
    const struct ms_userdb_entry *entry = nullptr;
    if (userdb != nullptr)
        MS_TRY(ms_userdb_lookup(userdb, name->whole, g_get_monotonic_time(), &entry, err));
    *unreadable_r = ms_storage_unreadable_format(config, entry);
    return ms_storage_locate(config, entry, name, location_r, index_template_r, err);
}

/* Sets *unreadable_r, and no mail location, if the store has a format that we cannot read. */
static enum ms_status locate(const struct ms_config *config, struct ms_userdb *userdb,
                             const char *user, struct ms_user_paths *paths_r,
                             const char **unreadable_r, struct ms_error *err)
{
    *paths_r = (struct ms_user_paths){};
    const char *fault = fault_of(user);
    if (fault != nullptr)
        return ms_fail(err, MS_INVALID, "invalid user name: %s", fault);
    g_auto(GStrv) parts = g_strsplit(user, "@", 2);
    struct ms_user_name name = {.whole = user, .local = parts[0], .domain = parts[1]};

    g_autofree char *mail_location = nullptr;
    g_autofree char *index_template = nullptr;
    MS_TRY(find_mail(config, userdb, &name, &mail_location, &index_template, unreadable_r, err));
    if (index_template == nullptr)
        index_template = ms_user_paths_index_template(config);

    g_autofree char *root = nullptr;
    if (name.domain == nullptr)
        name.domain = NO_DOMAIN;
    MS_TRY(ms_template_expand(index_template, &name, &root, err));
    if (*unreadable_r == nullptr)
        paths_r->mail_location = g_steal_pointer(&mail_location);
    paths_r->index_dir = g_build_filename(root, "mailseek", nullptr);
    return MS_OK;
}

static bool is_marked_pushed(const struct ms_user_paths *paths)
{
    g_autofree char *mark = g_build_filename(paths->index_dir, PUSHED_MARK, nullptr);
    return access(mark, F_OK) == 0;
}

enum ms_status ms_user_paths_find(const struct ms_config *config, struct ms_userdb *userdb,
                                  const char *user, struct ms_user_paths *paths_r,
                                  struct ms_error *err)
{
    const char *unreadable = nullptr;
    MS_TRY(locate(config, userdb, user, paths_r, &unreadable, err));
    if (unreadable == nullptr || is_marked_pushed(paths_r))
        return MS_OK;
    ms_user_paths_clear(paths_r);
    return ms_fail(err, MS_INVALID,
                   "cannot read mail stored as %.32s: only Maildir is read; "
                   "set fts_mail_location to imaps://%%u@HOST to read it through IMAP",
                   unreadable);
}

enum ms_status ms_user_paths_expect_pushes(const struct ms_config *config, struct ms_userdb *userdb,
                                           const char *user, struct ms_error *err)
{
    if (!config->storage.selected)
        return MS_OK;
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    const char *unreadable = nullptr;
    MS_TRY(locate(config, userdb, user, &paths, &unreadable, err));
    if (unreadable == nullptr || is_marked_pushed(&paths))
        return MS_OK;
    MS_TRY(ms_make_dirs(paths.index_dir, err));
    g_autofree char *mark = g_build_filename(paths.index_dir, PUSHED_MARK, nullptr);
    MS_AUTO_FD int fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 ? ms_sync_dir(paths.index_dir, err) : ms_fail_errno(err, "create %s", mark);
}

enum ms_status ms_user_paths_resolve(const struct ms_config *config, const char *user,
                                     struct ms_user_paths *paths_r, struct ms_error *err)
{
    MS_AUTO(ms_userdb_free) struct ms_userdb *userdb = ms_userdb_new(config);
    return ms_user_paths_find(config, userdb, user, paths_r, err);
}

void ms_user_paths_clear(struct ms_user_paths *paths)
{
    g_clear_pointer(&paths->mail_location, g_free);
    g_clear_pointer(&paths->index_dir, g_free);
}
