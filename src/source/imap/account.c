/* Accounts, and the pool that they share. */
#include "source/imap/account.h"

#include "base/scope.h"
#include "source/imap/login.h"

/* A firewall may have forgotten an older connection, and finding that out takes a whole timeout. */
constexpr GTimeSpan IDLE_MAX = 4 * G_TIME_SPAN_MINUTE;
/* A failure that comes sooner holds nobody up, and needs no pause. */
constexpr GTimeSpan SLOW_FAILURE = 100 * G_TIME_SPAN_MILLISECOND;

/* After a slow failure, requests get the same error at once, for as long as it had taken. The
 * server may be out of sessions because they all wait for our answers; this sets them free. */
struct pause {
    int64_t until;
    struct ms_error cause;
};

struct ms_imap_pool {
    const struct ms_imap_settings *settings;
    GQueue connected; /* accounts, the last one used first */
    struct pause pause;
};

struct ms_imap_account {
    struct ms_imap_pool *pool;
    const struct ms_imap_address *address;
    struct ms_imap_session *session; /* or NULL */
    int64_t last_used;
    struct pause pause;
    GList link; /* in the pool, while there is a session */
};

struct ms_imap_pool *ms_imap_pool_new(const struct ms_imap_settings *settings)
{
    struct ms_imap_pool *pool = g_new0(struct ms_imap_pool, 1);
    pool->settings = settings;
    return pool;
}

void ms_imap_pool_free(struct ms_imap_pool **pool)
{
    g_clear_pointer(pool, g_free);
}

struct ms_imap_account *ms_imap_account_new(struct ms_imap_pool *pool,
                                            const struct ms_imap_address *address)
{
    struct ms_imap_account *account = g_new(struct ms_imap_account, 1);
    *account = (struct ms_imap_account){.pool = pool, .address = address, .link.data = account};
    return account;
}

static void disconnect(struct ms_imap_account *account)
{
    if (account->session != nullptr)
        g_queue_unlink(&account->pool->connected, &account->link);
    ms_imap_session_close(&account->session);
}

void ms_imap_account_free(struct ms_imap_account **account)
{
    if (*account != nullptr)
        disconnect(*account);
    g_clear_pointer(account, g_free);
}

static enum ms_status start_pause(struct pause *pause, int64_t waited, const struct ms_error *cause)
{
    if (waited >= SLOW_FAILURE)
        *pause = (struct pause){g_get_monotonic_time() + waited, *cause};
    return MS_FAILED;
}

static enum ms_status check_pause(const struct pause *pause, struct ms_error *err)
{
    if (g_get_monotonic_time() >= pause->until)
        return MS_OK;
    *err = pause->cause;
    return MS_FAILED;
}

static void close_idle(struct ms_imap_pool *pool)
{
    struct ms_imap_account *oldest;
    while ((oldest = g_queue_peek_tail(&pool->connected)) != nullptr &&
           g_get_monotonic_time() - oldest->last_used > IDLE_MAX)
        disconnect(oldest);
}

static enum ms_status connect_account(struct ms_imap_account *account, struct ms_error *err)
{
    struct ms_imap_pool *pool = account->pool;
    const char *user = account->address->user;
    MS_TRY(check_pause(&pool->pause, err));
    MS_TRY(check_pause(&account->pause, err));
    MS_AUTO(ms_password_free) char *password = nullptr;
    MS_TRY(ms_imap_settings_password(pool->settings, user, &password, err));
    while (pool->connected.length >= pool->settings->max_connections)
        disconnect(g_queue_peek_tail(&pool->connected));

    int64_t start = g_get_monotonic_time();
    struct ms_imap_stream *stream;
    if (ms_imap_stream_open(account->address->server, pool->settings, &stream, err) != MS_OK)
        return start_pause(&pool->pause, g_get_monotonic_time() - start, err);
    MS_AUTO(ms_imap_session_close) struct ms_imap_session *session = ms_imap_session_new(stream);
    if (ms_imap_log_in(session, pool->settings, user, password, err) != MS_OK)
        return start_pause(&account->pause, g_get_monotonic_time() - start, err);
    account->session = g_steal_pointer(&session);
    g_queue_push_head_link(&pool->connected, &account->link);
    return MS_OK;
}

static enum ms_status attempt(struct ms_imap_account *account, ms_imap_job *job, void *context,
                              struct ms_error *err)
{
    struct ms_imap_pool *pool = account->pool;
    if (account->session == nullptr)
        MS_TRY(connect_account(account, err));
    g_queue_unlink(&pool->connected, &account->link);
    g_queue_push_head_link(&pool->connected, &account->link);

    enum ms_status status = job(account->session, context, err);
    account->last_used = g_get_monotonic_time();
    if (ms_imap_stream_timed_out(account->session->stream))
        (void)start_pause(&account->pause, pool->settings->timeout_ms * G_TIME_SPAN_MILLISECOND,
                          err);
    if (account->session->broken)
        disconnect(account);
    return status;
}

enum ms_status ms_imap_account_run(struct ms_imap_account *account, ms_imap_job *job, void *context,
                                   struct ms_error *err)
{
    close_idle(account->pool);
    bool was_connected = account->session != nullptr;
    enum ms_status status = attempt(account, job, context, err);
    /* The server may have closed it long ago. After a timeout, the pause ends this at once. */
    if (status == MS_FAILED && was_connected && account->session == nullptr)
        status = attempt(account, job, context, err);
    return status == MS_OK ? MS_OK : ms_error_prefix(err, "%s", account->address->server);
}
