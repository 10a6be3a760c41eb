#include "handler/push_request.h"

#include <inttypes.h>

#include "handler/option.h"
#include "proto/line.h"

enum {
    /* After the verb, the user, the three of the mailbox and the UID. */
    FIELD_SIZE = 6
};

bool ms_request_announces(const char *line, size_t len, uint64_t *bytes_r)
{
    *bytes_r = 0;
    const char *end = line + len;
    if (g_str_has_prefix(line, MS_BULK_PREFIX))
        line += strlen(MS_BULK_PREFIX);
    if (!g_str_has_prefix(line, "PUSH\t"))
        return true;
    for (int field = 0; field < FIELD_SIZE; field++) {
        line = memchr(line, '\t', (size_t)(end - line));
        if (line == nullptr)
            return false;
        line++;
    }
    return len <= MS_REQUEST_LINE_MAX && ms_number_take(&line, UINT64_MAX, bytes_r) &&
           (line == end || *line == '\t' || *line == '\r');
}

enum ms_status ms_parse_push(struct ms_request *request, char **arguments, struct ms_error *err)
{
    uint64_t size;
    if (!ms_number_parse_u32(arguments[0], &request->uid) || request->uid == 0)
        return ms_fail(err, MS_INVALID, "malformed PUSH uid");
    if (!ms_number_parse(arguments[1], UINT64_MAX, &size))
        return ms_fail(err, MS_INVALID, "malformed PUSH size");
    if (size > MS_PUSH_MAX_BYTES)
        return ms_fail(err, MS_LIMIT,
                       "the message has %" PRIu64 " bytes, and the limit is %zu; "
                       "push it with size 0 and omitted=1",
                       size, MS_PUSH_MAX_BYTES);
    for (size_t i = 2; arguments[i] != nullptr; i++) {
        if (!ms_option_text(arguments[i], "flags", &request->flags) &&
            !ms_option_number(arguments[i], "received", &request->received) &&
            !ms_option_switch(arguments[i], "omitted", &request->omitted) &&
            !ms_option_switch(arguments[i], "unreadable", &request->unreadable))
            return ms_fail(err, MS_INVALID, "PUSH option number %zu is unknown or malformed",
                           i - 1);
    }
    return MS_OK;
}

/* As in yarilo, any other field means nothing. */
enum ms_status ms_parse_wait(struct ms_request *request, char **arguments, struct ms_error *)
{
    for (char **field = arguments; *field != nullptr; field++) {
        ms_option_number(*field, "wait_uid", &request->uid);
        ms_option_number(*field, "wait_ms", &request->wait_ms);
    }
    request->wait_ms = MIN(request->wait_ms, MS_WAIT_MAX_MS);
    return MS_OK;
}
