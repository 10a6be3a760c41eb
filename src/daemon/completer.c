#include "daemon/completer.h"

#include "daemon/timer.h"
#include "daemon/workers/worker.h"

constexpr GTimeSpan FIRST_DELAY = 250 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan MAX_DELAY = 30 * G_TIME_SPAN_SECOND;

enum {
    /* The decoder's timeouts end a step long before this. */
    STALL_MS = 24 * 60 * 60 * 1000
};

struct chore {
    char *user;
    int64_t due;
    int64_t delay;    /* the last one; 0 after progress */
    bool asked_again; /* since its step began */
};

struct ms_completer {
    struct ms_indexer *indexer;
    struct ms_journal *journal;
    struct ms_pool *pool;
    struct event *timer;
    GHashTable *chores; /* by user; owns them */
    GSequence *waiting; /* all but the running one, by due time */
};

static void chore_free(void *data)
{
    struct chore *chore = data;
    g_free(chore->user);
    g_free(chore);
}

static int compare_due(const void *first, const void *second, void *)
{
    const struct chore *a = first;
    const struct chore *b = second;
    return (a->due > b->due) - (a->due < b->due);
}

static void schedule(struct ms_completer *completer, struct chore *chore, int64_t delay)
{
    chore->delay = delay;
    chore->due = g_get_monotonic_time() + delay;
    g_sequence_insert_sorted(completer->waiting, chore, compare_due, nullptr);
}

static void dispatch(void *context)
{
    struct ms_completer *completer = context;
    if (g_sequence_is_empty(completer->waiting) || !ms_pool_has_idle(completer->pool))
        return;
    GSequenceIter *first = g_sequence_get_begin_iter(completer->waiting);
    struct chore *chore = g_sequence_get(first);
    int64_t wait = chore->due - g_get_monotonic_time();
    if (wait > 0) {
        ms_timer_set(completer->timer, wait);
        return;
    }
    g_sequence_remove(first);
    chore->asked_again = false;
    ms_pool_send(completer->pool, &(struct ms_task){.kind = MS_TASK_COMPLETE, .user = chore->user},
                 chore, STALL_MS);
}

static void on_timer(int, short, void *context)
{
    dispatch(context);
}

static void back_off(struct ms_completer *completer, struct chore *chore)
{
    schedule(completer, chore, CLAMP(2 * chore->delay, FIRST_DELAY, MAX_DELAY));
}

static void end_chore(struct ms_completer *completer, struct chore *chore)
{
    ms_journal_drop(completer->journal, chore);
    g_hash_table_remove(completer->chores, chore->user);
}

static void on_result(void *context, void *work, const struct ms_task_result *result,
                      struct evbuffer *)
{
    struct ms_completer *completer = context;
    struct chore *chore = work;
    ms_indexer_add_followup(completer->indexer, chore->user, &result->followup);
    if (result->outcome == MS_OUTCOME_RETRY)
        back_off(completer, chore);
    else if (result->outcome == MS_OUTCOME_MORE || chore->asked_again)
        schedule(completer, chore, 0);
    else
        end_chore(completer, chore);
}

static void on_loss(void *context, void *work, [[maybe_unused]] bool begun,
                    [[maybe_unused]] uint32_t uid)
{
    back_off(context, work);
}

static bool has_decoder(const struct ms_config *config)
{
    return ms_decoder_is_configured(&config->decoder);
}

struct ms_completer *ms_completer_new(struct event_base *base, const struct ms_config *config,
                                      struct ms_indexer *indexer, struct ms_journal *journal)
{
    struct ms_completer *completer = g_new(struct ms_completer, 1);
    *completer = (struct ms_completer){
        .indexer = indexer,
        .journal = journal,
        .timer = evtimer_new(base, on_timer, completer),
        .chores = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, chore_free),
        .waiting = g_sequence_new(nullptr),
    };
    struct ms_pool_settings settings = {
        .role = "decode",
        .size = 1,
        .crashes = MS_METRIC_CRASHES_DECODE,
        .main = ms_worker_run_in_background,
        .config = config,
        .is_needed = has_decoder,
        .on_result = on_result,
        .on_loss = on_loss,
        .on_change = dispatch,
        .context = completer,
    };
    completer->pool = ms_pool_new(base, &settings);
    return completer;
}

void ms_completer_free(struct ms_completer **completer)
{
    if (*completer == nullptr)
        return;
    ms_pool_free(&(*completer)->pool);
    event_free((*completer)->timer);
    g_sequence_free((*completer)->waiting);
    g_hash_table_unref((*completer)->chores);
    g_clear_pointer(completer, g_free);
}

struct ms_pool *ms_completer_pool(const struct ms_completer *completer)
{
    return completer->pool;
}

void ms_completer_add(struct ms_completer *completer, const char *user)
{
    struct chore *chore = g_hash_table_lookup(completer->chores, user);
    if (chore != nullptr) {
        chore->asked_again = true;
        return;
    }
    chore = g_new0(struct chore, 1);
    chore->user = g_strdup(user);
    g_hash_table_insert(completer->chores, chore->user, chore);
    ms_journal_put(completer->journal, chore,
                   &(struct ms_journal_entry){MS_JOURNAL_COMPLETE, .user = user});
    schedule(completer, chore, 0);
    dispatch(completer);
}
