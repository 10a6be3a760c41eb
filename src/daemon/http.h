/* A small HTTP server on libevent's, with bounds on what a client can make it hold. */
#pragma once

#include <event2/event.h>
#include <event2/http.h>

#include "base/error.h"

struct ms_http;

typedef void ms_http_handler(struct evhttp_request *request, void *context);

/* Listens on "HOST:PORT". On MS_OK the caller owns *http_r. */
enum ms_status ms_http_open(struct event_base *base, const char *address, ms_http_handler *handler,
                            void *context, struct ms_http **http_r, struct ms_error *err);
/* The event loop must not run afterwards. */
void ms_http_close(struct ms_http **http);

/* The port, which the kernel chose if the address said 0. */
unsigned ms_http_port(const struct ms_http *http);

void ms_http_reply(struct evhttp_request *request, int code, const char *content_type,
                   const char *body);

/* Whether the request came over loopback. */
bool ms_http_is_local(struct evhttp_request *request);
