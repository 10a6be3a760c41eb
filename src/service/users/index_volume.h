/* Keeps indexes off network file systems, where LMDB's shared maps and locks are not coherent. */
#pragma once

#include "service/config/config.h"

/* The directory need not exist yet. */
enum ms_status ms_index_volume_check(const char *dir, struct ms_error *err);

/* Checks the directory that all users' indexes lie under, if the config alone tells it. */
enum ms_status ms_index_volume_check_config(const struct ms_config *config, struct ms_error *err);

/* The check of fts_storage_type. */
enum ms_status ms_index_volume_check_type(struct ms_config *config, struct ms_error *err);
