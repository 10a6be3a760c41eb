/* The folders of fts_autoindex_exclude: those that are indexed only once a search or a rescan asks
 * for it. */
#pragma once

#include "service/config.h"

/* For the table of keys: turns the list into config->excluded_folders. */
enum ms_status ms_exclusions_compile(struct ms_config *config, struct ms_error *err);

/* `folder` is a name as a client sends it. */
bool ms_exclusions_match(const struct ms_config *config, const char *folder);
