/* A mail store in the test's scratch directory, and short ways to ask a source about it. */
#pragma once

#include "source/source.h"
#include "support/test.h"

#define AUTO_SOURCE MS_AUTO(ms_source_close) struct ms_source

/* The store is "mail" in the scratch directory, and our state is "state". */
struct ms_source *store_open(const char *driver, const char *options);

/* Paths are relative to the store, and "" is the store itself. */
const char *store_path(const char *path);
void store_write(const char *path, const char *text);
void store_append(const char *path, const void *data, size_t len);
void store_append_gzip(const char *path, const char *text);
void store_rename(const char *from, const char *to);
void store_link(const char *path, const char *target);

struct ms_folder *store_find(struct ms_source *source, const char *name);
/* Waits until the folder's last change is no longer recent. */
uint64_t store_settled_stamp(struct ms_source *source, const char *name);

/* Names are joined by "|". */
void assert_folders(struct ms_source *source, const char *expected);
/* Finds and lists the folder. */
void assert_uids(struct ms_source *source, const char *name, const char *expected);
void assert_message(struct ms_folder *folder, uint32_t uid, const char *expected);
void assert_unreadable(struct ms_folder *folder, uint32_t uid, enum ms_status status,
                       const char *part);
void assert_no_folder(struct ms_source *source, const char *name);
void assert_child_succeeds(pid_t child);
