#include "dovecot/plugin_fixture.h"

#include <mailseek.h>

#include "base/file.h"
#include "support/yarilo.h"

struct test_daemon mailseekd;
struct test_dovecot dovecot;
const char *daemon_address;

const char *by_version(const char *for_2_3, const char *for_2_4)
{
    return test_dovecot_is_2_4() ? for_2_4 : for_2_3;
}

static const char *or_empty(const char *text)
{
    return text != nullptr ? text : "";
}

static void start_dovecot(const struct setup *setup)
{
    const char *plugin = g_getenv("MAILSEEK_TEST_DOVECOT_PLUGIN");
    const char *config = test_keep(
        g_strconcat(by_version("plugin {\nfts = mailseek\n", "fts mailseek {\n}\n"),
                    "fts_mailseek_addr = ", daemon_address, "\n", or_empty(setup->settings),
                    by_version("}\n", ""), or_empty(setup->extra_config), nullptr));
    dovecot = test_dovecot_start((struct test_dovecot_options){
        .storage = setup->storage,
        .plugins = test_keep(g_strconcat("fts fts_mailseek ", setup->plugins, nullptr)),
        .extra_config = config,
        .uid_per_user = setup->uid_per_user,
        .added_plugin = plugin != nullptr ? plugin : TEST_PLUGIN,
        .plugin_runtime =
            plugin == nullptr && TEST_PLUGIN_RUNTIME[0] != '\0' ? TEST_PLUGIN_RUNTIME : nullptr,
    });
}

void start(struct setup setup)
{
    mailseekd = test_daemon_configure(nullptr);
    daemon_address = setup.by_tcp ? test_keep(g_strdup_printf("127.0.0.1:%u", test_reserve_port()))
                                  : mailseekd.address;
    g_autofree char *config = g_strdup_printf(
        "fts:\n"
        "  fts_engine: %s\n"
        "  fts_listen: %s%s%s\n"
        "  fts_listen_group: %u\n"
        "  fts_state_dir: %s\n"
        "%s",
        setup.engine != nullptr ? setup.engine : "lmdb", mailseekd.address,
        setup.by_tcp ? ", " : "", setup.by_tcp ? daemon_address : "", test_dovecot_access_group(),
        test_path("state"), or_empty(setup.daemon_config));
    test_write(mailseekd.config_path, config, -1);
    test_daemon_run(&mailseekd);
    start_dovecot(&setup);
}

void restart_dovecot(struct setup setup)
{
    test_dovecot_stop(&dovecot);
    start_dovecot(&setup);
}

void finish_despite_errors(void)
{
    test_dovecot_stop(&dovecot);
    test_daemon_stop(&mailseekd);
}

void finish(void)
{
    const char *error = strstr(test_dovecot_log(&dovecot), "Error: ");
    ck_assert_msg(error == nullptr, "%.2000s", error);
    finish_despite_errors();
}

struct test_imap *open_folder(const char *name)
{
    struct test_imap *imap = test_imap_open(&dovecot, TEST_USER);
    test_imap(imap, "SELECT %s", name);
    return imap;
}

void deliver(const char *message)
{
    test_dovecot_deliver(&dovecot, TEST_USER, message);
}

static char *describe(const struct mailseek_folder *folder)
{
    GString *text = g_string_new(folder->mailbox.name);
    g_string_append_c(text, '=');
    for (size_t i = 0; i < folder->definite.count; i++) {
        const struct mailseek_range *range = &folder->definite.ranges[i];
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "", range->first);
        if (range->last != range->first)
            g_string_append_printf(text, ":%u", range->last);
    }
    return g_string_free(text, FALSE);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *daemon_finds(const char *user, const char *query)
{
    MS_AUTO(mailseek_close) struct mailseek *client = nullptr;
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = nullptr;
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = query;
    struct mailseek_error err;
    if (mailseek_open(mailseekd.address, nullptr, &client, &err) != MAILSEEK_OK ||
        mailseek_search(client, user, nullptr, &search, &result, &err) != MAILSEEK_OK)
        ck_abort_msg("%s", err.text);
    size_t count = mailseek_result_summary(result)->folder_count;
    g_auto(GStrv) folders = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        folders[i] = describe(mailseek_result_folder(result, i));
    qsort(folders, count, sizeof *folders, compare_texts);
    return test_keep(g_strjoinv(" ", folders));
}

void lose_indexes(void)
{
    test_daemon_stop(&mailseekd);
    assert_ok(ms_remove_tree(test_path("state"), &err));
    test_daemon_run(&mailseekd);
}
