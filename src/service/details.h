/* DETAILS and SKIPPED: what an operator wants to know of each folder, beyond its checkpoint. They
 * read, and cost in proportion to the user's mail. */
#pragma once

#include "engine/flaws.h"
#include "service/service.h"

struct ms_folder_details {
    char *name;
    /* Folders share the catalog, and with some engines all else. So this is the index's size,
     * divided by how much text each folder has in it. */
    uint64_t index_bytes;
    uint32_t flaws[MS_FLAW_KINDS]; /* messages of each kind */
};

/* One folder, or all if `mailbox` is NULL. On MS_OK the caller owns the array of
 * struct ms_folder_details, which owns their names. */
enum ms_status ms_service_details(struct ms_service *service, const char *user,
                                  const struct ms_mailbox_ref *mailbox, GArray **folders_r,
                                  struct ms_error *err);

#define MS_FLAWED_PAGE 2000

struct ms_flawed_message {
    char *folder;
    struct ms_flaw flaw;
    char *file; /* NULL for pushed mail */
};

/* Up to MS_FLAWED_PAGE of them, from number `offset` on, by folder and UID. On MS_OK the caller
 * owns the array of struct ms_flawed_message, which owns their strings. */
enum ms_status ms_service_flawed(struct ms_service *service, const char *user,
                                 const struct ms_mailbox_ref *mailbox, uint32_t offset,
                                 GArray **messages_r, uint32_t *total_r, struct ms_error *err);
