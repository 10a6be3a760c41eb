#include "status_queue.h"

#include "report.h"
#include "table.h"
#include "terminal.h"

static const char *const classes[] = {"search", "delivery", "awaited", "bulk", "upkeep", "sweep"};

struct queue {
    char **whole;
    char **own; /* NULL if the session has no user */
};

static void queue_clear(struct queue *queue)
{
    report_free(&queue->whole);
    report_free(&queue->own);
}

static enum ms_status queue_ask(const struct session *session, struct queue *queue,
                                struct ms_error *err)
{
    MS_TRY(report_ask(session, REQUEST("QUEUE"), &queue->whole, err));
    if (session->user == nullptr)
        return MS_OK;
    return report_ask(session, REQUEST("QUEUE", session->user), &queue->own, err);
}

static struct record head_of_listed(const struct queue *queue)
{
    return report_head(queue->own != nullptr ? queue->own : queue->whole, "job");
}

static uint32_t job_count(const struct record *head)
{
    return (uint32_t)(record_number(head, "running") + record_number(head, "ready") +
                      record_number(head, "deferred"));
}

static void print_totals(const struct record *head)
{
    uint32_t users = (uint32_t)record_number(head, "users");
    printf("The queue has %u %s%s for %u %s%s: %s running, %s ready, %s deferred.\nBy class:",
           COUNT_OF(job_count(head), "job"), COUNT_OF(users, "user"), record_text(head, "running"),
           record_text(head, "ready"), record_text(head, "deferred"));
    const char *separator = " ";
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (record_number(head, classes[i]) == 0)
            continue;
        printf("%s%s %s", separator, record_text(head, classes[i]), classes[i]);
        separator = ", ";
    }
    puts(".");
}

static void add_row(struct table *table, const struct record *job, bool with_user)
{
    if (with_user)
        table_add(table, "%s", record_text(job, "user"));
    table_add(table, "%s", record_text(job, "job"));
    table_add(table, "%s", record_text(job, "folder"));
    table_add(table, "%s", record_text(job, "class"));
    g_autoptr(GString) state = g_string_new(record_text(job, "state"));
    uint32_t failures = (uint32_t)record_number(job, "failures");
    if (record_find(job, "due_ms") != nullptr)
        g_string_append_printf(state, " for %.1f s", (double)record_number(job, "due_ms") / 1000);
    if (record_number(job, "paused") != 0)
        g_string_append(state, ", short of disk");
    if (failures > 0)
        g_string_append_printf(state, ", after %u %s%s", COUNT_OF(failures, "failure"));
    table_add(table, "%s", state->str);
}

enum ms_status queue_print(const struct session *session, struct ms_error *err)
{
    MS_AUTO(queue_clear) struct queue queue = {};
    MS_TRY(queue_ask(session, &queue, err));
    struct record totals = report_head(queue.whole, "job");
    if (job_count(&totals) == 0) {
        puts("The queue is empty.");
        return MS_OK;
    }
    print_totals(&totals);

    bool with_user = session->user == nullptr;
    struct record job = head_of_listed(&queue);
    uint32_t unlisted = job_count(&job);
    if (!with_user)
        printf("This user has %u %s%s.\n", COUNT_OF(unlisted, "job"));
    if (unlisted > 0)
        putchar('\n');
    MS_AUTO(table_free)
    struct table *table =
        table_new(with_user ? "User|Job|Folder|Class|State" : "Job|Folder|Class|State");
    for (; record_next(&job); unlisted--)
        add_row(table, &job, with_user);
    table_print(table);
    if (unlisted > 0)
        printf("and %u more.\n", unlisted);
    return MS_OK;
}

enum ms_status queue_add_json(const struct session *session, json_t *object, struct ms_error *err)
{
    MS_AUTO(queue_clear) struct queue queue = {};
    MS_TRY(queue_ask(session, &queue, err));
    struct record totals = report_head(queue.whole, "job");
    json_t *by_class = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        json_object_set_new(by_class, classes[i], json_integer(record_number(&totals, classes[i])));
    json_t *jobs = json_array();
    for (struct record job = head_of_listed(&queue); record_next(&job);)
        json_array_append_new(jobs, record_json(&job, KEYS("failures", "paused", "due_ms")));
    json_object_set_new(object, "queue",
                        json_pack("{sI sI sI sI so so}", "users",
                                  (json_int_t)record_number(&totals, "users"), "running",
                                  (json_int_t)record_number(&totals, "running"), "ready",
                                  (json_int_t)record_number(&totals, "ready"), "deferred",
                                  (json_int_t)record_number(&totals, "deferred"), "classes",
                                  by_class, "jobs", jobs));
    return MS_OK;
}
