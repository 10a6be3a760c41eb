/* SAVE, UNSAVE and SAVED, and the kept replies to searches that use saved:. */
#pragma once

#include "handler/request.h"
#include "service/service.h"

/* Appends the fields that follow "OK". */
enum ms_status ms_serve_saved_verb(struct ms_service *service, const struct ms_request *request,
                                   GString *reply, struct ms_error *err);

/* A SEARCH's fields after the user, each after a TAB as on the wire. The caller frees it. */
char *ms_search_question(const struct ms_request *request);

/* Brings the user's kept replies up to date. */
enum ms_status ms_refresh_saved(struct ms_service *service, const char *user, struct ms_error *err);
