/* Each verb of docs/protocol.md as one call. */
#include "client/verbs.h"

#include <string.h>

#include "client/call.h"
#include "client/failure.h"
#include "client/result.h"
#include "proto/base64.h"
#include "proto/line.h"

static enum mailseek_status fail_malformed(const char *verb, struct mailseek_error *err)
{
    return ms_client_fail(err, MAILSEEK_BAD_REPLY, "the reply to %s is malformed", verb);
}

enum mailseek_status mailseek_ping(struct mailseek *client, struct mailseek_error *err)
{
    struct ms_exchange exchange = ms_exchange_hello();
    enum mailseek_status status =
        ms_client_exchange(client, &exchange, ms_client_options(client)->call_timeout_ms, err);
    ms_buffer_clear(&exchange.reply);
    return status;
}

static struct ms_call begin_with_uid(struct mailseek *client, const char *verb, const char *user,
                                     const struct mailseek_mailbox *mailbox, uint32_t uid)
{
    struct ms_call call = ms_call_begin(client, verb, MS_CALL_PLAIN, user);
    ms_call_add_mailbox(&call, mailbox);
    ms_call_add_number(&call, "", uid);
    return call;
}

enum mailseek_status mailseek_index(struct mailseek *client, const char *user,
                                    const struct mailseek_mailbox *mailbox, uint32_t max_uid,
                                    uint32_t max_recent, struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = begin_with_uid(client, "INDEX", user, mailbox, max_uid);
    ms_call_add_number(&call, "", max_recent);
    return ms_call_run(&call, err);
}

enum mailseek_status ms_client_prepend(struct mailseek *client, const char *user,
                                       const struct mailseek_mailbox *mailbox, uint32_t max_uid,
                                       bool *pushed_only_r, struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = begin_with_uid(client, "PREPEND", user, mailbox, max_uid);
    MS_CLIENT_TRY(ms_call_run(&call, err));
    *pushed_only_r = ms_call_find_field(&call, "pushed_only") != nullptr;
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_prepend(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox, uint32_t max_uid,
                                      struct mailseek_error *err)
{
    bool pushed_only;
    return ms_client_prepend(client, user, mailbox, max_uid, &pushed_only, err);
}

enum mailseek_status mailseek_expunge(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox, uint32_t uid,
                                      struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = begin_with_uid(client, "EXPUNGE", user, mailbox, uid);
    return ms_call_run(&call, err);
}

static bool take_number(char **fields, uint32_t *number_r)
{
    const char *field = strsep(fields, "\t");
    return field != nullptr && ms_number_parse_u32(field, number_r);
}

enum mailseek_status ms_client_checkpoint(struct mailseek *client, const char *user,
                                          const struct mailseek_mailbox *mailbox,
                                          struct ms_wait wait, uint32_t *checkpoint_r,
                                          uint32_t *checksum_r, struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "STATUS", MS_CALL_PLAIN, user);
    ms_call_add_mailbox(&call, mailbox);
    if (wait.ms > 0) {
        ms_call_add_number(&call, "wait_uid=", wait.uid);
        ms_call_add_number(&call, "wait_ms=", wait.ms);
    }
    call.timeout_ms = wait.timeout_ms;
    uint32_t checkpoint = 0;
    uint32_t checksum = 0;
    enum mailseek_status status = ms_call_run(&call, err);
    if (status == MAILSEEK_OK &&
        !(take_number(&call.fields, &checkpoint) && take_number(&call.fields, &checksum))) {
        status = fail_malformed("STATUS", err);
        checkpoint = 0;
    }
    if (checkpoint_r != nullptr)
        *checkpoint_r = checkpoint;
    if (checksum_r != nullptr)
        *checksum_r = checksum;
    return status;
}

enum mailseek_status mailseek_checkpoint(struct mailseek *client, const char *user,
                                         const struct mailseek_mailbox *mailbox,
                                         uint32_t *checkpoint_r, uint32_t *checksum_r,
                                         struct mailseek_error *err)
{
    struct ms_wait wait = {.timeout_ms = ms_client_options(client)->call_timeout_ms};
    return ms_client_checkpoint(client, user, mailbox, wait, checkpoint_r, checksum_r, err);
}

enum mailseek_status mailseek_wait(struct mailseek *client, const char *user,
                                   const struct mailseek_mailbox *mailbox, uint32_t uid,
                                   uint32_t wait_ms, uint32_t *checkpoint_r,
                                   struct mailseek_error *err)
{
    struct ms_wait wait = {uid, wait_ms < MS_WAIT_MAX_MS ? wait_ms : MS_WAIT_MAX_MS,
                           ms_client_options(client)->call_timeout_ms};
    if (wait.timeout_ms != 0 && wait.timeout_ms < UINT32_MAX - wait.ms)
        wait.timeout_ms += wait.ms;
    return ms_client_checkpoint(client, user, mailbox, wait, checkpoint_r, nullptr, err);
}

static enum mailseek_status run_long(struct ms_call *call, struct mailseek_error *err)
{
    call->timeout_ms = ms_client_options(call->client)->long_timeout_ms;
    return ms_call_run(call, err);
}

enum mailseek_status mailseek_rescan(struct mailseek *client, const char *user,
                                     const struct mailseek_mailbox *mailbox,
                                     struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "RESCAN", MS_CALL_PLAIN, user);
    ms_call_add_scope(&call, mailbox);
    return run_long(&call, err);
}

enum mailseek_status mailseek_optimize(struct mailseek *client, const char *user,
                                       struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "OPTIMIZE", MS_CALL_PLAIN, user);
    return run_long(&call, err);
}

enum mailseek_status mailseek_check(struct mailseek *client, const char *user,
                                    struct mailseek_error *err)
{
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "CHECK", MS_CALL_ESCAPED, user);
    return run_long(&call, err);
}

enum mailseek_status mailseek_lookup(struct mailseek *client, const char *user,
                                     const struct mailseek_mailbox *mailbox, const char *query_json,
                                     char **result_json_r, struct mailseek_error *err)
{
    *result_json_r = nullptr;
    if (query_json == nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "the query is missing");
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "LOOKUP", MS_CALL_PLAIN, user);
    ms_call_add_mailbox(&call, mailbox);
    ms_call_add_text(&call, "");
    size_t len = strlen(query_json);
    char *room = ms_buffer_reserve(&call.request, ms_base64_encoded_len(len));
    if (room == nullptr)
        return ms_client_no_memory(err);
    ms_base64_encode(query_json, len, room);
    ms_buffer_commit(&call.request, ms_base64_encoded_len(len));
    MS_CLIENT_TRY(ms_call_run(&call, err));

    char *json = strsep(&call.fields, "\t");
    if (json == nullptr || !ms_base64_decode(json, &len) || len == 0 || strlen(json) != len)
        return fail_malformed("LOOKUP", err);
    *result_json_r = memmove(ms_buffer_steal(&call.reply), json, len + 1);
    return MAILSEEK_OK;
}

enum mailseek_status ms_call_run_for_result(struct ms_call *call, bool one_folder,
                                            struct mailseek_result **result_r,
                                            struct mailseek_error *err)
{
    MS_CLIENT_TRY(ms_call_run(call, err));
    MS_CLIENT_TRY(ms_result_parse(ms_buffer_steal(&call->reply), result_r, err));
    if (one_folder && mailseek_result_summary(*result_r)->folder_count != 1) {
        mailseek_result_free(result_r);
        return ms_client_fail(err, MAILSEEK_BAD_REPLY, "the reply is not about one folder");
    }
    return MAILSEEK_OK;
}

enum mailseek_status mailseek_folders(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox,
                                      struct mailseek_result **result_r, struct mailseek_error *err)
{
    *result_r = nullptr;
    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "FOLDERS", MS_CALL_ESCAPED, user);
    if (mailbox != nullptr && mailbox->name == nullptr)
        ms_call_add_guid(&call, mailbox);
    else if (mailbox != nullptr)
        ms_call_add_mailbox(&call, mailbox);
    return ms_call_run_for_result(&call, mailbox != nullptr, result_r, err);
}

static void add_search(struct ms_call *call, const struct mailseek_search *search)
{
    ms_call_require(call, search->query != nullptr, "the query is missing");
    ms_call_require(call, (unsigned)search->reply <= MAILSEEK_REPLY_HITS, "unknown kind of reply");
    ms_call_require(call, (unsigned)search->sort <= MAILSEEK_SORT_DATE, "unknown sort order");
    ms_call_add_text(call, search->query);
    if (search->strict)
        ms_call_add_text(call, "strict=1");
    if (search->reply == MAILSEEK_REPLY_SCORES)
        ms_call_add_text(call, "reply=scores");
    if (search->reply != MAILSEEK_REPLY_HITS)
        return;
    ms_call_add_text(call, "reply=hits");
    ms_call_add_text(call, search->sort == MAILSEEK_SORT_DATE ? "sort=date" : "sort=relevance");
    ms_call_add_number(call, "offset=", search->offset);
    ms_call_add_number(call, "limit=", search->limit);
    ms_call_add_number(call, "snippets=", search->snippets);
    if (search->explain)
        ms_call_add_text(call, "explain=1");
}

enum mailseek_status ms_client_search(struct mailseek *client, const char *user,
                                      const struct mailseek_mailbox *mailbox,
                                      const struct mailseek_search *search, uint32_t min_checkpoint,
                                      struct mailseek_result **result_r, struct mailseek_error *err)
{
    *result_r = nullptr;
    struct mailseek_search ours = MAILSEEK_SEARCH_INIT;
    size_t first_size = offsetof(struct mailseek_search, limit) + sizeof ours.limit;
    if (search != nullptr)
        MS_CLIENT_TRY(ms_client_copy_sized(&ours, sizeof ours, first_size, search, err));

    MS_AUTO_CALL struct ms_call call = ms_call_begin(client, "SEARCH", MS_CALL_ESCAPED, user);
    ms_call_add_scope(&call, mailbox);
    add_search(&call, &ours);
    if (min_checkpoint > 0)
        ms_call_add_number(&call, "min_checkpoint=", min_checkpoint);
    return ms_call_run_for_result(&call, mailbox != nullptr, result_r, err);
}

enum mailseek_status mailseek_search(struct mailseek *client, const char *user,
                                     const struct mailseek_mailbox *mailbox,
                                     const struct mailseek_search *search,
                                     struct mailseek_result **result_r, struct mailseek_error *err)
{
    return ms_client_search(client, user, mailbox, search, 0, result_r, err);
}
