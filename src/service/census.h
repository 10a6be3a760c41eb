/* What a folder holds now, and what that means for the catalog's record of it. */
#pragma once

#include "service/user.h"

/* A zeroed census says nothing and changes nothing. */
struct ms_census {
    bool taken;
    struct ms_uids uids;
    uint32_t last_uid;
    uint32_t unnumbered;
    uint64_t stamp;
    GHashTable *flags; /* as in struct ms_listing */
};

void ms_census_clear(struct ms_census *census);
#define MS_AUTO_CENSUS MS_AUTO(ms_census_clear)

/* Lists the folder, unless its stamp shows that the record is up to date or there is no source. */
enum ms_status ms_census_take(struct ms_user *user, const struct ms_mailbox *mailbox,
                              struct ms_census *census, struct ms_error *err);

/* Makes new mail pending. Indexed mail that is gone leaves the record and is added to `vanished`.
 */
void ms_census_apply(const struct ms_census *census, struct ms_mailbox *mailbox,
                     struct ms_uids *vanished);

/* The same for a writer, which also removes the places of what is gone and stores the flags. */
enum ms_status ms_census_store(struct ms_user *user, struct ms_txn *txn,
                               const struct ms_census *census, struct ms_mailbox *mailbox,
                               struct ms_error *err);
