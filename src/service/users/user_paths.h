/* From a user's name, which may come from a stranger, to that user's mail and index. */
#pragma once

#include "service/config/config.h"
#include "service/users/template.h"
#include "service/users/userdb.h"

struct ms_user_paths {
    char *mail_location; /* for ms_source_open(), or NULL if mail is pushed */
    char *index_dir;     /* ours alone: "mailseek" inside the user's index root */
};

/* `userdb` is the config's, or NULL if it names none; asking it may take seconds. MS_INVALID for a
 * name that is unknown or could reach outside the user's own directories, and for mail that we
 * cannot read and nobody pushes. On MS_OK the caller clears *paths_r. */
enum ms_status ms_user_paths_find(const struct ms_config *config, struct ms_userdb *userdb,
                                  const char *user, struct ms_user_paths *paths_r,
                                  struct ms_error *err);
/* The same for a caller that keeps no userdb. */
enum ms_status ms_user_paths_resolve(const struct ms_config *config, const char *user,
                                     struct ms_user_paths *paths_r, struct ms_error *err);
/* From now on, a user whose store we cannot read is served like one who has no store. */
enum ms_status ms_user_paths_expect_pushes(const struct ms_config *config, struct ms_userdb *userdb,
                                           const char *user, struct ms_error *err);
void ms_user_paths_clear(struct ms_user_paths *paths);

/* The template of the directory that holds a user's "mailseek", as far as it is known without
 * asking a userdb. The caller frees it. */
char *ms_user_paths_index_template(const struct ms_config *config);

/* Each checks a template that the config has: its variables, and that it keeps users apart. */
enum ms_status ms_user_paths_check_mail_location(const struct ms_config *config,
                                                 struct ms_error *err);
enum ms_status ms_user_paths_check_index_root(const struct ms_config *config, struct ms_error *err);
