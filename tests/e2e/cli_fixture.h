/* Running the mailseek program, embedded or through a daemon. Strings last until the test ends. */
#pragma once

#include "e2e/daemon_fixture.h"

#define USER "user1@example.org"

enum mode {
    EMBEDDED,
    THROUGH_DAEMON,
    MODE_COUNT,
};

/* The options that come before each run's own, ending with NULL. */
extern const char *target[6];
extern struct test_daemon server;

void use_mail(const char *path);
void use_daemon(const char *extra_config);
void use(enum mode mode);
void finish(void);
/* Makes permissions bind the programs that root starts from here on. */
void obey_permissions(void);

struct run {
    int status;
    const char *out;
    const char *err;
};

/* The words are split as a shell would. The caller frees the vector. */
char **command(const char *words);
struct run run_program(char **argv);
struct run run(const char *words);
/* The run must succeed. */
const char *output_of(const char *words);
void assert_refused(const char *words, int status, const char *error);
/* Standard output goes to a terminal of 60 columns. */
const char *on_terminal(const char *words);
/* The hits, newest first, as "FOLDER:UID ...". */
const char *hits(const char *words);

#define assert_has(text, part) \
    ck_assert_msg(strstr((text), (part)) != nullptr, "got: %.2000s", (text))

/* A higher UID is a later minute. Returns the file. */
const char *deliver(const char *folder, uint32_t uid, const char *subject, const char *body);
void deliver_three(void);
