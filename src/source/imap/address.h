/* An account on an IMAP server: "imaps://USER@HOST[:PORT]", or "imap://..." for STARTTLS.
 *
 * USER is taken as it is written, up to the last "@". Decoding percent signs here would make
 * "a%40b" a second name for the user "a@b". */
#pragma once

#include "base/error.h"

struct ms_imap_address {
    char *user;
    char *host;   /* in lower case */
    char *server; /* the URL without the user */
};

/* Whether the text starts with one of the two schemes. */
bool ms_imap_is_address(const char *text);

/* Fills a zeroed address, which the caller clears. No error repeats the text, as that may hold a
 * password. */
enum ms_status ms_imap_address_parse(const char *text, struct ms_imap_address *address,
                                     struct ms_error *err);
void ms_imap_address_clear(struct ms_imap_address *address);
