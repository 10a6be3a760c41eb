/* Any request, for the verbs that a mail server does not need and that have no call of their own.
 */
#include <stdlib.h>
#include <string.h>

#include "client/call.h"
#include "client/failure.h"
#include "proto/line.h"

/* One block holds the pointers, and after them the text. `text` is NULL if there are no fields. */
static enum mailseek_status split(const char *text, char ***fields_r, struct mailseek_error *err)
{
    size_t size = text != nullptr ? strlen(text) + 1 : 0;
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\t' || text[i] == '\0';
    char **fields = calloc(1, (count + 1) * sizeof *fields + size);
    if (fields == nullptr)
        return ms_client_no_memory(err);
    char *rest = text != nullptr ? memcpy(fields + count + 1, text, size) : nullptr;
    for (size_t i = 0, len; i < count; i++) {
        fields[i] = strsep(&rest, "\t");
        if (!ms_unescape(fields[i], &len) || strchr(fields[i], '=') == nullptr) {
            free(fields);
            return ms_client_fail(err, MAILSEEK_BAD_REPLY, "a field of the reply is malformed");
        }
    }
    *fields_r = fields;
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_request(struct mailseek *client, const char *const *request,
                                      char ***fields_r, struct mailseek_error *err)
{
    *fields_r = nullptr;
    if (request == nullptr || request[0] == nullptr || strpbrk(request[0], "\t\n") != nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "the request does not start with a verb");
    MS_AUTO_CALL struct ms_call call = {.client = client,
                                        .style = MS_CALL_ESCAPED,
                                        .timeout_ms = ms_client_options(client)->long_timeout_ms};
    call.user = request[1] != nullptr && strcmp(request[0], "BULK") == 0 ? request[2] : request[1];
    ms_buffer_append_text(&call.request, *request);
    while (*++request != nullptr)
        ms_call_add_text(&call, *request);
    MS_CLIENT_TRY(ms_call_run(&call, err));
    return split(call.fields, fields_r, err);
}
