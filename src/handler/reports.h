/* The verbs that report to an operator. Each appends the fields that follow "OK". */
#pragma once

#include "handler/request.h"
#include "service/service.h"

enum ms_status ms_serve_details(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err);
enum ms_status ms_serve_skipped(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err);
enum ms_status ms_serve_show(struct ms_service *service, const struct ms_request *request,
                             GString *reply, struct ms_error *err);
enum ms_status ms_serve_why(struct ms_service *service, const struct ms_request *request,
                            GString *reply, struct ms_error *err);
