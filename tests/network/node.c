#include "network/node.h"

#include <signal.h>

#include "support/yarilo.h"

struct node node_new(unsigned number)
{
    const char *socket_path = test_path("node%u/sock", number);
    unsigned port = test_reserve_port();
    return (struct node){
        .daemon = {.config_path = test_path("node%u/mailseek.yaml", number),
                   .socket_path = socket_path,
                   .address = text_of("unix:%s", socket_path),
                   .log_path = test_path("node%u/log", number)},
        .state_dir = test_path("node%u/state", number),
        .port = port,
        .tcp = text_of("127.0.0.1:%u", port),
    };
}

void node_configure(const struct node *node, const char *config)
{
    test_write(node->daemon.config_path,
               text_of("fts:\n"
                       "  fts_engine: lmdb\n"
                       "  fts_search_workers: 1\n"
                       "  fts_listen: [\"%s\", \"%s\"]\n"
                       "  fts_state_dir: %s\n"
                       "%s" TEST_TELEMETRY,
                       node->tcp, node->daemon.address, node->state_dir, config),
               -1);
}

void node_start(struct node *node, const char *config)
{
    node_configure(node, config);
    test_daemon_run(&node->daemon);
}

static double reloads(const struct node *node, const char *outcome)
{
    return test_metric(&node->daemon, text_of("mailseek_reloads_total{outcome=\"%s\"}", outcome));
}

bool node_reload(const struct node *node, const char *config)
{
    double taken = reloads(node, "ok");
    double refused = reloads(node, "failed");
    node_configure(node, config);
    ck_assert_int_eq(kill(node->daemon.pid, SIGHUP), 0);
    wait_until(reloads(node, "ok") > taken || reloads(node, "failed") > refused);
    return reloads(node, "ok") > taken;
}

int node_connect(const struct node *node)
{
    int fd = test_http_connect(node->port);
    ck_assert_int_ge(fd, 0);
    return fd;
}

static const char *output_of_command(const char *command)
{
    char *out = nullptr;
    g_autofree char *errors = nullptr;
    int status = 0;
    ck_assert_msg(g_spawn_command_line_sync(command, &out, &errors, &status, nullptr), "%s",
                  command);
    ck_assert_msg(status == 0, "%s: %.2000s", command, errors);
    return test_keep(out);
}

const char *node_cli(const struct node *node, const char *words)
{
    return output_of_command(
        text_of("'" TEST_BINARY_DIR "/bin/mailseek' -c '%s' %s", node->daemon.config_path, words));
}

const char *secret_config(const char *text)
{
    test_write(test_path("secret"), text, -1);
    return text_of("  fts_secret_file: %s\n", test_path("secret"));
}

static void run_openssl(const char *name, const char *options)
{
    output_of_command(text_of("openssl req -x509 -newkey ed25519 -noenc -days 1 -subj /CN=%s "
                              "-keyout '%s' -out '%s' %s",
                              name, test_path("%s.key", name), test_path("%s.crt", name), options));
}

void make_certificate(const char *name, const char *authority)
{
    if (access(test_path("%s.crt", authority), F_OK) < 0)
        run_openssl(authority, "");
    run_openssl(name, text_of("-CA '%s' -CAkey '%s' -addext basicConstraints=CA:FALSE "
                              "-addext subjectAltName=IP:127.0.0.1,DNS:mailseek",
                              test_path("%s.crt", authority), test_path("%s.key", authority)));
}

struct mailseek_options tls_options(const char *name, const char *authority)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.tls_cert = test_path("%s.crt", name);
    options.tls_key = test_path("%s.key", name);
    options.tls_ca = test_path("%s.crt", authority);
    return options;
}

const char *tls_config(const char *name, const char *authority)
{
    struct mailseek_options files = tls_options(name, authority);
    return text_of("  fts_tls_cert: %s\n  fts_tls_key: %s\n  fts_tls_ca: %s\n", files.tls_cert,
                   files.tls_key, files.tls_ca);
}
