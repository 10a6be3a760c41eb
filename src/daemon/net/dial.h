/* Resolving a host's name and connecting to it, with no wait in the event loop. */
#pragma once

#include <event2/dns.h>
#include <event2/event.h>

#include "base/host_port.h"

struct ms_dial;

/* Gets a connected, non-blocking socket to take over, or -1 and the cause. */
typedef void ms_dialed_fn(void *context, int fd, const char *cause);

/* Tries each of the host's addresses in turn. `done` runs later, from the event loop, and may free
 * the dial. The caller owns it. */
struct ms_dial *ms_dial_start(struct event_base *base, struct evdns_base *resolver,
                              const struct ms_host_port *address, ms_dialed_fn *done,
                              void *context);
/* `done` will not run after this. */
void ms_dial_free(struct ms_dial **dial);
