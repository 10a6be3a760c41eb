#include "daemon/workers/channel.h"

#include <poll.h>

#include "base/file.h"
#include "proto/line.h"

enum {
    LENGTHS_BYTES = 2 * sizeof(uint32_t),
    /* A longer reply is written from where it is, with a system call of its own. */
    COPIED_REPLY_BYTES = 16 << 10,
};

static void put_string(GString *out, const char *string)
{
    if (string == nullptr)
        string = "";
    ms_put_bytes(out, string, strlen(string) + 1);
}

static const char *read_string(struct ms_reader *reader)
{
    struct ms_bytes bytes = ms_read_bytes(reader);
    if (bytes.len > 0 && bytes.data[bytes.len - 1] == '\0')
        return (const char *)bytes.data;
    reader->failed = true;
    return "";
}

/* The head is appended to it. */
static GString *frame_new(void)
{
    return g_string_set_size(g_string_new(nullptr), LENGTHS_BYTES);
}

static void frame_end_head(GString *frame, size_t text_len)
{
    ms_store_u32(frame->str, (uint32_t)(frame->len - LENGTHS_BYTES));
    ms_store_u32(frame->str + sizeof(uint32_t), (uint32_t)text_len);
}

void ms_channel_put_task(struct evbuffer *output, const struct ms_task *task)
{
    g_autoptr(GString) frame = frame_new();
    ms_put_varint(frame, task->kind);
    put_string(frame, task->user);
    put_string(frame, task->mailbox.name);
    put_string(frame, task->mailbox.guid);
    ms_put_varint(frame, task->mailbox.uidvalidity);
    ms_put_varint(frame, task->max_uid);
    ms_put_varint(frame, task->bulk);
    ms_put_varint(frame, task->max_backlog);
    ms_put_varint(frame, task->stripe.index);
    ms_put_varint(frame, task->stripe.count);
    ms_uids_encode(&task->uids, frame);
    frame_end_head(frame, task->text != nullptr ? evbuffer_get_length(task->text) : task->line.len);
    evbuffer_add(output, frame->str, frame->len);
    if (task->text != nullptr)
        evbuffer_add_buffer(output, task->text);
    else if (task->line.len > 0)
        evbuffer_add(output, task->line.data, task->line.len);
}

static bool receive_all(int fd, void *to, size_t len)
{
    for (char *next = to; len > 0;) {
        ssize_t received = TEMP_FAILURE_RETRY(read(fd, next, len));
        if (received <= 0)
            return false;
        next += received;
        len -= (size_t)received;
    }
    return true;
}

/* A process asleep in read() is also woken, for nothing, when its peer reads. */
bool ms_channel_await_task(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) != 0;
}

bool ms_channel_read_task(int fd, GString *frame, struct ms_task *task_r)
{
    uint8_t lengths[LENGTHS_BYTES];
    if (!receive_all(fd, lengths, sizeof lengths))
        return false;
    size_t text_len = ms_load_u32(lengths + sizeof(uint32_t));
    g_string_set_size(frame, ms_load_u32(lengths) + text_len);
    if (!receive_all(fd, frame->str, frame->len))
        return false;

    struct ms_reader reader = ms_reader_of(ms_bytes_of(frame));
    *task_r = (struct ms_task){.kind = (enum ms_task_kind)ms_read_varint(&reader)};
    task_r->user = read_string(&reader);
    task_r->mailbox.name = read_string(&reader);
    task_r->mailbox.guid = read_string(&reader);
    task_r->mailbox.uidvalidity = (uint32_t)ms_read_varint(&reader);
    task_r->max_uid = (uint32_t)ms_read_varint(&reader);
    task_r->bulk = ms_read_varint(&reader) != 0;
    task_r->max_backlog = (uint32_t)ms_read_varint(&reader);
    task_r->stripe.index = (uint32_t)ms_read_varint(&reader);
    task_r->stripe.count = (uint32_t)ms_read_varint(&reader);
    ms_uids_decode(&task_r->uids, &reader);
    task_r->line = ms_read_fixed(&reader, text_len);
    g_assert(!reader.failed);
    return true;
}

static bool send_all(int fd, const GString *bytes)
{
    struct ms_error ignored;
    return ms_write_all(fd, bytes->str, bytes->len, "channel", &ignored) == MS_OK;
}

bool ms_channel_write_result(int fd, const struct ms_task_result *result, const GString *reply)
{
    g_autoptr(GString) frame = frame_new();
    ms_put_varint(frame, result->outcome);
    ms_put_varint(frame, result->waiting);
    ms_put_varint(frame, result->followup.tidy);
    ms_put_varint(frame, result->followup.complete);
    const GPtrArray *folders = result->followup.index;
    for (guint i = 0; folders != nullptr && i < folders->len; i++)
        put_string(frame, folders->pdata[i]);
    frame_end_head(frame, reply->len);

    if (reply->len > COPIED_REPLY_BYTES)
        return send_all(fd, frame) && send_all(fd, reply);
    return send_all(fd, g_string_append_len(frame, reply->str, (gssize)reply->len));
}

bool ms_channel_write_ready(int fd)
{
    g_autoptr(GString) no_reply = g_string_new(nullptr);
    return ms_channel_write_result(fd, &(struct ms_task_result){}, no_reply);
}

static enum ms_status decode_result(struct ms_bytes head, struct ms_task_result *result_r)
{
    struct ms_reader reader = ms_reader_of(head);
    uint64_t outcome = ms_read_varint(&reader);
    uint32_t waiting = (uint32_t)ms_read_varint(&reader);
    bool tidy = ms_read_varint(&reader) != 0;
    bool complete = ms_read_varint(&reader) != 0;
    g_autoptr(GPtrArray) folders = nullptr;
    if (reader.next < reader.end)
        folders = g_ptr_array_new_with_free_func(g_free);
    while (reader.next < reader.end && !reader.failed)
        g_ptr_array_add(folders, g_strdup(read_string(&reader)));
    if (reader.failed || outcome > MS_OUTCOME_PAUSED)
        return MS_CORRUPT;
    *result_r = (struct ms_task_result){
        .outcome = (enum ms_outcome)outcome,
        .waiting = waiting,
        .followup = {.index = g_steal_pointer(&folders), .tidy = tidy, .complete = complete},
    };
    return MS_OK;
}

enum ms_status ms_channel_take_result(struct evbuffer *input, struct ms_task_result *result_r,
                                      struct evbuffer *reply)
{
    uint8_t lengths[LENGTHS_BYTES];
    if (evbuffer_copyout(input, lengths, sizeof lengths) < (ssize_t)sizeof lengths)
        return MS_NOT_FOUND;
    size_t head_len = ms_load_u32(lengths);
    size_t text_len = ms_load_u32(lengths + sizeof(uint32_t));
    size_t text_start = LENGTHS_BYTES + head_len;
    size_t available = evbuffer_get_length(input);
    if (available < text_start + text_len)
        return MS_NOT_FOUND;
    if (available > text_start + text_len) /* one task gets one result */
        return MS_CORRUPT;

    const uint8_t *frame = evbuffer_pullup(input, (ssize_t)text_start);
    MS_TRY(decode_result((struct ms_bytes){frame + LENGTHS_BYTES, head_len}, result_r));
    evbuffer_drain(input, text_start);
    evbuffer_add_buffer(reply, input);
    return MS_OK;
}

bool ms_channel_reply_number(struct evbuffer *reply, uint32_t *number_r)
{
    char start[sizeof "OK\t" + MS_NUMBER_TEXT_MAX] = "";
    evbuffer_copyout(reply, start, sizeof start - 1);
    char *digits = start + strlen("OK\t");
    digits[strcspn(digits, "\t\n")] = '\0';
    return g_str_has_prefix(start, "OK\t") && ms_number_parse_u32(digits, number_r);
}
