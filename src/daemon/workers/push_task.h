/* The text of an MS_TASK_PUSH, at both ends of the channel.
 *
 * For each message, by ascending UID: the five u32 uid, size, received, enum ms_push_fate and the
 * size of its flags, then those with their NUL, then its bytes. The result's text is a NO line, or
 * "OK", a TAB and how many messages are done. */
#pragma once

#include "daemon/workers/channel.h"
#include "handler/request.h"
#include "service/indexing/push.h"

/* The buffer shares the message, and makes no copy. */
void ms_push_task_add(struct evbuffer *text, const struct ms_request *request, GBytes *message,
                      enum ms_push_fate fate);

/* In the worker. Returns what ms_service_push() does, and writes the reply only for MS_OK. */
enum ms_status ms_push_task_run(struct ms_service *service, const struct ms_task *task,
                                bool (*on_message)(void *context, uint32_t uid), void *context,
                                GString *reply, struct ms_error *err);
