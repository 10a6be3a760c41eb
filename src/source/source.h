/* Where a user's mail lives. A source only reads the mail store. A store that is missing or cannot
 * be read is MS_FAILED, never an empty folder; MS_NOT_FOUND is for a folder or a message that a
 * readable store does not hold. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"
#include "base/uids.h"
#include "source/imap/pool.h"
#include "source/watcher.h"

/* The largest message that is read, after decompression. */
constexpr size_t MS_MESSAGE_MAX_BYTES = 256 << 20;

struct ms_source;
/* Owned by its source, which keeps a bounded number with their listings. The pointer stays valid
 * until the next ms_source_find_folder() on that source. */
struct ms_folder;

/* The name of each driver in turn, then NULL. */
const char *ms_source_driver_name(size_t index);

/* Checks the driver and options of a location, "driver:path[:OPTION...]", without touching disk.
 * A colon inside a path is written "::". */
enum ms_status ms_source_check_location(const char *location, struct ms_error *err);

/* What stands between the levels of folder names in a valid location. */
char ms_source_separator(const char *location);
/* What all spellings of a folder's name, in valid UTF-8, share. The caller frees it. */
char *ms_folder_loose_name(const char *name, char separator);

/* The location of a path that a person gave: a Maildir tree in either layout, an mbox file, or a
 * directory of mbox files. The caller frees *location_r. */
enum ms_status ms_source_detect(const char *path, char **location_r, struct ms_error *err);

/* Stores without UIDs get ours, which are kept under `state_dir`; it is created when first needed.
 * Several processes may use it at once. On MS_OK the caller owns *source_r. */
enum ms_status ms_source_open(const char *location, const char *state_dir,
                              struct ms_source **source_r, struct ms_error *err);
void ms_source_close(struct ms_source **source);
/* Lends a new source the connections that it needs if its mail is on an IMAP server. */
void ms_source_use_pool(struct ms_source *source, struct ms_imap_pool *pool);
/* Lends a new source a watcher, or NULL. With one, a large Maildir is not read again when it
 * changes. */
void ms_source_use_watcher(struct ms_source *source, struct ms_watcher *watcher);

/* Folder names in UTF-8, INBOX first and the rest sorted. The caller owns the array, which owns
 * its strings. */
enum ms_status ms_source_list_folders(struct ms_source *source, GPtrArray **names_r,
                                      struct ms_error *err);

/* Finds a folder by a name that may come from a stranger, and brings its identity and stamp up to
 * date. Every search calls this, so it costs a few stat calls or one IMAP command, and never
 * grows with the folder, unless the folder has to be given its first UIDs. */
enum ms_status ms_source_find_folder(struct ms_source *source, const char *name,
                                     struct ms_folder **folder_r, struct ms_error *err);

/* The name as ms_source_list_folders() spells it. */
const char *ms_folder_name(const struct ms_folder *folder);
const struct ms_mailbox_id *ms_folder_id(const struct ms_folder *folder);

/* Equal stamps, also from different processes, mean equal listings. 0 means that the folder
 * changed too recently to tell. */
uint64_t ms_folder_stamp(const struct ms_folder *folder);

struct ms_listing {
    struct ms_uids uids; /* the messages that are there now */
    uint32_t last_uid;   /* the highest UID given out so far; its message may be gone */
    GHashTable *flags;   /* as in base/flags.h, and never changed; NULL if the store has none */
    uint32_t unnumbered; /* further messages, which the mail server has yet to give a UID */
};

/* The folder's messages, no older than its stamp. A message whose file is being renamed is never
 * left out. The listing is reused while the stamp holds, and is borrowed until the next call on
 * the folder. Listing may show a new identity, so read ms_folder_id() afterwards. */
enum ms_status ms_folder_list(struct ms_folder *folder, const struct ms_listing **listing_r,
                              struct ms_error *err);

/* Has the next listing also look for changes that the stamp does not show, at any cost. */
void ms_folder_doubt(struct ms_folder *folder);

struct ms_stored_message {
    const char *data; /* decompressed, and without mbox framing */
    size_t len;
    int64_t received; /* seconds since 1970 */
};

/* Reads one message, listing the folder first if need be. The data is borrowed until the next read
 * from the same source. MS_NOT_FOUND: it is gone. MS_LIMIT: it is too large. MS_INVALID: its bytes
 * cannot be unpacked. MS_FAILED: it may be readable later. The error names the file. */
enum ms_status ms_folder_read(struct ms_folder *folder, uint32_t uid,
                              struct ms_stored_message *message_r, struct ms_error *err);

/* After a read has failed: whether the next would fail too, as the whole folder is out of reach. */
bool ms_folder_is_cut_off(const struct ms_folder *folder);

/* Says which messages will be read next, in ascending order, so that a server can be asked for
 * many at once. */
void ms_folder_expect(struct ms_folder *folder, const struct ms_uids *uids);

/* Has the kernel start reading a listed message if it takes at most `room` bytes. Returns its size
 * as stored, or 0 if the store has no way to do this or the message cannot be opened. */
uint64_t ms_folder_prefetch(struct ms_folder *folder, uint32_t uid, uint64_t room);

/* Where the message is stored, for logs. The caller frees it. */
char *ms_folder_describe(struct ms_folder *folder, uint32_t uid);
