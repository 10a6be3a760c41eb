/* Users and groups as an operator writes them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Whether the text is a number that can be a user's or a group's. */
bool ms_id_parse(const char *text, id_t *id_r);

/* By name or by number. */
enum ms_status ms_group_find(const char *text, gid_t *gid_r, struct ms_error *err);
