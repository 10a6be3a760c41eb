/* A non-blocking socket with its two buffers. Unlike a bufferevent it reads more than 4 KiB at a
 * time and writes without first asking the kernel whether it may, which saves three system calls
 * for each message. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>

#include "client/tls.h"

struct ms_stream {
    int fd;
    struct evbuffer *input;
    struct evbuffer *output;
    bool input_ended;
    bool peer_gone; /* output is thrown away */
    size_t scanned; /* bytes of input that are known to hold no LF */
    char *diverted; /* where the next bytes go instead of `input` */
    size_t diverted_len;
    struct ms_tls *tls; /* NULL for none. It is set before any transfer, and ends with the stream */
    bool read_awaits_room; /* for TLS to send its part of the handshake */

    struct event *readable;
    struct event *writable;
    void (*on_change)(void *context);
    void *context;
};

/* Takes over the descriptor and starts to read. on_change runs from the event loop after each read
 * and each delayed write; it may close the stream. */
void ms_stream_open(struct ms_stream *stream, struct event_base *base, int fd,
                    void (*on_change)(void *context), void *context);
void ms_stream_close(struct ms_stream *stream);

/* Sets *len_r to the length of the input's first line, as far as it has come. Returns whether it is
 * whole. Each byte is looked at once, however slowly the line arrives. */
bool ms_stream_find_line(struct ms_stream *stream, size_t *len_r);
void ms_stream_drop_input(struct ms_stream *stream, size_t len);

/* Writes what the socket takes now, and the rest when it can. */
void ms_stream_flush(struct ms_stream *stream);
void ms_stream_set_reading(struct ms_stream *stream, bool reading);
/* Has the next `len` bytes of input put there, as far as possible straight from the socket. The
 * room must last until they have all come, or the input has ended. */
void ms_stream_divert(struct ms_stream *stream, char *room, size_t len);
/* Drops what has been read, and reads no more. */
void ms_stream_end_input(struct ms_stream *stream);
/* That, and drops the output too. on_change follows. */
void ms_stream_abort(struct ms_stream *stream);
/* Has on_change run in this round of the event loop, once the caller has returned. */
void ms_stream_wake(struct ms_stream *stream);
