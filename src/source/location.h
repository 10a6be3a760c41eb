/* A mail location in Dovecot's notation: "driver:path[:OPTION...]". "::" stands for a colon.
 * An IMAP account is a URL instead. */
#pragma once

#include "source/imap/address.h"

enum ms_layout {
    MS_LAYOUT_DEFAULT,
    MS_LAYOUT_MAILDIR_PLUS, /* ".A.B" beside the root's own cur and new */
    MS_LAYOUT_FS,           /* "A/B" */
};

struct ms_location {
    char *driver;
    char *path;
    char *control; /* where the UIDs are kept, or NULL for beside the mail */
    char *inbox;   /* relative to the path, or NULL for the layout's own place */
    enum ms_layout layout;
    bool utf8; /* names on disk are not modified UTF-7 */

    /* Only for the yarilo driver: */
    char *inbox_root; /* INBOX's own Maildir, anywhere; or NULL */
    char *prefix;     /* of the personal namespace, or NULL */
    char separator;
    char escape; /* or 0 */
    bool exact_unicode;

    struct ms_imap_address imap; /* only for that driver, which has no path */
};

/* Fills a zeroed location. The caller clears it, also after a failure. */
enum ms_status ms_location_parse(const char *text, struct ms_location *location,
                                 struct ms_error *err);
void ms_location_clear(struct ms_location *location);

/* `options` is "" or starts with a colon. The caller frees the text. */
char *ms_location_format(const char *driver, const char *path, const char *options);
/* Appends ":KEY=value" to such options, unless the value is NULL. */
void ms_location_add_option(GString *options, const char *key, const char *value);

/* For a separator or an escape character. */
enum ms_status ms_location_parse_character(const char *text, char *character_r,
                                           struct ms_error *err);
