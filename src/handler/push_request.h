/* The fields of PUSH, and the options with which STATUS waits. */
#pragma once

#include "handler/request.h"

/* For the table of verbs. */
enum ms_status ms_parse_push(struct ms_request *request, char **arguments, struct ms_error *err);
enum ms_status ms_parse_wait(struct ms_request *request, char **arguments, struct ms_error *err);

/* How many raw bytes follow the line, even if the request is one to refuse. False for a PUSH that
 * does not say: nothing after it can be told from mail. A NUL follows the line. */
bool ms_request_announces(const char *line, size_t len, uint64_t *bytes_r);
