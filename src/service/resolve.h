/* From the folder that a request names to the source's folder and the catalog's record of it.
 * MS_NOT_FOUND stands for a folder that does not exist, and for one that the request contradicts.
 */
#pragma once

#include "service/access.h"

/* Fails if the user should have a mail store and has none, so that nothing is written for a
 * misspelt name. */
enum ms_status ms_resolve_user(struct ms_user *user, struct ms_error *err);

/* The folder is borrowed until the next call on the user's source. */
enum ms_status ms_resolve_folder(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                 struct ms_folder **folder_r, struct ms_error *err);

/* The same for a record that one of the calls below returned. */
enum ms_status ms_resolve_folder_of(struct ms_user *user, const struct ms_mailbox *mailbox,
                                    struct ms_folder **folder_r, struct ms_error *err);

/* The record under the folder's present name, or a new one, with no number, if `txn` is NULL or
 * holds none. The caller owns it. Ends the loan of any folder. */
enum ms_status ms_resolve_mailbox(struct ms_user *user, struct ms_txn *txn,
                                  const struct ms_mailbox_ref *ref, struct ms_mailbox **mailbox_r,
                                  struct ms_error *err);

/* The same for every folder of the user. The array owns the records. */
enum ms_status ms_resolve_all(struct ms_user *user, struct ms_txn *txn, GPtrArray **mailboxes_r,
                              struct ms_error *err);

/* One folder, or all if `ref` is NULL, as a reader may rely on them. */
enum ms_status ms_resolve_for_reading(struct ms_user *user, const struct ms_snapshot *snapshot,
                                      const struct ms_mailbox_ref *ref, GPtrArray **mailboxes_r,
                                      struct ms_error *err);

/* Deletes the records of folders that the source no longer holds, or with no source, the
 * nameless ones. */
enum ms_status ms_resolve_drop_gone(struct ms_user *user, struct ms_txn *txn, struct ms_error *err);
/* The same in a transaction of its own. */
enum ms_status ms_resolve_commit_drop_gone(struct ms_user *user, struct ms_error *err);
