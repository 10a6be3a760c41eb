/* Waiting for the index to reach a UID, and the IMAP search that is built on it. */
#include "client/client.h"
#include "client/deadline.h"
#include "client/failure.h"
#include "client/result.h"
#include "client/verbs.h"

enum {
    /* A wait holds a connection, which other threads may be queuing for. */
    WAIT_MAX_MS = 500,
    /* For a daemon that answers without waiting, as yarilo's own does. */
    POLL_PAUSE_MS = 20,
    REPLY_TIMEOUT_MIN_MS = 1000,
};

/* A folder, and the UID that its checkpoint must reach. */
struct goal {
    struct mailseek *client;
    const char *user;
    const struct mailseek_mailbox *mailbox;
    uint32_t uid;
};

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    if (value > high)
        return high;
    return value < low ? low : value;
}

/* Waits for the checkpoint to rise, which is what the stall rule goes by. A daemon that hangs must
 * not hold us for much longer than one that lags. */
static enum mailseek_status await_progress(const struct goal *goal, int64_t stall, int64_t deadline,
                                           uint32_t *checkpoint, struct mailseek_error *err)
{
    int64_t start = ms_clock_now();
    uint32_t call_timeout = ms_client_options(goal->client)->call_timeout_ms;
    int64_t wait_ms = clamp((stall < deadline ? stall : deadline) - start, 1, WAIT_MAX_MS);
    int64_t timeout = clamp(deadline - start, REPLY_TIMEOUT_MIN_MS, INT32_MAX);
    if (call_timeout != 0 && call_timeout < timeout)
        timeout = call_timeout;
    struct ms_wait wait = {*checkpoint + 1, (uint32_t)wait_ms, (uint32_t)(timeout + wait_ms)};
    MS_CLIENT_TRY(ms_client_checkpoint(goal->client, goal->user, goal->mailbox, wait, checkpoint,
                                       nullptr, err));
    if (*checkpoint < wait.uid)
        ms_clock_pause(clamp(start + wait_ms - ms_clock_now(), 0, POLL_PAUSE_MS));
    return MAILSEEK_OK;
}

/* *checkpoint is the last one seen, before the call and after it. */
static enum mailseek_status wait_for_goal(const struct goal *goal, uint32_t *checkpoint,
                                          struct mailseek_error *err)
{
    if (*checkpoint >= goal->uid)
        return MAILSEEK_OK;
    const struct mailseek_options *options = ms_client_options(goal->client);
    int64_t deadline = ms_deadline_in(options->search_timeout_ms);
    bool pushed_only;
    MS_CLIENT_TRY(
        ms_client_prepend(goal->client, goal->user, goal->mailbox, goal->uid, &pushed_only, err));
    if (pushed_only)
        return ms_client_fail(err, MAILSEEK_LAGGING,
                              "the index is at UID %u of %u, and the rest must be pushed",
                              *checkpoint, goal->uid);

    for (int64_t stall = ms_deadline_in(options->stall_timeout_ms);;) {
        uint32_t previous = *checkpoint;
        MS_CLIENT_TRY(await_progress(goal, stall, deadline, checkpoint, err));
        if (*checkpoint >= goal->uid)
            return MAILSEEK_OK;
        if (*checkpoint > previous)
            stall = ms_deadline_in(options->stall_timeout_ms);
        int64_t now = ms_clock_now();
        if (now >= stall || now >= deadline)
            return ms_client_fail(err, MAILSEEK_LAGGING, "the index %s at UID %u of %u",
                                  now >= stall ? "has stalled" : "is still only", *checkpoint,
                                  goal->uid);
    }
}

enum mailseek_status mailseek_catch_up(struct mailseek *client, const char *user,
                                       const struct mailseek_mailbox *mailbox, uint32_t uid,
                                       struct mailseek_error *err)
{
    uint32_t checkpoint;
    MS_CLIENT_TRY(mailseek_checkpoint(client, user, mailbox, &checkpoint, nullptr, err));
    return wait_for_goal(&(struct goal){client, user, mailbox, uid}, &checkpoint, err);
}

/* The daemon may not know yet of the session's newest messages, so its silence on them is no
 * answer. */
static enum mailseek_status search_as_is(const struct goal *goal,
                                         const struct mailseek_search *search,
                                         struct mailseek_result **result_r,
                                         struct mailseek_error *err)
{
    MS_CLIENT_TRY(mailseek_search(goal->client, goal->user, goal->mailbox, search, result_r, err));
    if (ms_result_doubt_unindexed(*result_r, goal->uid))
        return MAILSEEK_OK;
    mailseek_result_free(result_r);
    return ms_client_no_memory(err);
}

/* With MAILSEEK_LAGGING there may be a result, for a caller that will scan. */
static enum mailseek_status search_caught_up(const struct goal *goal,
                                             const struct mailseek_search *search,
                                             struct mailseek_result **result_r,
                                             struct mailseek_error *err)
{
    MS_CLIENT_TRY(ms_client_search(goal->client, goal->user, goal->mailbox, search, goal->uid,
                                   result_r, err));
    uint32_t checkpoint = mailseek_result_folder(*result_r, 0)->checkpoint;
    if (checkpoint >= goal->uid)
        return MAILSEEK_OK;
    mailseek_result_free(result_r);

    enum mailseek_status status = wait_for_goal(goal, &checkpoint, err);
    if (status == MAILSEEK_OK)
        return search_as_is(goal, search, result_r, err);
    bool will_scan = ms_client_options(goal->client)->search_read_fallback;
    if (status == MAILSEEK_LAGGING && will_scan && checkpoint > 0)
        search_as_is(goal, search, result_r, nullptr); /* if it fails, the caller scans it all */
    return status;
}

enum mailseek_outcome mailseek_imap_search(struct mailseek *client, const char *user,
                                           const struct mailseek_mailbox *mailbox,
                                           uint32_t highest_uid,
                                           const struct mailseek_search *search,
                                           struct mailseek_result **result_r,
                                           struct mailseek_error *err)
{
    *result_r = nullptr;
    const struct mailseek_options *options = ms_client_options(client);
    struct goal goal = {client, user, mailbox, highest_uid};
    enum mailseek_status status;
    if (mailbox == nullptr || (search != nullptr && search->reply == MAILSEEK_REPLY_HITS))
        status = ms_client_fail(err, MAILSEEK_INVALID,
                                "an IMAP search is for UIDs or scores in one folder");
    else if (options->search_add_missing)
        status = search_caught_up(&goal, search, result_r, err);
    else
        status = search_as_is(&goal, search, result_r, err);

    if (status == MAILSEEK_OK)
        return MAILSEEK_OUTCOME_ANSWERED;
    if (options->search_read_fallback)
        return MAILSEEK_OUTCOME_SCAN;
    return status == MAILSEEK_LAGGING ? MAILSEEK_OUTCOME_RETRY : MAILSEEK_OUTCOME_FAILED;
}
