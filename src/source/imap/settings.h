/* How to reach IMAP servers and log in to them. */
#pragma once

#include "base/error.h"

/* Strings are NULL if not set. */
struct ms_imap_settings {
    char *master_user;      /* logs in on behalf of every user */
    char *password_file;    /* the master user's */
    char *credentials_file; /* lines of USER:PASSWORD */
    const char *password;   /* in place of the files, for a program that has asked a person */
    char *ca_file;          /* in place of the system's certificate authorities */
    bool allow_plaintext;   /* imap:// goes without STARTTLS */
    uint32_t timeout_ms;
    uint32_t max_connections;
};

/* Checks that there is exactly one way to log in, and that paths are absolute. It reads no file. */
enum ms_status ms_imap_settings_check(const struct ms_imap_settings *settings,
                                      struct ms_error *err);

/* The password that opens the user's account. Files are read at each call, so a new password needs
 * no reload. The caller ends it with ms_password_free(). */
enum ms_status ms_imap_settings_password(const struct ms_imap_settings *settings, const char *user,
                                         char **password_r, struct ms_error *err);

/* The first line of a file, or with a user, the rest of the line that starts with "USER:". A file
 * that is open to others is refused. */
enum ms_status ms_password_read(const char *path, const char *user, char **password_r,
                                struct ms_error *err);
/* Overwrites and frees it. */
void ms_password_free(char **password);
