#include "decoder/background.h"

enum {
    /* Of parts and texts together. One part of any size is taken while there is room. */
    MAX_BYTES = 64 << 20
};

struct errand {
    struct ms_attachment part; /* owns its memory */
    enum ms_reading reading;
    char *text;
    size_t bytes;
};

struct ms_background {
    GThreadPool *thread;
    struct ms_decoder *decoder; /* the thread's own */
    GAsyncQueue *done;          /* of struct errand */
    atomic_size_t bytes;
    atomic_bool stop;
};

static void errand_free(void *data)
{
    struct errand *errand = data;
    g_free((char *)errand->part.type);
    g_free((char *)errand->part.name);
    g_free((uint8_t *)errand->part.data.data);
    g_free(errand->text);
    g_free(errand);
}

static void run_errand(void *data, void *context)
{
    struct errand *errand = data;
    struct ms_background *background = context;
    /* A small part can have a large text, so those that wait are dropped if texts fill the room. */
    if (background->bytes - errand->bytes < 2 * MAX_BYTES) {
        struct ms_attachment_text result = ms_decoder_read(
            background->decoder, &errand->part, (struct ms_patience){INT64_MAX, &background->stop});
        errand->reading = result.reading;
        errand->text = g_strndup((const char *)result.text.data, result.text.len);
        errand->bytes += result.text.len;
        background->bytes += result.text.len;
    }
    g_async_queue_push(background->done, errand);
}

struct ms_background *ms_background_new(const struct ms_decoder_settings *settings)
{
    struct ms_background *background = g_new0(struct ms_background, 1);
    background->decoder = ms_decoder_new(settings);
    background->done = g_async_queue_new_full(errand_free);
    background->thread = g_thread_pool_new(run_errand, background, 1, TRUE, nullptr);
    return background;
}

void ms_background_free(struct ms_background **background)
{
    if (*background == nullptr)
        return;
    (*background)->stop = true;
    g_thread_pool_free((*background)->thread, FALSE, TRUE);
    g_async_queue_unref((*background)->done);
    ms_decoder_free(&(*background)->decoder);
    g_clear_pointer(background, g_free);
}

void ms_background_add(struct ms_background *background, const struct ms_attachment *part)
{
    if (background->bytes >= MAX_BYTES)
        return;
    struct errand *errand = g_new(struct errand, 1);
    *errand = (struct errand){
        .part = {g_strdup(part->type),
                 g_strdup(part->name),
                 {g_memdup2(part->data.data, part->data.len), part->data.len}},
        .reading = MS_READING_DELAYED,
        .bytes = sizeof *errand + strlen(part->type) + strlen(part->name) + part->data.len,
    };
    background->bytes += errand->bytes;
    g_thread_pool_push(background->thread, errand, nullptr);
}

void ms_background_collect(struct ms_background *background, struct ms_decoder *decoder)
{
    for (struct errand *errand; (errand = g_async_queue_try_pop(background->done)) != nullptr;) {
        if (errand->reading != MS_READING_DELAYED)
            ms_decoder_learn(decoder, &errand->part, errand->reading, errand->text);
        background->bytes -= errand->bytes;
        errand_free(errand);
    }
}
