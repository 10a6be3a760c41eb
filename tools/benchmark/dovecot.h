/* Dovecot 2.4 in its own tree, with whichever FTS backend it is configured for. */
#pragma once

#include "contender.h"

#define DOVECOT_ID "65534" /* its uid and gid */

/* The path as Dovecot sees it. */
const char *dovecot_path(const struct entry *entry, const char *path);
/* Hands it the entry's directory and the corpus. It has no FTS backend yet. */
enum ms_status dovecot_prepare(const struct entry *entry, struct ms_error *err);
enum ms_status dovecot_configure(const struct entry *entry, const char *fts_config,
                                 struct ms_error *err);
/* The arguments are parted by spaces. */
enum ms_status doveadm(const struct entry *entry, const char *arguments, struct ms_error *err);

/* As in struct way. */
enum ms_status imap_open(const struct entry *entry, void **session_r, struct ms_error *err);
enum ms_status imap_search(void *context, const struct search *search, bool fuzzy,
                           struct answer *answer, struct ms_error *err);
enum ms_status imap_command(void *session, const char *text, struct ms_error *err);
void imap_close(void *session);
