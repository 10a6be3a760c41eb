/* The daemon's queue, as a part of mailseek status. */
#pragma once

#include <jansson.h>

#include "session.h"

/* Both cover the totals, and the jobs of the session's user; with no user, those of all. */
enum ms_status queue_print(const struct session *session, struct ms_error *err);
/* Adds the member "queue" to the object. */
enum ms_status queue_add_json(const struct session *session, json_t *object, struct ms_error *err);
