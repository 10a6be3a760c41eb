/* A real daemon, seeded mail, and a record of what the daemon has acknowledged, against which its
 * answers are checked. The daemon may not scan, so that a scan cannot cover for a lost index. */
#pragma once

#include "e2e/telemetry_fixture.h"

enum mail_state {
    MAIL_UNANNOUNCED, /* its INDEX or PUSH got no OK */
    MAIL_LIVE,
    MAIL_LEAVING, /* its EXPUNGE got no OK */
    MAIL_EXPUNGED,
};

struct mail {
    uint32_t uid;
    enum mail_state state;
    char *text;
    const char *file; /* NULL if it was pushed or has been removed */
};

struct folder {
    const char *user;
    const char *name;
    GPtrArray *mails;
    uint32_t last_uid;
    uint32_t checkpoint; /* the highest that the daemon has reported or implied */
};

struct world {
    struct test_daemon daemon;
    const char *engine;
    const char *context; /* what is being tried, for failure messages */
    bool pushed;
    GRand *random;
    GPtrArray *folders;
    int connection; /* or -1, and then the next request makes one */
    GString *reply;
    size_t log_start;
};

/* The number in the environment variable, through which tools/soak asks for a long run. */
unsigned soak_setting(const char *name, unsigned quick_value);
/* Prints a line of figures. */
void world_report(const struct world *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum {
    ENGINE_COUNT = 2,
    /* A variant below ENGINE_COUNT is an engine on Maildirs; the others get pushed mail. */
    VARIANT_COUNT = 2 * ENGINE_COUNT,
};

/* Configures the daemon, and does not start it. */
struct world *world_new(int variant, const char *extra_config);
/* Stops the daemon, which must end cleanly. */
void world_free(struct world *world);
struct folder *world_add_folder(struct world *world, const char *user, const char *name);
const char *world_index_dir(const char *user);
/* The paths of the files and links under `dir` that match a pattern with `*`, in order. The caller
 * owns the array. */
GPtrArray *world_find_files(const char *dir, const char *pattern);
/* The next two then look only at what is logged from now on. */
void world_forget_log(struct world *world);
bool world_has_logged(const struct world *world, const char *text);
void world_assert_not_logged(const struct world *world, const char *text);

unsigned world_pick(struct world *world, unsigned count);
struct folder *world_pick_folder(struct world *world);
/* NULL if the folder has no live mail. */
struct mail *world_pick_mail(struct world *world, const struct folder *folder);
/* The caller frees it. */
char *world_compose(struct world *world, unsigned words);

/* True for an OK. world->reply has the line, which is empty if the connection was lost. */
bool world_ask(struct world *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a message, whose text it takes over, and tells nobody. */
struct mail *world_store(struct world *world, struct folder *folder, char *text);
/* These three are true if they were acknowledged. */
bool world_announce(struct world *world, struct folder *folder, struct mail *mail);
bool world_deliver(struct world *world, struct folder *folder, unsigned words);
bool world_expunge(struct world *world, struct folder *folder, struct mail *mail);
void world_remove_file(struct mail *mail);
/* Drops the expunged messages from the store and from the record. */
void world_purge(struct folder *folder);

/* False for a NO. */
bool world_read_checkpoint(struct world *world, struct folder *folder, uint32_t *checkpoint_r);
/* Compares a search for a random word with a scan of the folder's messages. Only those above the
 * UID may be maybes. False for a NO. */
bool world_check_search(struct world *world, const struct folder *folder, uint32_t definite_up_to);
/* Repeats the requests that got no OK and no others, waits for the checkpoint, and demands exact
 * answers. */
void world_settle(struct world *world, struct folder *folder);
void world_settle_all(struct world *world);
