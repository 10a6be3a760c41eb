#include "client/call.h"

#include <string.h>

#include "client/failure.h"
#include "proto/line.h"

struct ms_call ms_call_begin(struct mailseek *client, const char *verb, enum ms_call_style style,
                             const char *user)
{
    struct ms_call call = {
        .client = client,
        .user = user,
        .style = style,
        .timeout_ms = ms_client_options(client)->call_timeout_ms,
    };
    ms_buffer_append_text(&call.request, verb);
    ms_call_require(&call, user != nullptr && *user != '\0', "the user's name is missing");
    ms_call_add_text(&call, user);
    return call;
}

void ms_call_clear(struct ms_call *call)
{
    ms_buffer_clear(&call->request);
    ms_buffer_clear(&call->reply);
}

void ms_call_require(struct ms_call *call, bool condition, const char *mistake)
{
    if (!condition && call->mistake == nullptr)
        call->mistake = mistake;
}

void ms_call_add_text(struct ms_call *call, const char *text)
{
    ms_buffer_append_text(&call->request, "\t");
    ms_call_append_text(call, text);
}

void ms_call_append_text(struct ms_call *call, const char *text)
{
    if (text == nullptr)
        return;
    if (call->style == MS_CALL_PLAIN) {
        ms_call_require(call, strpbrk(text, "\t\n") == nullptr,
                        "a name holds a TAB or a line break, which this request cannot carry");
        ms_buffer_append_text(&call->request, text);
        return;
    }
    size_t len = strlen(text);
    char *room = ms_buffer_reserve(&call->request, 2 * len);
    if (room != nullptr)
        ms_buffer_commit(&call->request, ms_escape(text, len, room));
}

void ms_call_add_number(struct ms_call *call, const char *prefix, uint32_t number)
{
    char digits[MS_NUMBER_TEXT_MAX];
    ms_call_add_text(call, prefix);
    ms_buffer_append(&call->request, digits, (size_t)(ms_number_format(digits, number) - digits));
}

static void add_mailbox_fields(struct ms_call *call, struct mailseek_mailbox mailbox)
{
    ms_call_add_text(call, mailbox.name);
    ms_call_add_text(call, mailbox.guid);
    ms_call_add_number(call, "", mailbox.uidvalidity);
}

void ms_call_add_mailbox(struct ms_call *call, const struct mailseek_mailbox *mailbox)
{
    /* On the wire an empty name means all folders, which must never happen by accident. */
    bool named = mailbox != nullptr && mailbox->name != nullptr && *mailbox->name != '\0';
    ms_call_require(call, named, "the folder's name is missing");
    if (named)
        add_mailbox_fields(call, *mailbox);
}

void ms_call_add_guid(struct ms_call *call, const struct mailseek_mailbox *mailbox)
{
    ms_call_require(call, mailbox->guid != nullptr && *mailbox->guid != '\0',
                    "the folder has neither a name nor a GUID");
    add_mailbox_fields(call, *mailbox);
}

void ms_call_add_scope(struct ms_call *call, const struct mailseek_mailbox *mailbox)
{
    if (mailbox != nullptr)
        ms_call_add_mailbox(call, mailbox);
    else
        add_mailbox_fields(call, (struct mailseek_mailbox){});
}

enum mailseek_status ms_call_end_line(struct ms_call *call, struct mailseek_error *err)
{
    if (call->mistake != nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "%s", call->mistake);
    if (call->request.len > MS_REQUEST_LINE_MAX)
        return ms_client_fail(err, MAILSEEK_INVALID, "the request is longer than %zu bytes",
                              MS_REQUEST_LINE_MAX);
    ms_buffer_append_text(&call->request, "\n");
    if (call->request.failed)
        return ms_client_no_memory(err);
    return MAILSEEK_OK;
}

enum mailseek_status ms_call_run(struct ms_call *call, struct mailseek_error *err)
{
    MS_CLIENT_TRY(ms_call_end_line(call, err));
    struct ms_exchange exchange = {
        .request = call->request.text,
        .request_len = call->request.len,
        .success = "OK",
        .payload = call->payload,
        .payload_len = call->payload_len,
        .user = call->user,
    };
    enum mailseek_status status =
        ms_client_exchange(call->client, &exchange, call->timeout_ms, err);
    call->reply = exchange.reply;
    if (status == MAILSEEK_OK && call->reply.len >= strlen("OK\t"))
        call->fields = call->reply.text + strlen("OK\t");
    return status;
}

char *ms_call_find_field(struct ms_call *call, const char *key)
{
    for (char *field; (field = strsep(&call->fields, "\t")) != nullptr;) {
        if (strcmp(strsep(&field, "="), key) == 0 && field != nullptr)
            return field;
    }
    return nullptr;
}
