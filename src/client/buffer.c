#include "client/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256
};

void ms_buffer_clear(struct ms_buffer *buffer)
{
    free(ms_buffer_steal(buffer));
}

char *ms_buffer_reserve(struct ms_buffer *buffer, size_t len)
{
    if (len > SIZE_MAX / 4 - buffer->len)
        buffer->failed = true;
    if (buffer->failed)
        return nullptr;
    if (buffer->len + len >= buffer->capacity) {
        size_t capacity = FIRST_CAPACITY + 2 * buffer->len + len;
        char *text = realloc(buffer->text, capacity);
        if (text == nullptr) {
            buffer->failed = true;
            return nullptr;
        }
        buffer->text = text;
        buffer->capacity = capacity;
    }
    return buffer->text + buffer->len;
}

void ms_buffer_commit(struct ms_buffer *buffer, size_t len)
{
    buffer->len += len;
    buffer->text[buffer->len] = '\0';
}

void ms_buffer_append(struct ms_buffer *buffer, const char *data, size_t len)
{
    char *room = ms_buffer_reserve(buffer, len);
    if (room == nullptr)
        return;
    memcpy(room, data, len);
    ms_buffer_commit(buffer, len);
}

void ms_buffer_append_text(struct ms_buffer *buffer, const char *text)
{
    ms_buffer_append(buffer, text, strlen(text));
}

char *ms_buffer_steal(struct ms_buffer *buffer)
{
    char *text = buffer->text;
    *buffer = (struct ms_buffer){};
    return text;
}
