/* A process's connection to a daemon, shared by all its users and namespaces.
 *
 * After a call has waited in vain, the link rests: calls fail at once for a while, so that a hung
 * daemon costs a session one timeout, and not one for each step of each command. */
#pragma once

#include "dovecot/options.h"

struct ms_link;

/* Connects to nothing yet. The link lasts until ms_links_close(). */
int ms_link_get(const struct ms_options *options, struct ms_link **link_r, const char **error_r);
void ms_links_close(void);

/* The client for the next call, or NULL while the link rests. */
struct mailseek *ms_link_client(struct ms_link *link);
/* Logs that the call could not `action`, and returns -1. */
int ms_link_fail(struct ms_link *link, const char *action, const struct mailseek_error *err);
