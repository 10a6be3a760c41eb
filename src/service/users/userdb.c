/* The cache. Every answer expires, and the oldest makes room for a new one. */
#include "service/users/userdb.h"

#include "service/users/userdb_wire.h"

struct answer {
    char *user;
    bool known;
    struct ms_userdb_entry entry;
    int64_t expiry;
    GList link; /* in by_age */
};

struct ms_userdb {
    const struct ms_config *config;
    struct ms_tls_context *tls; /* NULL until it is needed */
    GHashTable *answers;        /* by user */
    GQueue by_age;              /* the oldest first */
    struct ms_error fault;
    int64_t rest_until; /* till then, the fault stands in for an answer */
};

static void answer_free(void *element)
{
    struct answer *answer = element;
    ms_userdb_entry_clear(&answer->entry);
    g_free(answer->user);
    g_free(answer);
}

struct ms_userdb *ms_userdb_new(const struct ms_config *config)
{
    if (config->userdb_address == nullptr)
        return nullptr;
    struct ms_userdb *userdb = g_new0(struct ms_userdb, 1);
    userdb->config = config;
    userdb->answers = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, answer_free);
    return userdb;
}

void ms_userdb_free(struct ms_userdb **userdb)
{
    if (*userdb == nullptr)
        return;
    g_hash_table_unref((*userdb)->answers);
    ms_tls_context_free(&(*userdb)->tls);
    g_clear_pointer(userdb, g_free);
}

static void forget(struct ms_userdb *userdb, struct answer *answer)
{
    g_queue_unlink(&userdb->by_age, &answer->link);
    g_hash_table_remove(userdb->answers, answer->user);
}

/* Takes over the entry's strings. */
static struct answer *remember(struct ms_userdb *userdb, const char *user, bool known,
                               struct ms_userdb_entry entry, int64_t now)
{
    if (userdb->by_age.length >= MS_USERDB_CACHE_MAX_USERS)
        forget(userdb, g_queue_peek_head(&userdb->by_age));
    struct answer *answer = g_new(struct answer, 1);
    *answer = (struct answer){
        .user = g_strdup(user),
        .known = known,
        .entry = entry,
        .expiry = now + (known ? MS_USERDB_KNOWN_TTL : MS_USERDB_UNKNOWN_TTL),
        .link.data = answer,
    };
    g_hash_table_insert(userdb->answers, answer->user, answer);
    g_queue_push_tail_link(&userdb->by_age, &answer->link);
    return answer;
}

/* A userdb that kept us waiting in vain is left alone for a while, or each request in the queue
 * would wait as long in its turn. */
static enum ms_status ask(struct ms_userdb *userdb, const char *user, int64_t now,
                          struct answer **answer_r, struct ms_error *err)
{
    if (now < userdb->rest_until) {
        *err = userdb->fault;
        return MS_FAILED;
    }
    const struct ms_config *config = userdb->config;
    struct mailseek_error failure;
    if (config->internal_tls && userdb->tls == nullptr &&
        ms_tls_context_new(&config->userdb_tls, &userdb->tls, &failure) != MAILSEEK_OK)
        return ms_fail(err, MS_FAILED, "internal_tls: %s", failure.text);
    int64_t start = g_get_monotonic_time();
    struct ms_userdb_entry entry = {};
    enum ms_status status =
        ms_userdb_ask(config->userdb_address, userdb->tls, user, MS_USERDB_DEADLINES, &entry, err);
    if (status == MS_OK || status == MS_NOT_FOUND) {
        *answer_r = remember(userdb, user, status == MS_OK, entry, now);
        return MS_OK;
    }
    (void)ms_error_prefix(err, "userdb %s", config->userdb_address);
    int64_t waited = g_get_monotonic_time() - start;
    if (waited > G_TIME_SPAN_SECOND) {
        userdb->fault = *err;
        userdb->rest_until = now + 2 * waited;
    }
    return MS_FAILED;
}

enum ms_status ms_userdb_lookup(struct ms_userdb *userdb, const char *user, int64_t now,
                                const struct ms_userdb_entry **entry_r, struct ms_error *err)
{
    struct answer *answer = g_hash_table_lookup(userdb->answers, user);
    if (answer != nullptr && now >= answer->expiry)
        forget(userdb, g_steal_pointer(&answer));
    if (answer == nullptr)
        MS_TRY(ask(userdb, user, now, &answer, err));
    if (!answer->known)
        return ms_fail(err, MS_INVALID, "userdb: user not found: %s", user);
    *entry_r = &answer->entry;
    return MS_OK;
}
