/* Our own UIDs for the files of a Maildir folder that has no dovecot-uidlist. */
#pragma once

#include "source/maildir_files.h"
#include "source/roster.h"
#include "source/uid_map.h"

struct ms_own_uids {
    struct ms_uid_map map;
    uint64_t edition; /* of the map, when the roster last got its records; 0 if it has others */
};

/* Scans the files, gives the new ones UIDs, and brings the roster up to date with the map. A file
 * that has left is forgotten, so it gets a new UID if it comes back, as one with new content does.
 * Only a sample is checked for that, unless `thorough`. */
enum ms_status ms_own_uids_assign(struct ms_own_uids *own, struct ms_maildir_files *files,
                                  struct ms_roster *roster, bool thorough, struct ms_error *err);
