/* Finding what nobody announced: mail that came, and mail and folders that went. */
#pragma once

#include "service/service.h"

/* The users to sweep, a line each. */
enum ms_status ms_service_list_users(struct ms_service *service, GString *lines,
                                     struct ms_error *err);

/* Drops the user's folders that are gone, and leaves a pass as followup for each one that has
 * changed. Expunges hold. If nothing has changed, it lists no folder and writes nothing. */
enum ms_status ms_service_sweep(struct ms_service *service, const char *user, struct ms_error *err);
