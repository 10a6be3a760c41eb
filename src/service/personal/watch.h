/* Subscriptions. A cursor names the matches that a subscriber has been told, and it is told the
 * difference between those and the present ones. Nothing is queued for it, so it may be as slow as
 * it likes. */
#pragma once

#include "service/search/search.h"

#define MS_CURSOR_LEN 32

struct ms_watch_folder {
    char *name;
    struct ms_mailbox_id id;
    struct ms_uids removed;
    struct ms_uids added;
    struct ms_uids maybe; /* all that the search could not settle; they keep their standing */
};

struct ms_watch {
    /* Borrowed, and given by the caller: */
    const struct ms_mailbox_ref *mailbox; /* NULL for all folders */
    const char *query;
    bool strict;
    const char *since; /* a cursor, or "" to start */

    char cursor[MS_CURSOR_LEN + 1];
    bool is_reset;   /* the past is not known, so it counts as having had no matches */
    GArray *changes; /* of struct ms_watch_folder: first those that have no matches left */
};

/* Never waits. The caller clears the watch, also after a failure. */
enum ms_status ms_service_watch(struct ms_service *service, const char *user,
                                struct ms_watch *watch, struct ms_error *err);
void ms_watch_clear(struct ms_watch *watch);
