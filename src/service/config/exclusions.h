/* The folders of fts_autoindex_exclude: those that are indexed only once a search or a rescan asks
 * for it. */
#pragma once

#include "service/config/config.h"

/* For the table of keys: turns the list into config->excluded_folders. */
enum ms_status ms_exclusions_compile(struct ms_config *config, struct ms_error *err);

/* `folder` is a name as a client sends it. */
bool ms_exclusions_match(const struct ms_config *config, const char *folder);

/* The same two for any such list. *regex is replaced, and is NULL for an empty one. */
enum ms_status ms_folder_list_compile(const struct ms_config *config, char *const *entries,
                                      GRegex **regex, struct ms_error *err);
bool ms_folder_list_matches(const struct ms_config *config, const GRegex *regex,
                            const char *folder);
