/* Logging in, as the user or as a master user on the user's behalf. */
#pragma once

#include "source/imap/session.h"

/* No error holds the password, or any words of the server's that might repeat it. */
enum ms_status ms_imap_log_in(struct ms_imap_session *session,
                              const struct ms_imap_settings *settings, const char *user,
                              const char *password, struct ms_error *err);
