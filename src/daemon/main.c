/* mailseekd: its options, and the set-up of the process. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/scope.h"
#include "daemon/account.h"
#include "daemon/log_setup.h"
#include "daemon/net/guards.h"
#include "daemon/supervisor.h"
#include "daemon/workers/title.h"
#include "service/config/replicas.h"
#include "service/users/diagnosis.h"
#include "service/users/index_volume.h"

enum {
    EXIT_USAGE = 2
};

struct options {
    char *config_path;
    char *user;
    gboolean check_config;
    gboolean version;
};

static void options_clear(struct options *options)
{
    g_clear_pointer(&options->config_path, g_free);
    g_clear_pointer(&options->user, g_free);
}

static enum ms_status options_parse(int argc, char **argv, struct options *options,
                                    struct ms_error *err)
{
    const GOptionEntry entries[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &options->config_path,
         "Read the settings from this YAML file", "FILE"},
        {"check-config", 0, 0, G_OPTION_ARG_NONE, &options->check_config,
         "Check the settings and exit", nullptr},
        {"user", 'u', 0, G_OPTION_ARG_FILENAME, &options->user,
         "With --check-config: show this user's paths, and test their permissions", "USER"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version and exit",
         nullptr},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_option_context_set_summary(
        context, "The mailseek full-text search daemon. It stays in the foreground,\n"
                 "logs to standard error, reloads on SIGHUP, and stops on SIGTERM or SIGINT.");
    g_option_context_set_description(context,
                                     "Examples:\n"
                                     "  mailseekd -c /etc/mailseek/mailseek.yaml --check-config\n"
                                     "  mailseekd -c /etc/mailseek/mailseek.yaml");
    g_autoptr(GError) error = nullptr;
    setlocale(LC_CTYPE, ""); /* for GLib's help text */
    bool parsed = g_option_context_parse(context, &argc, &argv, &error);
    setlocale(LC_CTYPE, "C"); /* how mail is read must not depend on the environment */
    if (!parsed)
        return ms_fail(err, MS_INVALID, "%s", error->message);
    if (argc > 1)
        return ms_fail(err, MS_INVALID, "unexpected argument %s", argv[1]);
    if (options->config_path == nullptr && !options->version)
        return ms_fail(err, MS_INVALID, "no config file: name one with -c FILE");
    if (options->user != nullptr && !options->check_config)
        return ms_fail(err, MS_INVALID, "-u goes with --check-config");
    return MS_OK;
}

/* Each client holds descriptors for as long as it lives, and the usual soft limit is 1024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Better an error now than one for every pass. */
static enum ms_status prepare_state_dir(const struct ms_config *config, struct ms_error *err)
{
    if (config->index_root != nullptr)
        return MS_OK;
    MS_TRY(ms_make_dirs(config->state_dir, err));
    g_autofree char *inside =
        g_build_filename(config->state_dir, ".", nullptr); /* refuses a file */
    if (access(inside, W_OK | X_OK) < 0)
        return ms_fail_errno(err, "write to %s", config->state_dir);
    return MS_OK;
}

static enum ms_status check_user(const struct ms_config *config, const char *user,
                                 struct ms_error *err)
{
    g_autoptr(GString) report = g_string_new(nullptr);
    enum ms_status status = ms_diagnose_user(config, user, report, err);
    fputs(report->str, stdout);
    fflush(stdout);
    return status;
}

/* Comes before any socket, mail or index is opened. Replaces *config. */
static enum ms_status leave_root(const struct options *options, struct ms_config **config,
                                 struct ms_error *err)
{
    MS_AUTO(ms_account_clear) struct ms_account account = {};
    MS_TRY(ms_account_find((*config)->run_as, &account, err));
    if (geteuid() != 0)
        return options->check_config ? MS_OK : ms_account_check_current(&account, err);
    if (!options->check_config)
        MS_TRY(ms_account_make_dirs(&account, *config, err));
    MS_TRY(ms_account_become(&account, err));
    /* What the account cannot read is better known now than at the first reload. */
    ms_config_free(config);
    return ms_config_load(options->config_path, config, err);
}

/* Only a warning: a file may be checked far from the host that it is for. */
static void check_on_this_host(const struct ms_config *config)
{
    MS_AUTO(ms_guards_clear) struct ms_guards guards = {};
    struct ms_error err;
    if (ms_guards_load(config, &guards, &err) != MS_OK ||
        ms_replicas_find_self(config, &(uint32_t){}, &err) != MS_OK)
        ms_log(MS_LOG_WARN, "the daemon would not start on this host", "error", err.text, nullptr);
}

static enum ms_status run(const struct options *options, struct ms_error *err)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    MS_TRY(ms_config_load(options->config_path, &config, err));
    if (config->run_as != nullptr && leave_root(options, &config, err) != MS_OK)
        return ms_error_prefix(err, "fts_run_as");
    MS_TRY(ms_log_check_environment(err));
    ms_log_configure(config);
    ms_config_log_remarks(config);
    MS_TRY(ms_index_volume_check_config(config, err));
    if (options->check_config) {
        check_on_this_host(config);
        printf("%s: OK\n", options->config_path);
        return options->user != nullptr ? check_user(config, options->user, err) : MS_OK;
    }

    if (geteuid() == 0)
        ms_log(MS_LOG_WARN, "running as root; name the mail's owner in fts_run_as", nullptr);
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    raise_descriptor_limit();
    ms_heap_map_large_blocks();
    if (prepare_state_dir(config, err) != MS_OK)
        return ms_error_prefix(err, "fts_state_dir");
    return ms_supervisor_run(config, options->config_path, err);
}

int main(int argc, char **argv)
{
    ms_title_init(argc, argv);
    MS_AUTO(options_clear) struct options options = {};
    struct ms_error err;
    if (options_parse(argc, argv, &options, &err) != MS_OK) {
        fprintf(stderr, "mailseekd: %s\nTry 'mailseekd --help'.\n", err.text);
        return EXIT_USAGE;
    }
    if (options.version) {
        puts("mailseekd " MS_VERSION);
        return EXIT_SUCCESS;
    }
    if (run(&options, &err) != MS_OK) {
        fprintf(stderr, "mailseekd: %s\n", err.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
