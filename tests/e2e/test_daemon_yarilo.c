/* The daemon in yarilo's place: its config, its store and its requests, over TCP on loopback. */
#include <arpa/inet.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/scope.h"
#include "e2e/daemon_control.h"
#include "support/yarilo.h"

#define HOME "homes/example.org/" TEST_USER
#define BY_NAME(folder) folder "\t\t0"
#define QUINCE "Subject: fruit\n\nquince\n"

struct server {
    struct test_daemon daemon;
    uint16_t port;
};

static struct server configure(const char *name, const char *more_fts)
{
    struct server server = {
        .daemon.config_path = test_path("%s.yaml", name),
        .daemon.socket_path = test_path("%s.sock", name),
        .daemon.log_path = test_path("%s.log", name),
        .port = test_reserve_port(),
    };
    g_autofree char *config = g_strdup_printf("mode: single\n"
                                              "storage:\n"
                                              "  mailbox: maildir\n"
                                              "  maildir_root: %s\n"
                                              "  maildir_sync_on_select: true\n"
                                              "fts:\n"
                                              "  enabled: true\n"
                                              "  fts_mode: remote\n"
                                              "  fts_engine: flatcurve\n"
                                              "  fts_index_root: posix:prefix=%%h/fts/\n"
                                              "  fts_state_dir: %s\n"
                                              "  fts_log_level: debug\n"
                                              "  fts_listen: [\"127.0.0.1:%u\", \"unix:%s\"]\n"
                                              "  fts_allow_networks: [127.0.0.1]\n"
                                              "%s",
                                              test_path("homes"), test_path("%s-state", name),
                                              server.port, server.daemon.socket_path, more_fts);
    test_write(server.daemon.config_path, config, -1);
    return server;
}

static struct server start(const char *name, const char *more_fts)
{
    struct server server = configure(name, more_fts);
    test_daemon_run(&server.daemon);
    return server;
}

static void edit_config(const struct server *server, const char *from, const char *to)
{
    g_autofree char *text = nullptr;
    ck_assert(g_file_get_contents(server->daemon.config_path, &text, nullptr, nullptr));
    g_autoptr(GString) config = g_string_new(text);
    ck_assert_uint_eq(g_string_replace(config, from, to, 1), 1);
    test_write(server->daemon.config_path, config->str, -1);
}

static int connect_from(const struct server *server, const char *source)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(source)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(server->port);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static const char *ask(const struct server *server, const char *verb, const char *mailbox,
                       const char *rest)
{
    MS_AUTO_FD int fd = connect_from(server, "127.0.0.1");
    test_send(fd, "%s\t" TEST_USER "\t%s%s\n", verb, mailbox, rest);
    return test_receive(fd);
}

static const char *by_identity(const char *name, const struct test_yarilo *folder)
{
    return test_keep(g_strdup_printf("%s\t%s\t%u", name, folder->guid, folder->uidvalidity));
}

static const char *ask_lookup(const struct server *server, const char *mailbox)
{
    static const char query[] =
        "{\"Terms\":[{\"Field\":0,\"Words\":[{\"Variants\":[\"quince\"]}]}]}";
    g_autofree char *encoded = g_base64_encode((const guchar *)query, strlen(query));
    return ask(server, "LOOKUP", mailbox, test_keep(g_strconcat("\t", encoded, nullptr)));
}

/* The definite matches for "quince", as JSON. */
static const char *lookup(const struct server *server, const char *mailbox)
{
    const char *reply = ask_lookup(server, mailbox);
    ck_assert_msg(g_str_has_prefix(reply, "OK\t"), "LOOKUP: %s", reply);
    size_t len;
    g_autofree char *text = (char *)g_base64_decode(reply + strlen("OK\t"), &len);
    json_auto_t *result = json_loadb(text, len, 0, nullptr);
    return test_keep(
        json_dumps(json_object_get(result, "Definite"), JSON_COMPACT | JSON_ENCODE_ANY));
}

static struct test_yarilo create(const char *dir, uint8_t number)
{
    return test_yarilo_create(test_path(HOME "/Maildir/%s", dir), test_path(HOME "/%s", dir),
                              number);
}

START_TEST(hooks_by_name_and_searches_by_identity_meet)
{
    struct test_yarilo inbox = create("", 1);
    const char *foreign = test_path(HOME "/fts/INBOX/fts-flatcurve/current.1/iamglass");
    test_write(foreign, "not ours", -1);
    struct server server = start("a", "");
    const char *mailbox = by_identity("INBOX", &inbox);
    ck_assert_str_eq(ask(&server, "STATUS", mailbox, ""), "OK\t0\t0");

    test_yarilo_deliver(&inbox, 1, QUINCE);
    test_yarilo_deliver(&inbox, 3, QUINCE);
    ck_assert_str_eq(ask(&server, "INDEX", BY_NAME("inbox"), "\t3\t0"), "OK");
    wait_until(g_str_has_prefix(ask(&server, "STATUS", mailbox, ""), "OK\t3\t"));
    ck_assert_str_eq(lookup(&server, mailbox), "[1,3]");

    /* Below the checkpoint, and with its hook lost. */
    test_yarilo_deliver(&inbox, 2, QUINCE);
    ck_assert_str_eq(lookup(&server, mailbox), "[1,2,3]");
    ck_assert_str_eq(ask(&server, "EXPUNGE", BY_NAME("INBOX"), "\t1"), "OK");
    ck_assert_str_eq(lookup(&server, mailbox), "[2,3]");

    MS_AUTO_FD int fd = connect_from(&server, "127.0.0.1");
    test_send(fd, "OPTIMIZE\t" TEST_USER "\n");
    ck_assert_str_eq(test_receive(fd), "OK");
    test_daemon_stop(&server.daemon);
    ck_assert_uint_eq(ms_tree_size(foreign), strlen("not ours"));
    ck_assert_uint_gt(ms_tree_size(test_path(HOME "/fts/mailseek")), 0);
}
END_TEST

START_TEST(identity_outranks_the_name)
{
    create("", 1);
    struct test_yarilo old = create(".Old", 2);
    test_yarilo_deliver(&old, 1, QUINCE);
    struct server server = start("a", "");
    test_daemon_index(&server.daemon, TEST_USER, "Old", 1);

    /* A shared folder that has the name of a personal one. */
    const char *shared = "Old\t0123456789abcdef0123456789abcdef\t0";
    ck_assert_str_eq(ask(&server, "STATUS", shared, ""), "OK\t0\t0");
    ck_assert_str_eq(lookup(&server, shared), "null");
    ck_assert_str_eq(ask(&server, "EXPUNGE", shared, "\t1"), "OK");

    ck_assert_int_eq(rename(old.maildir, test_path(HOME "/Maildir/.New")), 0);
    ck_assert_int_eq(rename(old.index_dir, test_path(HOME "/.New")), 0);
    struct test_yarilo namesake = create(".Old", 3);
    test_yarilo_deliver(&namesake, 1, "Subject: other\n\nplum\n");
    ck_assert_str_eq(lookup(&server, by_identity("New", &old)), "[1]");
    ck_assert_str_eq(lookup(&server, BY_NAME("New")), "[1]");
    ck_assert_str_eq(lookup(&server, by_identity("Old", &namesake)), "null");
    test_daemon_stop(&server.daemon);
}
END_TEST

START_TEST(a_folder_is_searched_once_it_has_been_opened)
{
    create("", 1);
    test_write(test_path(HOME "/Maildir/.Later/new/1.M1.host"), QUINCE, -1);
    struct server server = start("a", "");
    ck_assert_str_eq(ask(&server, "RESCAN", BY_NAME("Later"), ""), "OK");
    ck_assert_str_eq(lookup(&server, BY_NAME("Later")), "null");

    struct test_yarilo later = create(".Later", 2);
    test_yarilo_log_add(&later, 1);
    test_yarilo_name(&later, 1);
    test_daemon_index(&server.daemon, TEST_USER, "Later", 1);
    ck_assert_str_eq(lookup(&server, by_identity("Later", &later)), "[1]");
    test_daemon_stop(&server.daemon);
}
END_TEST

START_TEST(the_userdb_says_where_mail_is_once_it_can)
{
    struct test_yarilo inbox =
        test_yarilo_create(test_path("homes/moved/Maildir"), test_path("homes/moved"), 1);
    test_yarilo_deliver(&inbox, 1, QUINCE);
    test_userdb_answer(TEST_USER, "FAIL\t1\treason=database down\n");
    g_autofree char *userdb = g_strdup_printf("  fts_auth_master_addr: %s\n", test_userdb_start());
    struct server server = start("a", userdb);
    ck_assert_str_eq(test_daemon_ask(&server.daemon, "STATUS\tnobody@example.org\tINBOX\t\t0"),
                     "NO\tuserdb: user not found: nobody@example.org");

    ck_assert_str_eq(ask(&server, "INDEX", BY_NAME("INBOX"), "\t1\t0"), "OK");
    ck_assert(g_str_has_suffix(ask(&server, "STATUS", BY_NAME("INBOX"), ""), "database down"));
    wait_until(test_daemon_has_logged(&server.daemon, "index work deferred"));
    test_userdb_answer(TEST_USER, "USER\t1\t" TEST_USER "\thome=moved\n");
    wait_until(g_str_has_prefix(ask(&server, "STATUS", BY_NAME("INBOX"), ""), "OK\t1\t"));
    ck_assert_str_eq(lookup(&server, BY_NAME("INBOX")), "[1]");
    test_daemon_stop(&server.daemon);
}
END_TEST

START_TEST(a_dbox_store_gets_a_no_until_its_mail_is_pushed)
{
    static const char refusal[] =
        "NO\tcannot read mail stored as mdbox: only Maildir is read; "
        "set fts_mail_location to imaps://%u@HOST to read it through IMAP";
    struct server server = configure("a", "");
    edit_config(&server, "mailbox: maildir", "mailbox: mdbox");
    test_daemon_run(&server.daemon);
    ck_assert_str_eq(ask(&server, "STATUS", BY_NAME("INBOX"), ""), refusal);
    ck_assert_str_eq(ask_lookup(&server, BY_NAME("INBOX")), refusal);
    ck_assert_str_eq(ask(&server, "INDEX", BY_NAME("INBOX"), "\t1\t0"), "OK");

    /* The LF that ends the request is the message's last byte. */
    ck_assert_str_eq(ask(&server, "PUSH", BY_NAME("INBOX"), "\t1\t8\n\nquince"), "OK");
    ck_assert(g_str_has_prefix(ask(&server, "STATUS", BY_NAME("INBOX"), ""), "OK\t1\t"));
    ck_assert_ptr_nonnull(
        strstr(ask(&server, "SEARCH", BY_NAME("INBOX"), "\tquince"), "definite=1"));
    test_daemon_stop(&server.daemon);
}
END_TEST

START_TEST(only_allowed_peers_get_in)
{
    struct server server = start("a", "");
    for (int i = 0; i < 50; i++) {
        MS_AUTO_FD int fd = connect_from(&server, "127.0.0.2");
        ck_assert_ptr_null(test_receive(fd));
    }
    g_autofree char *log = test_daemon_log(&server.daemon);
    g_auto(GStrv) between = g_strsplit(log, "127.0.0.2", -1);
    ck_assert_uint_ge(g_strv_length(between), 2);
    /* Ten lines in a window of time, and the refusals may fall into two. */
    ck_assert_uint_le(g_strv_length(between), 1 + 2 * 10);

    edit_config(&server, "[127.0.0.1]", "[127.0.0.0/30]");
    ck_assert_int_eq(kill(server.daemon.pid, SIGHUP), 0);
    wait_until(test_daemon_has_logged(&server.daemon, "reloaded"));
    MS_AUTO_FD int fd = connect_from(&server, "127.0.0.2");
    test_send(fd, "VERSION\t1\n");
    ck_assert_str_eq(test_receive(fd), "VERSION\t1\tOK");
    test_daemon_stop(&server.daemon);
}
END_TEST

static void assert_program(const char *const *argv, bool succeeds, const char *part)
{
    g_autofree char *out = nullptr;
    g_autofree char *errors = nullptr;
    int status;
    ck_assert(g_spawn_sync(nullptr, (char **)argv, nullptr, 0, nullptr, nullptr, &out, &errors,
                           &status, nullptr));
    ck_assert_msg((status == 0) == succeeds && strstr(succeeds ? out : errors, part) != nullptr,
                  "got: %s%s", out, errors);
}

START_TEST(the_cli_reaches_tcp_and_tcp_needs_a_guard)
{
    struct test_yarilo inbox = create("", 1);
    test_yarilo_deliver(&inbox, 1, QUINCE);
    struct server server = start("a", "");
    const char *path = server.daemon.config_path;
    edit_config(&server, "\"127.0.0.1:", "\":");
    edit_config(&server, ", \"unix:", "] # ");
    assert_program((const char *[]){(TEST_BINARY_DIR "/bin/mailseek"), "-c", path, "search", "-u",
                                    TEST_USER, "quince", nullptr},
                   true, "fruit");
    test_daemon_stop(&server.daemon);

    server = configure("a", "");
    edit_config(&server, "[127.0.0.1]", "[]");
    assert_program((const char *[]){TEST_DAEMON_PROGRAM, "-c", path, "--check-config", nullptr},
                   false, "add the line fts_allow_networks: [");
    assert_program((const char *[]){TEST_DAEMON_PROGRAM, "-c", path, nullptr}, false,
                   "add the line fts_allow_networks: [");
}
END_TEST

START_TEST(of_two_daemons_the_second_waits_its_turn)
{
    struct test_yarilo inbox = create("", 1);
    const char *first_message = test_yarilo_deliver(&inbox, 1, QUINCE);
    struct server first = start("a", "");
    struct server second = start("b", "");
    MS_AUTO_FD int trap = test_trap_set(&first.daemon, first_message);
    ck_assert_str_eq(ask(&first, "INDEX", BY_NAME("INBOX"), "\t1\t0"), "OK");
    pid_t holder = test_trap_wait(&first.daemon, trap, "index");
    ms_close_fd(&trap);

    test_yarilo_deliver(&inbox, 2, QUINCE);
    ck_assert_str_eq(ask(&second, "INDEX", BY_NAME("INBOX"), "\t2\t0"), "OK");
    wait_until(test_daemon_has_logged(&second.daemon, "another process is writing"));
    ck_assert_uint_eq(test_daemon_checkpoint(&second.daemon, TEST_USER, "INBOX"), 0);

    ck_assert_int_eq(kill(holder, SIGCONT), 0);
    test_daemon_wait_indexed(&second.daemon, TEST_USER, "INBOX", 2);
    ck_assert_str_eq(lookup(&first, BY_NAME("INBOX")), "[1,2]");
    test_daemon_stop(&first.daemon);
    test_daemon_stop(&second.daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, hooks_by_name_and_searches_by_identity_meet);
    tcase_add_test(tests, identity_outranks_the_name);
    tcase_add_test(tests, a_folder_is_searched_once_it_has_been_opened);
    tcase_add_test(tests, the_userdb_says_where_mail_is_once_it_can);
    tcase_add_test(tests, a_dbox_store_gets_a_no_until_its_mail_is_pushed);
    tcase_add_test(tests, only_allowed_peers_get_in);
    tcase_add_test(tests, the_cli_reaches_tcp_and_tcp_needs_a_guard);
    tcase_add_test(tests, of_two_daemons_the_second_waits_its_turn);
}
