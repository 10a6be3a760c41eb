/* WATCH. A worker always answers at once; it is the supervisor that waits for news. */
#pragma once

#include "handler/request.h"
#include "service/service.h"

/* How the reply starts if there is none. */
#define MS_WATCH_NO_NEWS "OK\tchanged=0"

/* Appends the fields that follow "OK". */
enum ms_status ms_serve_watch(struct ms_service *service, const struct ms_request *request,
                              GString *reply, struct ms_error *err);
