/* Inside the service: what it keeps for all users, and for each one that is open. */
#pragma once

#include "buildmail/buildmail.h"
#include "decoder/background.h"
#include "engine/view.h"
#include "service/service.h"
#include "service/users/user_paths.h"
#include "source/source.h"

struct ms_service {
    const struct ms_config *config;
    const struct ms_engine_driver *driver;
    uint32_t settings; /* the checksum of all that decides what an index holds; never 0 */
    struct ms_languages *languages;
    struct ms_userdb *userdb; /* NULL if the config names none */
    struct ms_imap_pool *imap;
    struct ms_watcher *watcher; /* NULL unless it watches folders */
    struct ms_stemmer *stemmer;
    struct ms_builder *builder;
    struct ms_decoder *decoder; /* NULL if none is configured */
    struct {
        struct ms_patience patience;
        bool is_only_chance;          /* we cannot read the message again */
        int64_t time;                 /* by ms_metric_clock() */
        unsigned faults;              /* parts whose text is missing */
    } decoding;                       /* of the message that was built last */
    struct ms_background *background; /* NULL until it has had work */
    bool waits_for_decoder;
    struct ms_document document; /* of the message in hand */
    GHashTable *users;           /* by index directory */
    GQueue recent_users;         /* most recently used first */
    GQueue vanished;             /* see vanished.h */
    struct ms_followup followup;
};

struct ms_user {
    struct ms_service *service;
    char *name;
    struct ms_user_paths paths;
    struct ms_source *source; /* NULL if the config names no mail location */
    int dir_fd;               /* the index directory when the user was opened, or -1 */
    struct ms_catalog *catalog;
    struct ms_engine_env env;
    struct ms_engine *engine;
    struct ms_view *view;
    struct ms_catalog *personal; /* the store of personal.h */
    struct ms_labels *labels;
    bool tenure_begun;
    uint64_t tenure; /* see placement.h */
    GList link;      /* in recent_users */
};

/* The user is borrowed until the service opens another. */
enum ms_status ms_user_open(struct ms_service *service, const char *name, struct ms_user **user_r,
                            struct ms_error *err);

/* Whether all that is cached of the user is known to be of the index that is there now. */
bool ms_user_is_current(const struct ms_user *user);

/* A file in the user's index directory. The caller frees the path. */
char *ms_user_file(const struct ms_user *user, const char *name);

/* Notes that the folder needs an index pass. */
void ms_user_request_pass(struct ms_user *user, const char *folder);
