#include "daemon/call_metrics.h"

#include <inttypes.h>

#include "base/metrics_text.h"

#define NAME "mailseek_requests_total"

enum {
    VERBS_MAX = 64
};

struct counts {
    uint64_t ok;
    uint64_t no;
};

static struct counts by_verb[VERBS_MAX];
static struct counts malformed;

static bool is_refusal(struct evbuffer *reply)
{
    char start[2];
    return evbuffer_copyout(reply, start, sizeof start) == sizeof start &&
           memcmp(start, "NO", sizeof start) == 0;
}

void ms_call_metrics_count(const struct ms_request *request, struct evbuffer *reply, int64_t start)
{
    g_assert((unsigned)request->verb < VERBS_MAX);
    struct counts *counts = request->fields != nullptr ? &by_verb[request->verb] : &malformed;
    bool refused = is_refusal(reply);
    counts->ok += !refused;
    counts->no += refused;

    if (request->verb == MS_VERB_LOOKUP || request->verb == MS_VERB_SEARCH) {
        ms_metric_count(MS_METRIC_LOOKUPS);
        ms_metric_add(MS_METRIC_LOOKUP_ERRORS, refused);
        ms_metric_since(MS_METRIC_LOOKUP_TIME, start);
    }
}

static void write_count(GString *out, const char *verb, const char *outcome, uint64_t count)
{
    g_string_append_printf(out, NAME "{verb=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", verb, outcome,
                           count);
}

void ms_call_metrics_write(GString *out)
{
    ms_metrics_write_head(out, NAME, MS_METRIC_COUNTER, "Requests that were answered.");
    for (unsigned verb = 0; verb < VERBS_MAX; verb++) {
        if (by_verb[verb].ok + by_verb[verb].no > 0) {
            write_count(out, ms_verb_name(verb), "ok", by_verb[verb].ok);
            write_count(out, ms_verb_name(verb), "no", by_verb[verb].no);
        }
    }
    write_count(out, "malformed", "no", malformed.no);
}
