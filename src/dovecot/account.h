/* A namespace's place in the daemon: whose index it is in, and how its folders are known there.
 * Calls that return an int give 0, or log the cause and give -1. */
#pragma once

#include "dovecot/link.h"

#define MS_BACKEND_NAME "mailseek"

/* Our FTS backend object, of which each namespace has one. */
struct ms_account {
    struct fts_backend backend;
    struct ms_link *link;
    char *owner; /* the daemon's user; NULL until the backend is initialised */
    bool strict;
};

static inline struct ms_account *ms_account_from(struct fts_backend *backend)
{
    return container_of(backend, struct ms_account, backend);
}

/* NULL if the list has no FTS backend, or another. */
struct ms_account *ms_account_of(struct mailbox_list *list);

int ms_account_init(struct fts_backend *backend, const char **error_r);
void ms_account_deinit(struct fts_backend *backend);

/* The daemon goes by GUID and UIDVALIDITY. The name is for people. */
struct ms_folder {
    struct ms_account *account;
    struct mailbox *box;
    struct mailseek_mailbox id; /* its texts are on the data stack */
    uint32_t last_uid;          /* the one below UIDNEXT */
};

/* The mailbox is a real one, in a list that has an account. */
int ms_folder_identify(struct mailbox *box, struct ms_folder *folder_r);
/* From the data stack. */
const char *ms_folder_name(struct mailbox *box);
/* The folder's part of a result for several, or NULL. */
const struct mailseek_folder *ms_folder_find(const struct ms_folder *folder,
                                             const struct mailseek_result *result);

/* What the daemon holds of the folder, or with NULL of all the owner's. The caller frees it. */
int ms_account_list(struct ms_account *account, const struct mailseek_mailbox *id,
                    struct mailseek_result **result_r);
int ms_account_delete_folder(struct ms_account *account, const struct mailseek_mailbox *id);
/* Renames the folders below it too. */
int ms_account_rename_folder(struct ms_account *account, const char *from, const char *to);
int ms_account_optimize(struct fts_backend *backend);
