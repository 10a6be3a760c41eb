/* The messages that are not indexed in full. */
#pragma once

#include "session.h"

/* mailseek status --skipped. */
enum ms_status flawed_print(const struct session *session, bool json, struct ms_error *err);

/* Why the folder's first message that waits for another try could not be read; NULL if that is not
 * known. The caller frees it. */
char *flawed_first_cause(const struct session *session, const char *folder);
