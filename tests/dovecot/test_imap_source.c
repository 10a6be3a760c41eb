/* The CLI and the daemon reading mdbox through a real Dovecot, over TLS. */
#include <sys/stat.h>

#include "dovecot/imap_client.h"
#include "e2e/cli_fixture.h"
#include "support/yarilo.h"

#define QUINCE "Subject: fruit\r\n\r\nquince\r\n"
#define SERVERS_GUID "0123456789abcdef0123456789abcdef"

static unsigned tls_port;

static void write_private(const char *name, const char *text)
{
    test_write(test_path("%s", name), text, -1);
    ck_assert_int_eq(chmod(test_path("%s", name), 0600), 0);
}

/* It names 127.0.0.1, and not localhost. */
static void make_certificate(const char *name)
{
    g_autofree char *line = g_strdup_printf(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%s "
        "-addext subjectAltName=IP:127.0.0.1 -keyout '%s' -out '%s'",
        name, test_path("%s.key", name), test_path("%s.pem", name));
    g_autofree char *noise = nullptr;
    int status;
    ck_assert(g_spawn_command_line_sync(line, nullptr, &noise, &status, nullptr) && status == 0);
}

static struct test_dovecot start(void)
{
    make_certificate("server");
    write_private("password", TEST_PASSWORD "\n");
    const char *masters = test_path("masters");
    test_write(masters, "master:{PLAIN}" TEST_PASSWORD "\n", -1);
    ck_assert_int_eq(chmod(masters, 0644), 0);
    tls_port = test_reserve_port();
    const char *config = test_keep(g_strdup_printf(
        test_dovecot_is_2_4()
            ? "ssl_server_cert_file = %s\nssl_server_key_file = %s\n"
              "passdb masters {\n driver = passwd-file\n passwd_file_path = %s\n master = yes\n}\n"
              "ssl = yes\nservice imap-login {\n inet_listener imaps {\n port = %u\n }\n}\n"
            : "ssl_cert = <%s\nssl_key = <%s\n"
              "passdb {\n driver = passwd-file\n args = %s\n master = yes\n}\n"
              "ssl = yes\nservice imap-login {\n inet_listener imaps {\n port = %u\n }\n}\n",
        test_path("server.pem"), test_path("server.key"), masters, tls_port));
    struct test_dovecot dovecot = test_dovecot_start(
        (struct test_dovecot_options){.storage = "mdbox", .extra_config = config});
    test_dovecot_deliver(&dovecot, TEST_USER, QUINCE);
    test_dovecot_deliver(&dovecot, TEST_USER, "Subject: other\r\n\r\npear\r\n");
    return dovecot;
}

/* Points the CLI at the account, and returns the words with the options that go with it. */
static const char *via(const char *scheme, const char *host, unsigned port, const char *ca,
                       const char *words)
{
    use_mail(test_keep(g_strdup_printf("%s://user1%%40example.org@%s:%u", scheme, host, port)));
    return test_keep(g_strdup_printf("--password-file '%s' --ca-file '%s' %s",
                                     test_path("password"), test_path("%s.pem", ca), words));
}

START_TEST(the_cli_searches_and_changes_no_flag)
{
    struct test_dovecot dovecot = start();
    struct test_imap *imap = test_imap_open(&dovecot, TEST_USER);
    test_imap(imap, "CREATE \"Parent/Entw&APw-rfe \\\"a\\\"\"");
    test_imap(imap, "EXAMINE INBOX");
    test_imap(imap, "UID COPY 1 \"Parent/Entw&APw-rfe \\\"a\\\"\"");
    ck_assert_str_eq(hits(via("imaps", "127.0.0.1", tls_port, "server",
                              "--folder 'Parent/Entwürfe \"a\"' quince")),
                     "Parent/Entwürfe \"a\":1");
    ck_assert_str_eq(hits(via("imap", "127.0.0.1", dovecot.imap_port, "server", "pear")),
                     "INBOX:2");
    ck_assert_str_eq(test_imap_search(imap, "RECENT UNSEEN"), "1:2");
    assert_has(test_doveadm(&dovecot, "mailbox status -u " TEST_USER " recent INBOX"), "recent=2");
    test_imap_close(&imap);

    make_certificate("stranger");
    assert_has(run(via("imaps", "127.0.0.1", tls_port, "stranger", "search pear")).err,
               "not trusted");
    assert_has(run(via("imaps", "localhost", tls_port, "server", "search pear")).err,
               "not trusted");
    assert_has(run(via("imap", "localhost", dovecot.imap_port, "server", "search pear")).err,
               "not trusted");
    test_dovecot_stop(&dovecot);
}
END_TEST

static struct test_daemon start_daemon(const char *file_key, const char *file)
{
    struct test_daemon daemon = test_daemon_configure(nullptr);
    g_autofree char *config =
        g_strdup_printf("fts:\n  fts_engine: flatcurve\n  fts_listen: %s\n  fts_state_dir: %s\n"
                        "  fts_mail_location: imaps://%%u@127.0.0.1:%u\n  fts_imap_ca_file: %s\n"
                        "  fts_imap_max_connections: 1\n  fts_log_level: debug\n  %s: %s\n",
                        daemon.address, test_path("state"), tls_port, test_path("server.pem"),
                        file_key, test_path("%s", file));
    test_write(daemon.config_path, config, -1);
    test_daemon_run(&daemon);
    return daemon;
}

START_TEST(the_daemon_logs_in_with_each_users_password)
{
    struct test_dovecot dovecot = start();
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, "Subject: other\r\n\r\npear\r\n");
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, QUINCE);
    write_private("logins", "# Users\r\n" TEST_USER ":" TEST_PASSWORD "\r\n");
    struct test_daemon daemon = start_daemon("fts_imap_credentials_file", "logins");
    test_daemon_index(&daemon, TEST_USER, "INBOX", 2);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "1");
    const char *others_status = "STATUS\t" TEST_OTHER_USER "\tINBOX\t\t0";
    assert_has(test_daemon_ask(&daemon, "%s", others_status), "holds no password for this user");

    /* The file is read at each login. */
    write_private("logins", TEST_OTHER_USER ":" TEST_PASSWORD "\n");
    ck_assert_int_eq(chmod(test_path("logins"), 0644), 0);
    assert_has(test_daemon_ask(&daemon, "%s", others_status), "open to others");
    ck_assert_int_eq(chmod(test_path("logins"), 0600), 0);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_OTHER_USER, "INBOX"), "2");

    ck_assert(!test_daemon_has_logged(&daemon, TEST_PASSWORD));
    ck_assert(!test_daemon_has_logged(&daemon, "quince"));
    test_daemon_stop(&daemon);
    test_dovecot_stop(&dovecot);
}
END_TEST

START_TEST(the_daemon_serves_users_as_a_master)
{
    struct test_dovecot dovecot = start();
    test_dovecot_deliver(&dovecot, TEST_OTHER_USER, "Subject: other\r\n\r\npear\r\n");
    struct test_daemon daemon =
        start_daemon("fts_imap_master_user: master\n  fts_imap_master_password_file", "password");
    test_daemon_index(&daemon, TEST_USER, "INBOX", 2);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_OTHER_USER, "INBOX"), "");
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "1");
    assert_has(test_daemon_ask(&daemon, "STATUS\t" TEST_USER "\tINBOX\t" SERVERS_GUID "\t0"),
               "OK\t2");

    test_dovecot_deliver(&dovecot, TEST_USER, QUINCE);
    test_doveadm(&dovecot, "expunge -u " TEST_USER " mailbox INBOX uid 1");
    test_daemon_index(&daemon, TEST_USER, "INBOX", 3);
    ck_assert_str_eq(test_daemon_matches(&daemon, TEST_USER, "INBOX"), "3");

    test_dovecot_stop(&dovecot);
    assert_has(test_daemon_ask(&daemon, "STATUS\t" TEST_OTHER_USER "\tINBOX\t\t0"), "NO\t");
    test_daemon_stop(&daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, the_cli_searches_and_changes_no_flag);
    tcase_add_test(tests, the_daemon_logs_in_with_each_users_password);
    tcase_add_test(tests, the_daemon_serves_users_as_a_master);
}
