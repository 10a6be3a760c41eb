#include "push/pusher.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/un.h>

#include "engine/engine.h"

struct test_daemon server;
struct mailseek *client;

int engine_count(void)
{
    int count = 0;
    while (ms_engine_drivers[count] != nullptr)
        count++;
    return count;
}

void pusher_reconfigure(const char *from, const char *to)
{
    char *text;
    ck_assert(g_file_get_contents(server.config_path, &text, nullptr, nullptr));
    g_autoptr(GString) config = g_string_new(test_keep(text));
    ck_assert_uint_eq(g_string_replace(config, from, to, 1), 1);
    test_write(server.config_path, config->str, -1);
}

void pusher_start(int engine, enum store store, const char *extra_config)
{
    server = test_daemon_configure(extra_config);
    g_autofree char *lines =
        g_strdup_printf("fts_index_root: %s\n  fts_engine: %s #", test_path("index/%%u"),
                        ms_engine_drivers[engine]->name);
    pusher_reconfigure("fts_engine:", lines);
    if (store == PUSHED_ONLY)
        pusher_reconfigure("fts_mail_location", "#");
    test_daemon_run(&server);
    /* A busy machine is no stall. */
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.stall_timeout_ms = 0;
    assert_done(mailseek_open(server.address, &options, &client, &err));
}

void pusher_stop(void)
{
    mailseek_close(&client);
    test_daemon_stop(&server);
}

void push(const struct mailseek_mailbox *box, uint32_t uid, const char *message)
{
    assert_done(mailseek_push(client, USER, box, uid, 0, message, strlen(message), &err));
}

const char *matches(const struct mailseek_mailbox *box)
{
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    search.query = "quince";
    AUTO_RESULT struct mailseek_result *result = nullptr;
    assert_done(mailseek_search(client, USER, box, &search, &result, &err));
    return test_keep(g_strdup(uids_text(&mailseek_result_folder(result, 0)->definite)));
}

uint32_t checkpoint(const struct mailseek_mailbox *box)
{
    uint32_t uid;
    assert_done(mailseek_checkpoint(client, USER, box, &uid, nullptr, &err));
    return uid;
}

const char *folders(void)
{
    AUTO_RESULT struct mailseek_result *result = nullptr;
    assert_done(mailseek_folders(client, USER, nullptr, &result, &err));
    GString *text = g_string_new(nullptr);
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(result, i)) != nullptr; i++)
        g_string_append_printf(text, "%s=%u ", folder->mailbox.name, folder->indexed);
    return test_keep(g_string_free(text, FALSE));
}

const char *declare(const char *fields)
{
    const char *reply =
        test_daemon_ask(&server, "DECLARE\t" USER "\tFruit\t" GUID_A "\t7\t%s", fields);
    const char *start = strstr(reply, "checkpoint=");
    return start != nullptr ? start : reply;
}

const char *index_dir(void)
{
    return test_path("index/" USER "/mailseek");
}

int pusher_start_with_trap(int engine, enum store store)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, test_path("decoder"), sizeof address.sun_path);
    int trap = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(trap, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(trap, SOMAXCONN), 0);
    g_autofree char *config = g_strdup_printf("  fts_index_workers: 1\n"
                                              "  fts_decoder_driver: script\n"
                                              "  fts_decoder_script_addr: %s\n",
                                              address.sun_path);
    pusher_start(engine, store, config);
    ck_assert_int_eq(fcntl(trap, F_SETOWN, -server.pid), 0);
    ck_assert_int_eq(fcntl(trap, F_SETSIG, SIGSTOP), 0);
    ck_assert_int_eq(fcntl(trap, F_SETFL, O_ASYNC), 0);
    return trap;
}

pid_t trapped_worker(int trap)
{
    MS_AUTO_FD int fd = accept4(trap, nullptr, nullptr, SOCK_CLOEXEC);
    struct ucred peer;
    ck_assert_int_eq(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}), 0);
    test_process_hold(peer.pid);
    g_autoptr(GArray) workers = test_daemon_workers(&server);
    for (const pid_t *pid = (pid_t *)workers->data; *pid != 0; pid++) {
        if (*pid != peer.pid)
            ck_assert_int_eq(kill(*pid, SIGCONT), 0);
    }
    ck_assert_int_eq(kill(server.pid, SIGCONT), 0);
    return peer.pid;
}
