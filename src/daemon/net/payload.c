#include "daemon/net/payload.h"

#include "daemon/timer.h"
#include "proto/line.h"

#define BUDGET_BYTES MS_PUSH_MAX_BYTES
/* A lone message of up to this size needs no room, so deliveries never wait for bulk pushes. */
constexpr size_t EXEMPT_BYTES = 1 << 20;
/* An unfinished message is looked at this often. It lags if too little has come meanwhile. */
constexpr GTimeSpan CHECK_INTERVAL = 3 * G_TIME_SPAN_SECOND;
constexpr size_t CHECK_MIN_BYTES = 12 << 10;
/* A minute. A client that lags while others wait for its room is cut off at once. */
#define STILL_CHECKS_MAX 20

struct ms_payload {
    struct ms_payload_budget *budget;
    size_t reserved;
    char data[];
};

static void wake_first(const struct ms_payload_budget *budget)
{
    if (budget->waiting.head != nullptr)
        ms_stream_wake(((struct ms_payload_reader *)budget->waiting.head->data)->stream);
}

static void payload_free(void *data)
{
    struct ms_payload *payload = data;
    payload->budget->reserved -= payload->reserved;
    wake_first(payload->budget);
    g_free(payload);
}

void ms_payload_stop_waiting(struct ms_payload_reader *reader)
{
    if (g_steal_pointer(&reader->link.data) == nullptr)
        return;
    g_queue_unlink(&reader->budget->waiting, &reader->link);
    wake_first(reader->budget);
}

/* Whether it is the reader's turn and there is room. If not, it stands in line. */
static bool has_room(struct ms_payload_reader *reader, size_t size)
{
    struct ms_payload_budget *budget = reader->budget;
    if (reader->link.data == nullptr) {
        reader->link.data = reader;
        g_queue_push_tail_link(&budget->waiting, &reader->link);
    }
    return budget->waiting.head == &reader->link && budget->reserved + size <= BUDGET_BYTES;
}

static void await_check(struct ms_payload_reader *reader)
{
    reader->missing_at_check = reader->stream->diverted_len;
    ms_timer_set(reader->check, CHECK_INTERVAL);
}

static bool begin(struct ms_payload_reader *reader, size_t size, bool alone)
{
    bool exempt = alone && size <= EXEMPT_BYTES;
    if (!exempt && !has_room(reader, size))
        return false;
    ms_payload_stop_waiting(reader);
    struct ms_payload *payload = reader->partial = g_malloc(sizeof *payload + size);
    payload->budget = reader->budget;
    payload->reserved = exempt ? 0 : size;
    reader->budget->reserved += payload->reserved;
    ms_stream_divert(reader->stream, payload->data, size);
    reader->still_checks = 0;
    if (reader->stream->diverted_len > 0)
        await_check(reader);
    return true;
}

static void on_check(int, short, void *context)
{
    struct ms_payload_reader *reader = context;
    size_t progress = reader->missing_at_check - reader->stream->diverted_len;
    reader->still_checks = progress == 0 ? reader->still_checks + 1 : 0;
    bool is_in_the_way =
        reader->partial->reserved > 0 && reader->partial->budget->waiting.length > 0;
    if (reader->still_checks >= STILL_CHECKS_MAX || (is_in_the_way && progress < CHECK_MIN_BYTES)) {
        ms_stream_end_input(reader->stream);
        ms_stream_wake(reader->stream);
    } else {
        await_check(reader);
    }
}

enum ms_payload_progress ms_payload_read(struct ms_payload_reader *reader, size_t size, bool alone,
                                         GBytes **bytes_r)
{
    if (reader->partial == nullptr && !begin(reader, size, alone))
        return MS_PAYLOAD_WAITING;
    bool whole = reader->stream->diverted_len == 0;
    if (!whole && !reader->stream->input_ended)
        return MS_PAYLOAD_WAITING;
    evtimer_del(reader->check);
    struct ms_payload *payload = g_steal_pointer(&reader->partial);
    if (!whole) {
        payload_free(payload);
        return MS_PAYLOAD_CUT;
    }
    *bytes_r = g_bytes_new_with_free_func(payload->data, size, payload_free, payload);
    return MS_PAYLOAD_WHOLE;
}

size_t ms_payload_unbudgeted(const struct ms_payload_reader *reader)
{
    const struct ms_payload *payload = reader->partial;
    if (payload == nullptr || payload->reserved > 0 || reader->stream->diverted == nullptr)
        return 0;
    return (size_t)(reader->stream->diverted - payload->data);
}

void ms_payload_reader_init(struct ms_payload_reader *reader, struct ms_payload_budget *budget,
                            struct ms_stream *stream, struct event_base *base)
{
    *reader = (struct ms_payload_reader){
        .budget = budget, .stream = stream, .check = evtimer_new(base, on_check, reader)};
}

void ms_payload_reader_clear(struct ms_payload_reader *reader)
{
    ms_payload_stop_waiting(reader);
    g_clear_pointer(&reader->partial, payload_free);
    g_clear_pointer(&reader->check, event_free);
}
