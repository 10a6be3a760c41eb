/* yarilo's userdb, which knows who the users are and where their mail is, with a cache of its
 * answers. Calls block for up to 15 seconds, so the supervisor never makes one. */
#pragma once

#include "service/config/config.h"

constexpr GTimeSpan MS_USERDB_KNOWN_TTL = G_TIME_SPAN_MINUTE;
/* Short, as a new user's first mail may come right after a miss. */
constexpr GTimeSpan MS_USERDB_UNKNOWN_TTL = 5 * G_TIME_SPAN_SECOND;
#define MS_USERDB_CACHE_MAX_USERS 10000

/* Each is NULL if the userdb does not say. All but the home are templates in yarilo's dialect. */
struct ms_userdb_entry {
    char *home;
    char *format;
    char *mail_path;
    char *inbox_path;
    char *index_dir;
};

struct ms_userdb;

/* Connects to nothing yet. NULL if the config, which it borrows, names none. */
struct ms_userdb *ms_userdb_new(const struct ms_config *config);
void ms_userdb_free(struct ms_userdb **userdb);

/* `user` holds no control character, and `now` is monotonic. The entry is borrowed until the next
 * call. MS_INVALID: there is no such user. MS_FAILED: the userdb gave no answer. */
enum ms_status ms_userdb_lookup(struct ms_userdb *userdb, const char *user, int64_t now,
                                const struct ms_userdb_entry **entry_r, struct ms_error *err);
