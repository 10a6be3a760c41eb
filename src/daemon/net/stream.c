#include "daemon/net/stream.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    /* Others get their turn while a long reply is encrypted. */
    TLS_WRITE_BYTES = 256 << 10,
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
    stream->diverted = stream->diverted_len > 0 ? stream->diverted + len : nullptr;
    return len;
}

/* As readv(), into the diverted room and then the chunk. */
static ssize_t receive(struct ms_stream *stream, char chunk[READ_BYTES])
{
    struct iovec rooms[] = {{stream->diverted, stream->diverted_len}, {chunk, READ_BYTES}};
    if (stream->tls == nullptr)
        return readv(stream->fd, rooms, G_N_ELEMENTS(rooms));
    /* Always a whole record: no event would tell of a part that was left. */
    ssize_t len = ms_tls_recv(stream->tls, chunk, MS_TLS_RECORD_BYTES);
    if (len > 0 && stream->diverted_len > 0) {
        size_t head = MIN((size_t)len, stream->diverted_len);
        memcpy(stream->diverted, chunk, head);
        memmove(chunk, chunk + head, (size_t)len - head);
    }
    return len;
}

static void continue_handshake(struct ms_stream *stream)
{
    stream->read_awaits_room = ms_tls_awaited(stream->tls) == POLLOUT;
    if (stream->read_awaits_room)
        event_add(stream->writable, nullptr);
    else if (evbuffer_get_length(stream->output) > 0) /* it may have waited for what just came */
        ms_stream_wake(stream);
}

static void on_readable(int fd, short, void *context)
{
    struct ms_stream *stream = context;
    char chunk[READ_BYTES];
    ssize_t len = receive(stream, chunk);
    if (len < 0 && would_block()) {
        if (stream->tls != nullptr)
            continue_handshake(stream);
        return;
    }
    if (len <= 0 ||
        evbuffer_add(stream->input, chunk, (size_t)len - count_diverted(stream, (size_t)len)) < 0) {
        stream->input_ended = true;
        stream->peer_gone |= has_hung_up(fd);
        event_del(stream->readable);
    }
    stream->on_change(stream->context);
}

static void on_writable(int, short, void *context)
{
    struct ms_stream *stream = context;
    if (stream->read_awaits_room && !stream->input_ended)
        event_active(stream->readable, EV_READ, 0);
    stream->read_awaits_room = false;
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
    event_add(stream->readable, nullptr);
}

void ms_stream_close(struct ms_stream *stream)
{
    event_free(stream->readable);
    event_free(stream->writable);
    evbuffer_free(stream->input);
    evbuffer_free(stream->output);
    ms_tls_free(&stream->tls);
    close(stream->fd);
    *stream = (struct ms_stream){.fd = -1};
}

bool ms_stream_find_line(struct ms_stream *stream, size_t *len_r)
{
    struct evbuffer_ptr from;
    evbuffer_ptr_set(stream->input, &from, stream->scanned, EVBUFFER_PTR_SET);
    ssize_t end = evbuffer_search_eol(stream->input, &from, nullptr, EVBUFFER_EOL_LF).pos;
    *len_r = stream->scanned = end >= 0 ? (size_t)end : evbuffer_get_length(stream->input);
    return end >= 0;
}

void ms_stream_drop_input(struct ms_stream *stream, size_t len)
{
    evbuffer_drain(stream->input, len);
    stream->scanned = 0;
}

/* False, with errno, if the socket did not take what it was offered. */
static bool transmit(struct ms_stream *stream)
{
    if (stream->tls == nullptr)
        return evbuffer_write(stream->output, stream->fd) >= 0;
    for (size_t total = 0, len; total < TLS_WRITE_BYTES; total += len) {
        len = MIN(evbuffer_get_length(stream->output), MS_TLS_RECORD_BYTES);
        if (len == 0)
            break;
        ssize_t sent = ms_tls_send(stream->tls, evbuffer_pullup(stream->output, (ssize_t)len), len);
        if (sent < 0)
            return false;
        evbuffer_drain(stream->output, (size_t)sent);
    }
    return true;
}

void ms_stream_flush(struct ms_stream *stream)
{
    if (evbuffer_get_length(stream->output) == 0)
        return;
    bool taken = stream->peer_gone || transmit(stream);
    stream->peer_gone |= !taken && !would_block();
    bool awaits_input = !taken && stream->tls != nullptr && ms_tls_awaited(stream->tls) == POLLIN;

    size_t left = evbuffer_get_length(stream->output);
    if (stream->peer_gone)
        evbuffer_drain(stream->output, left);
    else if (left > 0 && !awaits_input)
        event_add(stream->writable, nullptr);
}

void ms_stream_set_reading(struct ms_stream *stream, bool reading)
{
    if (reading && !stream->input_ended)
        event_add(stream->readable, nullptr);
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
    ms_stream_drop_input(stream, evbuffer_get_length(stream->input));
    stream->input_ended = true;
    event_del(stream->readable);
}

void ms_stream_abort(struct ms_stream *stream)
{
    ms_stream_end_input(stream);
    stream->peer_gone = true;
    ms_stream_flush(stream);
    shutdown(stream->fd, SHUT_RDWR);
    ms_stream_wake(stream);
}

void ms_stream_wake(struct ms_stream *stream)
{
    event_active(stream->writable, EV_WRITE, 0);
}
