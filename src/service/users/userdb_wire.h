/* One question to yarilo's auth master, on a connection of its own. */
#pragma once

#include "service/users/userdb.h"

struct ms_userdb_deadlines {
    uint32_t connect_ms; /* to the end of the greeting */
    uint32_t answer_ms;
};

#define MS_USERDB_DEADLINES ((struct ms_userdb_deadlines){5000, 10000})

/* `tls` may be NULL. MS_NOT_FOUND for an unknown user, and MS_FAILED for all other trouble. On
 * MS_OK the caller clears *entry_r. */
enum ms_status ms_userdb_ask(const char *address, const struct ms_tls_context *tls,
                             const char *user, struct ms_userdb_deadlines deadlines,
                             struct ms_userdb_entry *entry_r, struct ms_error *err);
/* The same outcomes for the line that answers the question. Fills a zeroed entry. */
enum ms_status ms_userdb_parse_answer(const char *line, struct ms_userdb_entry *entry,
                                      struct ms_error *err);
void ms_userdb_entry_clear(struct ms_userdb_entry *entry);
