/* yarilo's rules for where a user's mail is: its `storage:` and `namespaces:` sections, and what
 * its userdb adds. docs/sources.md has them as a table. */
#pragma once

#include "service/config/config.h"
#include "service/users/template.h"
#include "service/users/userdb.h"

/* Templates in our dialect. */
struct ms_storage_places {
    char *maildir;
    char *inbox;      /* NULL if it is the Maildir's root */
    char *mail_index; /* yarilo's own */
    char *our_index;  /* NULL unless fts_index_root is set */
};

/* The places of a user of whom no userdb says anything. The caller clears them. */
struct ms_storage_places ms_storage_templates(const struct ms_config *config);
void ms_storage_places_clear(struct ms_storage_places *places);
/* The same as a mail location. The caller frees it. */
char *ms_storage_location_template(const struct ms_config *config);

/* The format of a user's mail if we cannot read it, or else NULL. `entry` may be NULL. */
const char *ms_storage_unreadable_format(const struct ms_config *config,
                                         const struct ms_userdb_entry *entry);

/* One user's mail location, and the template of the index root or NULL. The caller frees both.
 * `entry` may be NULL. */
enum ms_status ms_storage_locate(const struct ms_config *config,
                                 const struct ms_userdb_entry *entry,
                                 const struct ms_user_name *name, char **location_r,
                                 char **index_template_r, struct ms_error *err);

/* Checks for the table of keys. The first sets storage.selected. */
enum ms_status ms_storage_select(struct ms_config *config, struct ms_error *err);
enum ms_status ms_storage_check_escape(struct ms_config *config, struct ms_error *err);
enum ms_status ms_storage_check_namespaces(struct ms_config *config, struct ms_error *err);
enum ms_status ms_storage_check_userdb(struct ms_config *config, struct ms_error *err);
enum ms_status ms_storage_check_tls(struct ms_config *config, struct ms_error *err);

void ms_storage_log_remarks(const struct ms_config *config);

/* The "separator" or "prefix" of the personal namespace, or NULL. */
const char *ms_storage_personal(const struct ms_config *config, const char *member);
