/* The replies to DECLARE and CAPABILITY. */
#pragma once

#include "handler/request.h"
#include "service/indexing/push.h"

/* Each appends the fields that follow "OK". */
enum ms_status ms_serve_declare(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err);
void ms_serve_capability(const struct ms_config *config, GString *reply);
/* Says so if the daemon has no mail at hand to read. */
void ms_reply_pushed_only(const struct ms_config *config, GString *reply);
