/* The message files in cur and new of one Maildir folder, whoever gives them their UIDs. A file is
 * known by its key, which survives a change of flags and the move from new to cur. */
#pragma once

#include "source/records.h"
#include "source/source.h"
#include "source/stamp.h"

struct ms_maildir_files;

/* The key of a file name: a hash of the part before its flags. */
uint64_t ms_maildir_key(const char *name, size_t len);

/* Borrows the root. Touches no file. */
struct ms_maildir_files *ms_maildir_files_new(const struct ms_root *root, const char *folder_path);
void ms_maildir_files_free(struct ms_maildir_files **files);
/* Closes descriptors until they are next needed. */
void ms_maildir_files_rest(struct ms_maildir_files *files);

/* Adds cur and new to the stamp. MS_NOT_FOUND: neither is there. */
enum ms_status ms_maildir_files_stamp(const struct ms_maildir_files *files, struct ms_stamp *stamp,
                                      struct ms_error *err);

/* Reads whichever of cur and new has changed. */
enum ms_status ms_maildir_files_scan(struct ms_maildir_files *files, struct ms_error *err);

/* Whether the last scan saw the file. */
bool ms_maildir_files_has(const struct ms_maildir_files *files, uint64_t key);

/* How many keys it saw. */
uint32_t ms_maildir_files_count(const struct ms_maildir_files *files);

/* The letters of the file's flags at the last scan, or "". Borrowed until the next scan. */
const char *ms_maildir_files_letters(const struct ms_maildir_files *files, uint64_t key);

/* Of `records`, in UID order, returns those whose file the last scan saw. Where a key or a UID
 * repeats, the last wins. Unless `unknown` is NULL, the files that have no record are appended to
 * it with UID 0, in order of delivery. The caller unrefs the result. */
GArray *ms_maildir_files_match(struct ms_maildir_files *files, const GArray *records,
                               GArray *unknown);

/* Sets the record's size and time to those of its file now. Leaves them if it cannot tell. */
void ms_maildir_files_measure(struct ms_maildir_files *files, struct ms_record *record);

/* As ms_folder_read(), into `buffer`. It scans again if the file has been renamed. */
enum ms_status ms_maildir_files_read(struct ms_maildir_files *files, uint64_t key, GString *buffer,
                                     struct ms_stored_message *message_r, struct ms_error *err);

/* As ms_folder_prefetch(). */
uint64_t ms_maildir_files_prefetch(struct ms_maildir_files *files, uint64_t key, uint64_t room);

/* The file's full path at the last scan, or else the folder's. The caller frees it. */
char *ms_maildir_files_path(const struct ms_maildir_files *files, uint64_t key);
