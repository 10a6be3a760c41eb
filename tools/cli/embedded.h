/* The daemon's part, played in this process for the mail at one path. */
#pragma once

#include "options.h"

struct embedded;

/* On MS_OK the caller owns *embedded_r. */
enum ms_status embedded_open(const struct options *options, struct embedded **embedded_r,
                             struct ms_error *err);
void embedded_close(struct embedded **embedded);

/* The user that requests must name. */
const char *embedded_user(const struct embedded *embedded);

/* Prints what was made of the options: the mail's location, and the index's directory. */
void embedded_describe(const struct embedded *embedded);

/* An ms_transport_fn whose context is a struct embedded. As in the daemon, requests only queue
 * index passes. */
char *embedded_answer(void *context, const char *line, size_t len);

/* Does queued work until none is left or the monotonic time has passed `deadline`. A job that
 * fails holds up no other; the first failure is reported when no work is left. */
enum ms_status embedded_work(struct embedded *embedded, gint64 deadline, bool *more_r,
                             struct ms_error *err);
