/* Which file of a Maildir folder each UID stands for, whether or not the file is there. */
#pragma once

#include "source/key_changes.h"
#include "source/records.h"

struct ms_roster {
    GArray *records;          /* in UID order */
    struct ms_key_table uids; /* by key, the highest that has had it; never the key 0 */
    bool shares_keys;         /* several UIDs have had one key */
    struct ms_key_changes *changes;
};

/* Borrows `changes`, to which it adds the key of each record that changes. */
void ms_roster_init(struct ms_roster *roster, struct ms_key_changes *changes);
void ms_roster_clear(struct ms_roster *roster);
void ms_roster_empty(struct ms_roster *roster);

/* Sorts the records, and adds them. Where a UID repeats, the last wins. */
void ms_roster_add(struct ms_roster *roster, GArray *records);

/* The highest UID with that key, or 0. */
uint32_t ms_roster_uid(const struct ms_roster *roster, uint64_t key);

/* The records of the changed keys, in UID order, which the caller unrefs. If `changes->all` is set
 * afterwards, they are all that there are. */
GArray *ms_roster_changed(struct ms_roster *roster);
