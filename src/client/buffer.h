/* Text that grows. A failed allocation sticks, so a caller checks once, after its last append. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A zeroed struct is empty. Once anything was appended, the text ends with a NUL. */
struct ms_buffer {
    char *text;
    size_t len;
    size_t capacity;
    bool failed;
};

void ms_buffer_clear(struct ms_buffer *buffer);
#define MS_AUTO_BUFFER [[gnu::cleanup(ms_buffer_clear)]]

/* Room for len more bytes, or NULL. ms_buffer_commit() then says how many of them were written. */
char *ms_buffer_reserve(struct ms_buffer *buffer, size_t len);
void ms_buffer_commit(struct ms_buffer *buffer, size_t len);

void ms_buffer_append(struct ms_buffer *buffer, const char *data, size_t len);
void ms_buffer_append_text(struct ms_buffer *buffer, const char *text);

/* Hands over the text, which the caller ends with free(), and leaves the buffer empty. */
char *ms_buffer_steal(struct ms_buffer *buffer);
