/* Real daemons that listen on loopback, and their credentials. Strings last until the test ends. */
#pragma once

#include "client/mock.h"
#include "e2e/telemetry_fixture.h"

#define SECRET "a secret for the tests"

#define text_of(...) test_keep(g_strdup_printf(__VA_ARGS__))
#define assert_holds(text, part)                                                \
    do {                                                                        \
        const char *text_ = (text);                                             \
        ck_assert_msg(strstr(text_, (part)) != nullptr, "got: %.2000s", text_); \
    } while (0)

struct node {
    struct test_daemon daemon;
    const char *state_dir;
    unsigned port;
    const char *tcp; /* "127.0.0.1:PORT" */
};

/* Reserves a port, and starts nothing. */
struct node node_new(unsigned number);
/* `config` is further lines of `fts:`. With no location among them, mail is pushed. */
void node_configure(const struct node *node, const char *config);
void node_start(struct node *node, const char *config);
/* Sends SIGHUP, and returns whether the daemon took the config. */
bool node_reload(const struct node *node, const char *config);
/* A blocking TCP socket, which the caller closes. */
int node_connect(const struct node *node);
/* Runs the CLI with the node's config; it must succeed. Returns its output. */
const char *node_cli(const struct node *node, const char *words);

/* Writes the file "secret", and returns the line of config that names it. */
const char *secret_config(const char *text);

/* Makes NAME.crt and NAME.key for 127.0.0.1 and "mailseek", signed by an authority in AUTHORITY.crt
 * that is made at first use. */
void make_certificate(const char *name, const char *authority);
/* The lines of config for that certificate, and the options of a client. */
const char *tls_config(const char *name, const char *authority);
struct mailseek_options tls_options(const char *name, const char *authority);
