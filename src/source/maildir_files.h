/* The message files in cur and new of one Maildir folder, whoever gives them their UIDs. A file is
 * known by its key, which survives a change of flags and the move from new to cur. */
#pragma once

#include "source/maildir_subdir.h"
#include "source/records.h"
#include "source/source.h"

struct ms_maildir_files;

/* Borrows the root, and the watcher, which may be NULL. Touches no file. */
struct ms_maildir_files *ms_maildir_files_new(const struct ms_root *root, const char *folder_path,
                                              struct ms_watcher *watcher);
void ms_maildir_files_free(struct ms_maildir_files **files);
/* Closes descriptors until they are next needed. */
void ms_maildir_files_rest(struct ms_maildir_files *files);

/* Adds cur and new to the stamp. MS_NOT_FOUND: neither is there. */
enum ms_status ms_maildir_files_stamp(const struct ms_maildir_files *files, struct ms_stamp *stamp,
                                      struct ms_error *err);

/* Catches up with whichever of cur and new has changed. */
enum ms_status ms_maildir_files_scan(struct ms_maildir_files *files, struct ms_error *err);
/* Has the next scan read both, and take nothing for known. */
void ms_maildir_files_doubt(struct ms_maildir_files *files);

/* The file's name at the last scan, or NULL if that saw none. Borrowed until the next scan. */
const char *ms_maildir_files_name(const struct ms_maildir_files *files, uint64_t key);

/* How many keys the last scan saw. */
uint32_t ms_maildir_files_count(const struct ms_maildir_files *files);

/* The keys whose file may have come, left or been renamed, by all scans since the caller last
 * cleared this. At first that is all of them. */
struct ms_key_changes *ms_maildir_files_changes(struct ms_maildir_files *files);

typedef void ms_maildir_visitor(void *context, uint64_t key, const char *name);
/* Visits those of them that have a file, in no order. */
void ms_maildir_files_each_changed(const struct ms_maildir_files *files, ms_maildir_visitor *visit,
                                   void *context);

/* Sets the record's size and time to those of its file now. Leaves them if it cannot tell. */
void ms_maildir_files_measure(struct ms_maildir_files *files, struct ms_record *record);

/* As ms_folder_read(), into `buffer`. It scans again if the file has been renamed. */
enum ms_status ms_maildir_files_read(struct ms_maildir_files *files, uint64_t key, GString *buffer,
                                     struct ms_stored_message *message_r, struct ms_error *err);

/* As ms_folder_prefetch(). */
uint64_t ms_maildir_files_prefetch(struct ms_maildir_files *files, uint64_t key, uint64_t room);

/* The file's full path at the last scan, or else the folder's. The caller frees it. */
char *ms_maildir_files_path(const struct ms_maildir_files *files, uint64_t key);
