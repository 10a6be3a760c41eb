/* The raw bytes that follow a request's line, and the memory that all of them may take.
 *
 * Room is reserved before a payload is read, so one that has begun can always end. Connections
 * that find none stop reading, and get it in the order in which they asked. */
#pragma once

#include <glib.h>

#include "daemon/net/stream.h"

/* A zeroed struct has all its room. */
struct ms_payload_budget {
    size_t reserved;
    GQueue waiting; /* of struct ms_payload_reader */
};

/* One for each connection. */
struct ms_payload_reader {
    struct ms_payload_budget *budget;
    struct ms_stream *stream;
    GList link; /* its data is set while it waits for room */
    struct ms_payload *partial;
    struct event *check; /* on its progress */
    size_t missing_at_check;
    unsigned still_checks;
};

enum ms_payload_progress {
    MS_PAYLOAD_WHOLE,
    MS_PAYLOAD_WAITING, /* call again when the stream changes */
    MS_PAYLOAD_CUT,     /* the input has ended, or comes too slowly */
};

void ms_payload_reader_init(struct ms_payload_reader *reader, struct ms_payload_budget *budget,
                            struct ms_stream *stream, struct event_base *base);
void ms_payload_reader_clear(struct ms_payload_reader *reader);

/* Takes `size` bytes off the stream. `alone`: the connection has no other request under way. Once
 * whole, the caller owns *bytes_r, whose end gives the room back; the budget must outlive it. */
enum ms_payload_progress ms_payload_read(struct ms_payload_reader *reader, size_t size, bool alone,
                                         GBytes **bytes_r);
/* The bytes that have come of an unfinished payload that needed no room. */
size_t ms_payload_unbudgeted(const struct ms_payload_reader *reader);
/* Gives up its place in line, if it has one. */
void ms_payload_stop_waiting(struct ms_payload_reader *reader);
