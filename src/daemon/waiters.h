/* Calls that wait: STATUS for a UID, and WATCH for news. They hold no worker: a reply that falls
 * short is dropped, and the call is asked again after the next commit for its user, or when its
 * time is up. */
#pragma once

#include "daemon/net/connection.h"

struct ms_waiters;

struct ms_waiters *ms_waiters_new(struct event_base *base);
void ms_waiters_free(struct ms_waiters **waiters);

/* Hands the call to `ask` now, and again as often as needed. */
void ms_waiters_add(struct ms_waiters *waiters, struct ms_call *call, ms_call_fn *ask,
                    void *context);
/* Something of the user's may have been committed. */
void ms_waiters_wake(struct ms_waiters *waiters, const char *user);
