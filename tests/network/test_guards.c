/* Who gets in over TCP: allowed networks, the shared secret and TLS, alone and together. */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/host_port.h"
#include "client/deadline.h"
#include "client/wire.h"
#include "network/node.h"
#include "proto/challenge.h"
#include "support/yarilo.h"

#define OTHER_SECRET "another secret, as long"
#define ALLOW_LOOPBACK "  fts_allow_networks: 127.0.0.1\n"

static struct node node;

/* The failure's text, or "OK". `secret` may be NULL. */
static const char *ping(struct mailseek_options options, const char *secret)
{
    if (secret != nullptr)
        test_write(options.secret_file = test_path("client's secret"), secret, -1);
    AUTO_CLIENT struct mailseek *client = nullptr;
    struct mailseek_error err;
    if (mailseek_open(node.tcp, &options, &client, &err) == MAILSEEK_OK &&
        mailseek_ping(client, &err) == MAILSEEK_OK)
        return "OK";
    return text_of("%s", err.text);
}

#define PLAIN ((struct mailseek_options)MAILSEEK_OPTIONS_INIT)
#define WITH_TLS tls_options("client", "ca")

enum guard {
    NETWORK = 1 << 0,
    BY_SECRET = 1 << 1,
    BY_TLS = 1 << 2,
    ALL_GUARDS = NETWORK | BY_SECRET | BY_TLS,
};

static void start(unsigned guards)
{
    make_certificate("daemon", "ca");
    make_certificate("client", "ca");
    node = node_new(0);
    node_start(&node, text_of("%s%s%s", (guards & NETWORK) != 0 ? ALLOW_LOOPBACK : "",
                              (guards & BY_SECRET) != 0 ? secret_config(SECRET) : "",
                              (guards & BY_TLS) != 0 ? tls_config("daemon", "ca") : ""));
}

START_TEST(guards_combine)
{
    unsigned guards = (unsigned)_i;
    unsigned demanded = guards & ~NETWORK;
    start(guards);
    for (unsigned shown = 0; shown <= (BY_SECRET | BY_TLS); shown += BY_SECRET) {
        const char *outcome = ping((shown & BY_TLS) != 0 ? WITH_TLS : PLAIN,
                                   (shown & BY_SECRET) != 0 ? SECRET : nullptr);
        /* A client that has a credential also demands it of the daemon. */
        bool gets_in = (guards & NETWORK) != 0 ? (shown & ~demanded) == 0 : shown == demanded;
        ck_assert_msg((strcmp(outcome, "OK") == 0) == gets_in, "showing %u: %s", shown, outcome);
    }
    ck_assert_str_eq(test_daemon_ask(&node.daemon, "VERSION\t1"), "VERSION\t1\tOK");
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(nothing_is_done_for_a_stranger)
{
    start(BY_SECRET);
    MS_AUTO_FD int fd = node_connect(&node);
    test_send(fd, "PUSH\t" USER "\tINBOX\t\t1\t1\t2\nhiVERSION\t1\n");
    ck_assert_str_eq(test_receive(fd), "NO\tthis daemon requires the shared secret");
    ck_assert_ptr_null(test_receive(fd));
    ck_assert_uint_eq(test_daemon_checkpoint(&node.daemon, USER, "INBOX"), 0);
    assert_holds(ping(PLAIN, OTHER_SECRET), "wrong secret");
    ck_assert_double_eq(
        test_metric(&node.daemon, "mailseek_connections_dropped_total{cause=\"guard\"}"), 2);
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(a_proof_holds_for_one_connection)
{
    start(BY_SECRET);
    struct ms_challenge challenge;
    ck_assert(ms_token_draw(&challenge.client_nonce));
    struct ms_token proof;
    for (int round = 0; round < 2; round++) {
        MS_AUTO_FD int fd = node_connect(&node);
        test_send(fd, "CHALLENGE\t%s\n", challenge.client_nonce.text);
        ck_assert(ms_token_parse(test_receive(fd), "OK", &challenge.daemon_nonce));
        if (round == 0)
            proof = ms_challenge_proof(&challenge, MS_SIDE_CLIENT, SECRET);
        test_send(fd, "PROVE\t%s\n", proof.text);
        assert_holds(test_receive(fd), round == 0 ? "OK\t" : "NO\twrong secret");
    }
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(the_client_wants_a_proof_too)
{
    g_autofree char *digits = g_strnfill(sizeof(struct ms_token) - 1, 'a');
    AUTO_MOCK struct mock *mock =
        mock_start(AF_INET, (const char *[]){text_of("OK\t%s\n", digits), nullptr});
    node.tcp = mock_address(mock);
    assert_holds(ping(PLAIN, SECRET), "does not know the secret");
    for (unsigned i = 0; i < mock_request_count(mock); i++)
        ck_assert_ptr_null(strstr(mock_request(mock, i), SECRET));
}
END_TEST

START_TEST(the_secret_changes_with_no_pause)
{
    start(BY_SECRET);
    ck_assert(node_reload(&node, secret_config("\xef\xbb\xbf" OTHER_SECRET " \r\n" SECRET "\r\n")));
    ck_assert_str_eq(ping(PLAIN, SECRET "\n"), "OK");
    ck_assert_str_eq(ping(PLAIN, OTHER_SECRET), "OK");
    ck_assert(node_reload(&node, secret_config(OTHER_SECRET)));
    assert_holds(ping(PLAIN, SECRET), "wrong secret");

    ck_assert(!node_reload(&node, text_of(ALLOW_LOOPBACK "%s", secret_config("short"))));
    ck_assert_str_eq(ping(PLAIN, OTHER_SECRET), "OK");
    assert_holds(ping(PLAIN, nullptr), "requires the shared secret");
    assert_holds(ping(PLAIN, ""), "at least 16 bytes");
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(both_certificates_and_the_name_are_verified)
{
    start(BY_TLS);
    make_certificate("outsider", "other");
    ck_assert_str_ne(ping(tls_options("outsider", "ca"), nullptr), "OK");
    wait_until(test_daemon_has_logged(&node.daemon, "unable to get local issuer certificate"));
    assert_holds(ping(tls_options("client", "other"), nullptr), "certificate");

    struct mailseek_options options = WITH_TLS;
    options.tls_server_name = "mailseek";
    ck_assert_str_eq(ping(options, nullptr), "OK");
    options.tls_server_name = "elsewhere";
    assert_holds(ping(options, nullptr), "hostname mismatch");
    options.tls_server_name = "127.0.0.2";
    assert_holds(ping(options, nullptr), "IP address mismatch");
    options.tls_key = test_path("outsider.key");
    assert_holds(ping(options, nullptr), "cannot use the TLS key");
    test_daemon_stop(&node.daemon);
}
END_TEST

/* OpenSSL's own client, which ends when the daemon hangs up after a PUSH with no size. */
static const char *ask_with_s_client(const char *options)
{
    const char *script = text_of("printf 'VERSION\\t1\\nPUSH\\t\\n' | openssl s_client -quiet "
                                 "-connect %s %s 2>&1",
                                 node.tcp, options);
    char *out = nullptr;
    ck_assert(g_spawn_sync(nullptr, (char *[]){"/bin/sh", "-c", (char *)script, nullptr}, nullptr,
                           0, nullptr, nullptr, &out, nullptr, nullptr, nullptr));
    return test_keep(out);
}

START_TEST(tls_is_1_3_and_needs_a_client_certificate)
{
    start(BY_TLS);
    const char *files =
        text_of("-cert '%s' -key '%s'", test_path("client.crt"), test_path("client.key"));
    assert_holds(ask_with_s_client(files), "VERSION\t1\tOK");
    ck_assert_ptr_null(strstr(ask_with_s_client(""), "VERSION\t1\tOK"));
    ck_assert_ptr_null(strstr(ask_with_s_client(text_of("-tls1_2 %s", files)), "VERSION\t1\tOK"));
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(certificates_reload_and_sessions_stay)
{
    start(BY_TLS);
    struct mailseek_options options = WITH_TLS;
    AUTO_CLIENT struct mailseek *client = nullptr;
    assert_done(mailseek_open(node.tcp, &options, &client, &err));
    assert_done(mailseek_ping(client, &err));

    make_certificate("daemon", "other");
    ck_assert(node_reload(&node, tls_config("daemon", "ca")));
    assert_done(mailseek_ping(client, &err));
    assert_holds(ping(WITH_TLS, nullptr), "certificate");
    ck_assert_str_eq(ping(tls_options("client", "other"), nullptr), "OK");
    ck_assert(!node_reload(&node, tls_config("missing", "ca")));
    ck_assert_str_eq(ping(tls_options("client", "other"), nullptr), "OK");
    test_daemon_stop(&node.daemon);
}
END_TEST

START_TEST(the_cli_passes_both_guards)
{
    start(BY_SECRET | BY_TLS);
    test_write(node.daemon.config_path,
               text_of("fts:\n  fts_engine: lmdb\n  fts_listen: \":%u\"\n%s%s", node.port,
                       secret_config(SECRET), tls_config("client", "ca")),
               -1);
    ck_assert_str_eq(node_cli(&node, "search -u " USER " --count quince"), "0\n");
    test_daemon_stop(&node.daemon);
}
END_TEST

static void serve_userdb_with_tls(int listener)
{
    struct mailseek_options files = tls_options("daemon", "ca");
    struct ms_tls_context *context;
    ms_tls_context_new(
        &(struct ms_tls_settings){files.tls_cert, files.tls_key, files.tls_ca, nullptr}, &context,
        nullptr);
    const char *greeting = "VERSION\tyarilo-auth-master\t1\t0\nDONE\n";
    const char *answer = text_of("USER\t1\t" USER "\thome=%s\n", test_path("home"));
    while (ms_deadline_poll(listener, POLLIN, MS_NEVER) == 0) {
        struct ms_wire wire = {.fd = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)};
        wire.tls = ms_tls_new(context, wire.fd, nullptr);
        MS_AUTO_BUFFER struct ms_buffer request = {};
        if (ms_wire_send_all(&wire, greeting, strlen(greeting), MS_NEVER, nullptr) == MAILSEEK_OK &&
            ms_wire_receive_some(&wire, &request, MS_NEVER, nullptr) == MAILSEEK_OK)
            ms_wire_send_all(&wire, answer, strlen(answer), MS_NEVER, nullptr);
        ms_wire_close(&wire);
    }
}

static const struct {
    const char *certificate;
    const char *server_name;
    const char *reply;
} userdb_cases[] = {
    {"client", "mailseek", "OK\t"},
    {"client", "\"\"", "OK\t"},
    {"client", "elsewhere", "hostname mismatch"},
    {"outsider", "mailseek", "no greeting"},
};

START_TEST(the_userdb_is_asked_over_mutual_tls)
{
    make_certificate("daemon", "ca");
    make_certificate("client", "ca");
    make_certificate("outsider", "other");
    const char *address = text_of("127.0.0.1:%u", test_reserve_port());
    MS_AUTO_FD int listener = -1;
    assert_ok(ms_host_port_listen(address, &listener, &err));
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        serve_userdb_with_tls(listener);
        _exit(0);
    }
    test_yarilo_create(test_path("home/Maildir"), test_path("home/Maildir"), 1);

    struct mailseek_options files = tls_options(userdb_cases[_i].certificate, "ca");
    node = node_new(0);
    node_start(
        &node,
        text_of(ALLOW_LOOPBACK
                "  fts_auth_master_addr: %s\n"
                "storage: {mailbox: maildir}\n"
                "internal_tls: {enabled: true, cert: %s, key: %s, ca: %s, server_name: %s}\n",
                address, files.tls_cert, files.tls_key, files.tls_ca,
                userdb_cases[_i].server_name));
    assert_holds(test_daemon_ask(&node.daemon, "STATUS\t" USER "\tINBOX\t\t0"),
                 userdb_cases[_i].reply);
    test_daemon_stop(&node.daemon);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, guards_combine, 1, ALL_GUARDS + 1);
    tcase_add_test(tests, nothing_is_done_for_a_stranger);
    tcase_add_test(tests, a_proof_holds_for_one_connection);
    tcase_add_test(tests, the_client_wants_a_proof_too);
    tcase_add_test(tests, the_secret_changes_with_no_pause);
    tcase_add_test(tests, both_certificates_and_the_name_are_verified);
    tcase_add_test(tests, tls_is_1_3_and_needs_a_client_certificate);
    tcase_add_test(tests, certificates_reload_and_sessions_stay);
    tcase_add_test(tests, the_cli_passes_both_guards);
    tcase_add_loop_test(tests, the_userdb_is_asked_over_mutual_tls, 0, G_N_ELEMENTS(userdb_cases));
}
