#include "daemon/stream.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* Tells a peer that has closed from one that has only stopped sending. */
static bool has_hung_up(int fd)
{
    struct pollfd state = {.fd = fd};
    return poll(&state, 1, 0) > 0;
}

/* Returns how many of the bytes were diverted ones. */
static size_t count_diverted(struct ms_stream *stream, size_t len)
{
    len = MIN(len, stream->diverted_len);
    stream->diverted_len -= len;
    stream->diverted = stream->diverted_len > 0 ? stream->diverted + len : NULL;
    return len;
}

static void on_readable(int fd, G_GNUC_UNUSED short what, void *context)
{
    struct ms_stream *stream = context;
    char chunk[READ_BYTES];
    struct iovec rooms[] = {{stream->diverted, stream->diverted_len}, {chunk, sizeof chunk}};
    ssize_t len = readv(fd, rooms, G_N_ELEMENTS(rooms));
    if (len < 0 && would_block())
        return;
    if (len <= 0 ||
        evbuffer_add(stream->input, chunk, (size_t)len - count_diverted(stream, (size_t)len)) < 0) {
        stream->input_ended = true;
        stream->peer_gone |= has_hung_up(fd);
        event_del(stream->readable);
    }
    stream->on_change(stream->context);
}

static void on_writable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *context)
{
    struct ms_stream *stream = context;
    ms_stream_flush(stream);
    stream->on_change(stream->context);
}

void ms_stream_open(struct ms_stream *stream, struct event_base *base, int fd,
                    void (*on_change)(void *context), void *context)
{
    *stream = (struct ms_stream){
        .fd = fd,
        .input = evbuffer_new(),
        .output = evbuffer_new(),
        .readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, stream),
        .writable = event_new(base, fd, EV_WRITE, on_writable, stream),
        .on_change = on_change,
        .context = context,
    };
    event_add(stream->readable, NULL);
}

void ms_stream_close(struct ms_stream *stream)
{
    event_free(stream->readable);
    event_free(stream->writable);
    evbuffer_free(stream->input);
    evbuffer_free(stream->output);
    close(stream->fd);
    *stream = (struct ms_stream){.fd = -1};
}

void ms_stream_flush(struct ms_stream *stream)
{
    if (evbuffer_get_length(stream->output) == 0)
        return;
    if (!stream->peer_gone && evbuffer_write(stream->output, stream->fd) < 0 && !would_block())
        stream->peer_gone = true;

    size_t left = evbuffer_get_length(stream->output);
    if (stream->peer_gone)
        evbuffer_drain(stream->output, left);
    else if (left > 0)
        event_add(stream->writable, NULL);
}

void ms_stream_set_reading(struct ms_stream *stream, bool reading)
{
    if (reading && !stream->input_ended)
        event_add(stream->readable, NULL);
    else
        event_del(stream->readable);
}

void ms_stream_divert(struct ms_stream *stream, char *room, size_t len)
{
    stream->diverted = room;
    stream->diverted_len = len;
    int moved = evbuffer_remove(stream->input, room, len);
    count_diverted(stream, (size_t)MAX(moved, 0));
}

void ms_stream_end_input(struct ms_stream *stream)
{
    evbuffer_drain(stream->input, evbuffer_get_length(stream->input));
    stream->input_ended = true;
    event_del(stream->readable);
}

void ms_stream_wake(struct ms_stream *stream)
{
    event_active(stream->writable, EV_WRITE, 0);
}
