/* The verbs for pushed mail, and those for whole folders and users, each as one call. */
#include "client/push.h"

#include <stdlib.h>
#include <string.h>

#include "client/failure.h"
#include "client/verbs.h"
#include "proto/line.h"
#include "proto/uid_ranges.h"

/* The header states the protocol's limit. NOLINTNEXTLINE(misc-redundant-expression) */
static_assert(MAILSEEK_MESSAGE_MAX == MS_PUSH_MAX_BYTES, "the limits differ");

enum {
    /* Half a request line at most. */
    REQUEST_MAX_RANGES = MS_REQUEST_LINE_MAX / 2 / MS_UID_RANGE_TEXT_MAX
};

struct ms_call ms_push_call_begin(struct mailseek *client, const char *user,
                                  const struct mailseek_mailbox *mailbox, uint32_t uid,
                                  int64_t received, uint64_t len)
{
    struct ms_call call = ms_call_begin(client, "PUSH", MS_CALL_ESCAPED, user);
    ms_call_require(&call, uid != 0, "no message has UID 0");
    ms_call_add_mailbox(&call, mailbox);
    ms_call_add_number(&call, "", uid);
    ms_call_add_number(&call, "", len <= MS_PUSH_MAX_BYTES ? (uint32_t)len : 0);
    if (len > MS_PUSH_MAX_BYTES)
        ms_call_add_text(&call, "omitted=1");
    if (received > 0 && received <= UINT32_MAX)
        ms_call_add_number(&call, "received=", (uint32_t)received);
    return call;
}

enum mailseek_status mailseek_push(struct mailseek *client, const char *user,
                                   const struct mailseek_mailbox *mailbox, uint32_t uid,
                                   int64_t received, const void *data, size_t len,
                                   struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call =
        ms_push_call_begin(client, user, mailbox, uid, received, len);
    ms_call_require(&call, data != nullptr || len == 0, "the message is missing");
    call.payload = data;
    call.payload_len = len <= MS_PUSH_MAX_BYTES ? len : 0;
    return ms_call_run(&call, err);
}

static bool lies_in(const struct mailseek_uids *uids, struct mailseek_range range)
{
    if (range.first == 0 || range.last < range.first - 1)
        return false;
    uint32_t previous = range.first - 1;
    for (size_t i = 0; i < uids->count; previous = uids->ranges[i++].last) {
        if (uids->ranges[i].first <= previous || uids->ranges[i].last < uids->ranges[i].first)
            return false;
    }
    return previous <= range.last;
}

static void add_set(struct ms_call *call, const struct mailseek_uids *present)
{
    ms_call_add_text(call, "");
    for (size_t i = 0; i < present->count; i++) {
        struct ms_uid_range next = {present->ranges[i].first, present->ranges[i].last};
        char text[MS_UID_RANGE_TEXT_MAX];
        ms_buffer_append_text(&call->request, i > 0 ? "," : "");
        ms_buffer_append(&call->request, text, ms_uid_ranges_format(&next, 1, text));
    }
}

static void add_declaration(struct ms_call *call, struct mailseek_range range,
                            const struct mailseek_uids *present)
{
    ms_call_add_number(call, "", range.first);
    ms_call_add_number(call, "", range.last);
    add_set(call, present);
}

/* Takes as much off the front of the range and the set as one request holds. */
static void add_next_declaration(struct ms_call *call, struct mailseek_range *range,
                                 struct mailseek_uids *present)
{
    if (present->count <= REQUEST_MAX_RANGES) {
        add_declaration(call, *range, present);
        present->count = 0;
        return;
    }
    struct mailseek_uids part = {present->ranges, REQUEST_MAX_RANGES};
    uint32_t last = part.ranges[part.count - 1].last;
    add_declaration(call, (struct mailseek_range){range->first, last}, &part);
    range->first = last + 1;
    *present = (struct mailseek_uids){part.ranges + part.count, present->count - part.count};
}

enum mailseek_status mailseek_declare(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox,
                                      struct mailseek_range range,
                                      const struct mailseek_uids *present,
                                      enum mailseek_declaration declaration,
                                      struct mailseek_result **result_r, struct mailseek_error *err)
{
    if (result_r != nullptr)
        *result_r = nullptr;
    if (present == nullptr || !lies_in(present, range))
        return ms_client_fail(err, MAILSEEK_INVALID, "the UIDs must ascend, inside the range");
    for (struct mailseek_uids rest = *present;;) {
        MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "DECLARE", MS_CALL_ESCAPED, user);
        ms_call_add_mailbox(&call, mailbox);
        add_next_declaration(&call, &range, &rest);
        if (declaration == MAILSEEK_DECLARE_RESCAN)
            ms_call_add_text(&call, "rescan=1");
        if (rest.count == 0)
            return result_r != nullptr ? ms_call_run_for_result(&call, true, result_r, err)
                                       : ms_call_run(&call, err);
        MS_CLIENT_TRY(ms_call_run(&call, err));
    }
}

enum mailseek_status mailseek_flags(struct mailseek *client, const char *user,
                                    const struct mailseek_mailbox *mailbox,
                                    enum mailseek_flag_change change,
                                    const struct mailseek_uids *uids, const char *flags,
                                    struct mailseek_error *err)
{
    static const char changes[][sizeof "remove"] = {[MAILSEEK_FLAGS_SET] = "set",
                                                    [MAILSEEK_FLAGS_ADD] = "add",
                                                    [MAILSEEK_FLAGS_REMOVE] = "remove"};
    if (uids == nullptr || !lies_in(uids, (struct mailseek_range){1, UINT32_MAX}))
        return ms_client_fail(err, MAILSEEK_INVALID, "the UIDs must ascend");
    if (flags == nullptr || (size_t)change > MAILSEEK_FLAGS_REMOVE)
        return ms_client_fail(err, MAILSEEK_INVALID, "the flags or their change are missing");
    for (size_t done = 0; done < uids->count; done += REQUEST_MAX_RANGES) {
        size_t left = uids->count - done;
        MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "FLAGS", MS_CALL_ESCAPED, user);
        ms_call_add_mailbox(&call, mailbox);
        ms_call_add_text(&call, changes[change]);
        add_set(&call,
                &(struct mailseek_uids){uids->ranges + done,
                                        left < REQUEST_MAX_RANGES ? left : REQUEST_MAX_RANGES});
        ms_call_add_text(&call, flags);
        MS_CLIENT_TRY(ms_call_run(&call, err));
    }
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_delete_folder(struct mailseek *client, const char *user,
                                            const struct mailseek_mailbox *mailbox,
                                            struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "DELETEFOLDER", MS_CALL_ESCAPED, user);
    ms_call_add_mailbox(&call, mailbox);
    return ms_call_run(&call, err);
}

enum mailseek_status mailseek_rename_folder(struct mailseek *client, const char *user,
                                            const struct mailseek_mailbox *mailbox,
                                            const char *new_name, struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "RENAMEFOLDER", MS_CALL_ESCAPED, user);
    ms_call_add_mailbox(&call, mailbox);
    ms_call_require(&call, new_name != nullptr && *new_name != '\0', "the new name is missing");
    ms_call_add_text(&call, new_name);
    return ms_call_run(&call, err);
}

enum mailseek_status mailseek_delete_user(struct mailseek *client, const char *user,
                                          struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "DELETEUSER", MS_CALL_ESCAPED, user);
    call.timeout_ms = ms_client_options(client)->long_timeout_ms;
    return ms_call_run(&call, err);
}

enum mailseek_status mailseek_capability(struct mailseek *client, const char *key, char **value_r,
                                         struct mailseek_error *err)
{
    *value_r = nullptr;
    MS_AUTO_CALL struct ms_call call = {.client = client,
                                        .timeout_ms = ms_client_options(client)->call_timeout_ms};
    ms_buffer_append_text(&call.request, "CAPABILITY");
    ms_call_require(&call, key != nullptr, "the key is missing");
    MS_CLIENT_TRY(ms_call_run(&call, err));
    char *value = ms_call_find_field(&call, key);
    size_t len;
    if (value != nullptr && !ms_unescape(value, &len))
        return ms_client_fail(err, MAILSEEK_BAD_REPLY, "the reply to CAPABILITY is malformed");
    if (value != nullptr)
        *value_r = memmove(ms_buffer_steal(&call.reply), value, len + 1);
    return MAILSEEK_OK;
}
