/* Waiting for the index to reach a UID, and the IMAP search that is built on it. */
#include "client/client.h"
#include "client/deadline.h"
#include "client/failure.h"
#include "client/result.h"
#include "client/verbs.h"

enum {
    /* A poll follows after a quarter of the time waited so far: one new message is seen within
     * milliseconds, and a long pass costs ten requests a second. */
    POLL_FRACTION = 4,
    POLL_PAUSE_MAX_MS = 100,
    POLL_TIMEOUT_MIN_MS = 1000,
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

/* A daemon that hangs must not hold us for much longer than one that lags. */
static enum mailseek_status poll_checkpoint(const struct goal *goal, int64_t deadline,
                                            uint32_t *checkpoint_r, struct mailseek_error *err)
{
    uint32_t call_timeout = ms_client_options(goal->client)->call_timeout_ms;
    int64_t timeout = clamp(deadline - ms_clock_now(), POLL_TIMEOUT_MIN_MS, UINT32_MAX);
    if (call_timeout != 0 && call_timeout < timeout)
        timeout = call_timeout;
    return ms_client_checkpoint(goal->client, goal->user, goal->mailbox, (uint32_t)timeout,
                                checkpoint_r, NULL, err);
}

/* *checkpoint is the last one seen, before the call and after it. */
static enum mailseek_status wait_for_goal(const struct goal *goal, uint32_t *checkpoint,
                                          struct mailseek_error *err)
{
    if (*checkpoint >= goal->uid)
        return MAILSEEK_OK;
    const struct mailseek_options *options = ms_client_options(goal->client);
    int64_t start = ms_clock_now();
    int64_t deadline = ms_deadline_in(options->search_timeout_ms);
    MS_CLIENT_TRY(mailseek_prepend(goal->client, goal->user, goal->mailbox, goal->uid, err));

    for (int64_t stall = ms_deadline_in(options->stall_timeout_ms);;) {
        ms_clock_pause(clamp((ms_clock_now() - start) / POLL_FRACTION, 1, POLL_PAUSE_MAX_MS));
        uint32_t previous = *checkpoint;
        MS_CLIENT_TRY(poll_checkpoint(goal, deadline, checkpoint, err));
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
    MS_CLIENT_TRY(mailseek_checkpoint(client, user, mailbox, &checkpoint, NULL, err));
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
        search_as_is(goal, search, result_r, NULL); /* if it fails, the caller scans it all */
    return status;
}

enum mailseek_outcome mailseek_imap_search(struct mailseek *client, const char *user,
                                           const struct mailseek_mailbox *mailbox,
                                           uint32_t highest_uid,
                                           const struct mailseek_search *search,
                                           struct mailseek_result **result_r,
                                           struct mailseek_error *err)
{
    *result_r = NULL;
    const struct mailseek_options *options = ms_client_options(client);
    struct goal goal = {client, user, mailbox, highest_uid};
    enum mailseek_status status;
    if (mailbox == NULL || (search != NULL && search->reply == MAILSEEK_REPLY_HITS))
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
