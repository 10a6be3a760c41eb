/* From a request to its reply line, for the daemon's workers and the embedded CLI alike. */
#pragma once

#include "handler/request.h"
#include "service/service.h"

/* Each appends one line, with its LF. */
void ms_reply_ok(GString *reply);
void ms_reply_no(GString *reply, const char *text);
/* The reply to a request of MS_ROUTE_SUPERVISOR, whose pass the caller queues. */
void ms_reply_at_once(const struct ms_config *config, const struct ms_request *request,
                      GString *reply);

enum ms_handled {
    MS_HANDLED_DONE,  /* the reply was appended, OK or NO */
    MS_HANDLED_AGAIN, /* one slice of the work is done: call again with the same request */
    MS_HANDLED_BUSY,  /* another process has the index: call again after a pause */
};

/* Serves a request of any other route. Afterwards the service may have followup work. */
enum ms_handled ms_handle(struct ms_service *service, const struct ms_request *request,
                          GString *reply);

/* Brings the user's kept replies, of searches that use saved:, up to date. */
enum ms_status ms_refresh_saved(struct ms_service *service, const char *user, struct ms_error *err);
