/* The two tiers. In the folders of fts_catalog_only, mail is first indexed by its headers alone,
 * and is then in its mailbox's `shallow` set: a maybe for whatever else a search asks. Its content
 * follows once a search has needed that of the folder, or once it has one of fts_content_labels. */
#pragma once

#include "service/search/searching.h"

/* Whether the folder's new mail gets the catalog tier only. */
bool ms_tiers_defers_content(const struct ms_user *user, const struct ms_mailbox *mailbox);

/* Adds the shallow UIDs whose content is to be indexed now. No transaction may be open. Ends the
 * loan of any folder. */
enum ms_status ms_tiers_due(struct ms_user *user, const struct ms_mailbox *mailbox,
                            struct ms_uids *due, struct ms_error *err);

/* Asks for the content of each folder where the lack of it has left the search a maybe. */
void ms_tiers_note_search(const struct ms_searching *run);
/* Labels have changed: leaves passes as followup where that may have made content due. */
enum ms_status ms_tiers_note_labels(struct ms_user *user, struct ms_txn *txn, struct ms_error *err);

/* One copy supplies the content of all. `successors` leads from the numbers of messages that had
 * only their headers to those that they now have in full, and their places follow. `in_hand` is a
 * record that the caller stores. */
enum ms_status ms_tiers_supply(struct ms_user *user, struct ms_txn *txn, GHashTable *successors,
                               struct ms_mailbox *in_hand, struct ms_error *err);
