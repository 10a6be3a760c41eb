/* Whether bulk work must wait for free disk. */
#pragma once

#include "service/service.h"

/* How many of the folder's messages wait to be indexed, if the file system of the user's index has
 * less free than fts_min_free_disk. Otherwise 0, as it is after any fault: a pass reports those. */
uint32_t ms_service_held_by_disk(struct ms_service *service, const char *user,
                                 const struct ms_mailbox_ref *mailbox);
