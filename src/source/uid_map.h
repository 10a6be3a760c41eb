/* Our own UIDs for a folder whose store keeps none. Any number of processes may share a map. A UID
 * is durable before anyone sees it and is never given out twice. A map that is lost or damaged
 * starts again with a new GUID and UIDVALIDITY. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"
#include "source/records.h"

/* The state of an mbox file when it was last scanned. A Maildir uses only `repairs`. */
struct ms_scan_mark {
    uint64_t stamp;   /* the hash of its stamp */
    uint64_t settled; /* 1 if that stamp was not recent */
    uint64_t inode;
    uint64_t size;
    uint64_t repairs; /* how often the records were found out of date */
};

struct ms_uid_map_header {
    struct ms_mailbox_id id;
    uint32_t last_uid;
    struct ms_scan_mark mark;
    uint64_t body_len;
    uint64_t body_hash;
};

struct ms_uid_map {
    char *path;
    struct ms_uid_map_header header;
    GArray *records;  /* in UID order, as of the last lock */
    uint64_t edition; /* never 0; it stays for as long as `records` is only appended to */
    int lock_fd;
};

/* `place` tells the folder from the others under `state_dir`. Touches no file. */
void ms_uid_map_init(struct ms_uid_map *map, const char *state_dir, const char *place);
void ms_uid_map_clear(struct ms_uid_map *map);

/* Reads the header alone, in constant time. It creates the map if there is none. */
enum ms_status ms_uid_map_peek(struct ms_uid_map *map, struct ms_uid_map_header *header_r,
                               struct ms_error *err);

/* Waits for other processes, then loads what they added. Look at the mail store only after this,
 * or an older view of it may undo a newer one. Unlock also after a failure. */
enum ms_status ms_uid_map_lock(struct ms_uid_map *map, struct ms_error *err);
void ms_uid_map_unlock(struct ms_uid_map *map);

/* Both need the lock, give the next UIDs to the records whose UID is 0, in order, and store the
 * mark. The first takes only such records. The second drops all records that are not given. */
enum ms_status ms_uid_map_append(struct ms_uid_map *map, GArray *records, struct ms_scan_mark mark,
                                 struct ms_error *err);
enum ms_status ms_uid_map_replace(struct ms_uid_map *map, GArray *records, struct ms_scan_mark mark,
                                  struct ms_error *err);
