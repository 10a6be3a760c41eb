#include "dovecot/dovecot_config.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/file.h"

#define MODULE_DIR "/usr/lib/dovecot/modules"

enum {
    /* Dovecot runs no mail process as root, so a test that is root lends it these. */
    SPARE_ID = 64000,
    SPARE_ACCESS_GROUP = 64100,
};

const char *test_dovecot_root(void)
{
    const char *root = g_getenv("MAILSEEK_TEST_DOVECOT_ROOT");
    return root != nullptr ? root : "";
}

bool test_dovecot_is_2_4(void)
{
    /* The library came with that version. */
    g_autofree char *path =
        g_strconcat(test_dovecot_root(), "/usr/lib/dovecot/libdovecot-language.so.0", nullptr);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_root(void)
{
    return geteuid() == 0;
}

static uid_t mail_uid(void)
{
    return is_root() ? SPARE_ID : geteuid();
}

static gid_t mail_gid(void)
{
    return is_root() ? SPARE_ID : getegid();
}

gid_t test_dovecot_access_group(void)
{
    return is_root() ? SPARE_ACCESS_GROUP : getegid();
}

const char *test_dovecot_home(const char *user)
{
    return test_path("dovecot/home/%s", user);
}

static void make_dir(const char *path, uid_t owner)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_file_test(parent, G_FILE_TEST_IS_DIR))
        make_dir(parent, owner);
    if (mkdir(path, 0755) == 0)
        ck_assert(chmod(path, 0755) == 0 && chown(path, owner, mail_gid()) == 0);
}

static void write_readable(const char *path, const char *data, gssize len)
{
    g_autofree char *dir = g_path_get_dirname(path);
    make_dir(dir, mail_uid());
    test_write(path, data, len);
    ck_assert_int_eq(chmod(path, 0644), 0);
}

void test_dovecot_write(const char *path, const char *text)
{
    write_readable(path, text, -1);
}

static void write_users(const struct test_dovecot *dovecot)
{
    const char *users[] = {TEST_USER, TEST_OTHER_USER};
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(users); i++) {
        uid_t uid = mail_uid() + (is_root() && dovecot->options.uid_per_user ? i : 0);
        make_dir(test_dovecot_home(users[i]), uid);
        g_string_append_printf(lines, "%s:{PLAIN}" TEST_PASSWORD ":%u:%u::%s\n", users[i], uid,
                               mail_gid(), test_dovecot_home(users[i]));
    }
    test_dovecot_write(test_path("dovecot/users"), lines->str);
}

/* The added plugin is copied, as the mail processes may have no access to the build. */
static void gather_plugins(const char *added)
{
    const char *dir = test_path("dovecot/modules");
    assert_ok(ms_remove_tree(dir, &err));
    g_autofree char *name = g_path_get_basename(added);
    g_autofree char *data = nullptr;
    gsize len;
    ck_assert_msg(g_file_get_contents(added, &data, &len, nullptr), "cannot read %s", added);
    write_readable(test_path("dovecot/modules/%s", name), data, (gssize)len);

    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(test_keep(g_strconcat(test_dovecot_root(), MODULE_DIR, nullptr)), &names,
                          &err));
    for (guint i = 0; i < names->len; i++) {
        const char *module = names->pdata[i];
        g_autofree char *target = g_build_filename(MODULE_DIR, module, nullptr);
        if (strcmp(module, name) != 0)
            ck_assert_int_eq(symlink(target, test_path("dovecot/modules/%s", module)), 0);
    }
}

const char *test_dovecot_launcher(const struct test_dovecot *dovecot)
{
    const char *runtime = dovecot->options.plugin_runtime;
    if (runtime == nullptr)
        return "";
    /* The leak check needs ptrace, which a process that has changed its uid does not allow. */
    return test_keep(
        g_strdup_printf("/usr/bin/env ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=%s ", runtime));
}

static void add_2_3(GString *config, const char *storage, const char *plugins)
{
    g_string_append_printf(config,
                           "disable_plaintext_auth = no\n"
                           "mail_location = %s:~/mail\n"
                           "mail_plugins = %s\n"
                           "passdb {\n driver = passwd-file\n args = %s\n}\n"
                           "userdb {\n driver = passwd-file\n args = %s\n}\n",
                           storage, plugins, test_path("dovecot/users"),
                           test_path("dovecot/users"));
}

static void add_2_4(GString *config, const char *storage, const char *plugins)
{
    g_string_append_printf(config,
                           "dovecot_config_version = 2.4.1\n"
                           "dovecot_storage_version = 2.4.1\n"
                           "auth_allow_cleartext = yes\n"
                           "mail_driver = %s\n"
                           "mail_path = ~/mail\n"
                           "mail_plugins = %s\n"
                           "passwd_file_path = %s\n"
                           "passdb passwd-file {\n}\n"
                           "userdb passwd-file {\n}\n",
                           storage, plugins, test_path("dovecot/users"));
}

static void add_identity(GString *config)
{
    if (is_root()) {
        g_string_append_printf(config, "mail_access_groups = %u\n", test_dovecot_access_group());
        return;
    }
    const struct group *group = getgrgid(getegid());
    ck_assert_ptr_nonnull(group);
    g_string_append_printf(config,
                           "default_login_user = %s\n"
                           "default_internal_user = %s\n"
                           "default_internal_group = %s\n"
                           "service anvil {\n chroot =\n}\n"
                           "service imap-login {\n chroot =\n}\n",
                           g_get_user_name(), g_get_user_name(), group->gr_name);
}

static void add_listeners(GString *config, const struct test_dovecot *dovecot)
{
    g_string_append_printf(config,
                           "service imap-login {\n"
                           " inet_listener imap {\n  port = %u\n }\n"
                           " inet_listener imaps {\n  port = 0\n }\n"
                           "}\n",
                           dovecot->imap_port);
}

static void add_plugin_runtime(GString *config, const struct test_dovecot *dovecot)
{
    const char *services[] = {"imap", "lmtp", "indexer-worker"};
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++)
        g_string_append_printf(
            config, "service %s {\n executable = %s/usr/lib/dovecot/%s\n vsz_limit = 0\n}\n",
            services[i], test_dovecot_launcher(dovecot), services[i]);
    /* That doveadm starts itself anew, with a clean environment. */
    if (!test_dovecot_is_2_4())
        g_string_append(config, "import_environment = TZ LD_PRELOAD ASAN_OPTIONS\n");
}

void test_dovecot_configure(const struct test_dovecot *dovecot)
{
    const struct test_dovecot_options *options = &dovecot->options;
    ck_assert(chmod(test_path("."), 0711) == 0 && chmod(test_path(".."), 0711) == 0);
    write_users(dovecot);

    g_autoptr(GString) config = g_string_new(nullptr);
    (test_dovecot_is_2_4() ? add_2_4 : add_2_3)(
        config, options->storage != nullptr ? options->storage : "maildir",
        options->plugins != nullptr ? options->plugins : "");
    g_string_append_printf(config,
                           "base_dir = %s\n"
                           "state_dir = %s\n"
                           "log_path = %s\n"
                           "protocols = imap lmtp\n"
                           "listen = 127.0.0.1\n"
                           "hostname = mail.example.org\n"
                           "ssl = no\n"
                           "first_valid_uid = 1\n"
                           "mail_fsync = never\n"
                           "auth_failure_delay = 0\n"
                           "lmtp_add_received_header = no\n"
                           "lmtp_hdr_delivery_address = none\n"
                           "namespace inbox {\n inbox = yes\n separator = /\n}\n",
                           test_path("dovecot/run"), test_path("dovecot/state"), dovecot->log_path);
    add_identity(config);
    add_listeners(config, dovecot);
    if (options->plugin_runtime != nullptr)
        add_plugin_runtime(config, dovecot);
    if (options->added_plugin != nullptr) {
        gather_plugins(options->added_plugin);
        g_string_append_printf(config, "mail_plugin_dir = %s\n", test_path("dovecot/modules"));
    }
    if (options->extra_config != nullptr)
        g_string_append(config, options->extra_config);
    test_dovecot_write(dovecot->config_path, config->str);
}
