#include "daemon/workers/push_task.h"

static void release_message([[maybe_unused]] const void *data, [[maybe_unused]] size_t len,
                            void *message)
{
    g_bytes_unref(message);
}

void ms_push_task_add(struct evbuffer *text, const struct ms_request *request, GBytes *message,
                      enum ms_push_fate fate)
{
    size_t size;
    const void *data = g_bytes_get_data(message, &size);
    if (fate != MS_PUSH_INDEX)
        size = 0;
    size_t flags_size = request->flags != nullptr ? strlen(request->flags) + 1 : 0;
    uint32_t head[] = {GUINT32_TO_LE(request->uid), GUINT32_TO_LE(size),
                       GUINT32_TO_LE(request->received), GUINT32_TO_LE(fate),
                       GUINT32_TO_LE(flags_size)};
    evbuffer_add(text, head, sizeof head);
    if (flags_size > 0)
        evbuffer_add(text, request->flags, flags_size);
    if (size > 0)
        evbuffer_add_reference(text, data, size, release_message, g_bytes_ref(message));
}

static struct ms_pushed read_message(struct ms_reader *reader)
{
    uint32_t uid = ms_read_u32(reader);
    uint32_t size = ms_read_u32(reader);
    int64_t received = ms_read_u32(reader);
    uint32_t fate = ms_read_u32(reader);
    struct ms_bytes flags = ms_read_fixed(reader, ms_read_u32(reader));
    const char *data = (const char *)ms_read_fixed(reader, size).data;
    g_assert(!reader->failed && fate <= MS_PUSH_DEADLY);
    if (received == 0)
        received = g_get_real_time() / G_USEC_PER_SEC;
    return (struct ms_pushed){uid,
                              {.data = data, .len = size, .received = received},
                              (enum ms_push_fate)fate,
                              flags.len > 0 ? (const char *)flags.data : nullptr};
}

enum ms_status ms_push_task_run(struct ms_service *service, const struct ms_task *task,
                                bool (*on_message)(void *context, uint32_t uid), void *context,
                                GString *reply, struct ms_error *err)
{
    g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(struct ms_pushed));
    for (struct ms_reader reader = ms_reader_of(task->line); reader.next < reader.end;) {
        struct ms_pushed pushed = read_message(&reader);
        g_array_append_val(messages, pushed);
    }
    struct ms_push push = {(struct ms_pushed *)messages->data, messages->len, on_message, context};
    size_t done;
    MS_TRY(ms_service_push(service, task->user, &task->mailbox, &push, &done, err));
    g_string_append_printf(reply, "OK\t%zu\n", done);
    return MS_OK;
}
