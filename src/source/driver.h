/* What a kind of mail store implements. source.c does the rest: names, caching and reuse. */
#pragma once

#include "source/folder_table.h"
#include "source/location.h"
#include "source/source.h"

/* What the folders of one source share. */
struct ms_store {
    struct ms_location location;
    char *state_dir;
    struct ms_root root;    /* at location.path */
    struct ms_root control; /* at location.control, if that is set */
    struct ms_root inbox;   /* at location.inbox_root, if that is set */
    GString *message;       /* the last message read */

    struct ms_watcher *watcher;      /* or NULL */
    struct ms_imap_account *account; /* at location.imap, once there is a pool */
};

/* The first member of each driver's own folder struct. */
struct ms_folder {
    const struct ms_driver *driver;
    struct ms_store *store;
    char *name;
    char *place;
    struct ms_mailbox_id id;
    struct ms_stamp stamp; /* of the store's files, at the last refresh */
    struct ms_listing listing;
    struct ms_mailbox_id listed_id; /* zeroed while there is no listing */
    struct ms_stamp listed_stamp;
    bool is_doubted; /* until the next listing, which checks all that it can */
    bool cut_off;    /* see ms_folder_is_cut_off() */
    GList recency;   /* its link in the source's cache */
    size_t weight;   /* the messages that the cache counts for it */
};

struct ms_driver {
    const char *name;
    size_t folder_size;

    /* Refuses the options that make no sense for the driver. May be NULL. */
    enum ms_status (*check)(const struct ms_location *location, struct ms_error *err);
    /* The options for a path ("" for none), or NULL if it is no such store. May be NULL. */
    const char *(*detect)(const struct ms_root *root);
    /* Makes sure that the store is there. It precedes discover and refresh. */
    enum ms_status (*reach)(struct ms_store *store, struct ms_error *err);
    /* Finds at least one folder, or fails. The caller frees *table_r in either case. */
    enum ms_status (*discover)(struct ms_store *store, struct ms_folder_table **table_r,
                               struct ms_error *err);

    /* Sets up and frees what the driver adds to a zeroed folder. */
    void (*init)(struct ms_folder *folder);
    void (*clear)(struct ms_folder *folder);
    /* Closes descriptors: another folder is about to be used. */
    void (*rest)(struct ms_folder *folder);

    /* Sets the stamp and the id. MS_NOT_FOUND: the folder is gone. */
    enum ms_status (*refresh)(struct ms_folder *folder, struct ms_error *err);
    /* Fills a listing that is empty but for the flags of the last one, and may set a new id. */
    enum ms_status (*list)(struct ms_folder *folder, struct ms_listing *listing,
                           struct ms_error *err);
    /* Reads a listed message into store->message. It leaves the id and the listing alone. */
    enum ms_status (*read)(struct ms_folder *folder, uint32_t uid,
                           struct ms_stored_message *message_r, struct ms_error *err);
    /* May be NULL, as for one file, which the kernel reads ahead by itself. */
    uint64_t (*prefetch)(struct ms_folder *folder, uint32_t uid, uint64_t room);
    /* May be NULL. */
    void (*expect)(struct ms_folder *folder, const struct ms_uids *uids);
    char *(*describe)(struct ms_folder *folder, uint32_t uid);
};

extern const struct ms_driver ms_imap_driver;
extern const struct ms_driver ms_maildir_driver;
extern const struct ms_driver ms_mbox_driver;
extern const struct ms_driver ms_yarilo_driver;
