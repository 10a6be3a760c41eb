/* DECLARE. */
#pragma once

#include "handler/request.h"
#include "service/service.h"

/* Appends the fields that follow "OK". */
enum ms_status ms_serve_declare(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err);
