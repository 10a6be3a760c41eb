/* The bytes to and from an IMAP server. libcurl connects, reads the greeting, does STARTTLS and
 * verifies the certificate and the host name. Its own mailbox commands are not used: they SELECT,
 * set \Seen and fetch one message at a time. */
#pragma once

#include "source/imap/settings.h"

struct ms_imap_stream;

/* `server` is a URL without a user. On MS_OK the caller owns *stream_r. */
enum ms_status ms_imap_stream_open(const char *server, const struct ms_imap_settings *settings,
                                   struct ms_imap_stream **stream_r, struct ms_error *err);
/* Never waits. */
void ms_imap_stream_close(struct ms_imap_stream **stream);

/* Starts the clock for one command, and bounds all that may be read in answer to it. */
void ms_imap_stream_begin(struct ms_imap_stream *stream, size_t max_bytes);
bool ms_imap_stream_timed_out(const struct ms_imap_stream *stream);

/* After a failure of one of these, the stream can only be closed. */
enum ms_status ms_imap_stream_write(struct ms_imap_stream *stream, const char *text,
                                    struct ms_error *err);
/* Both append to `out`, which grows only as bytes arrive. A line comes with its end. */
enum ms_status ms_imap_stream_read_line(struct ms_imap_stream *stream, GString *out,
                                        struct ms_error *err);
enum ms_status ms_imap_stream_read(struct ms_imap_stream *stream, size_t len, GString *out,
                                   struct ms_error *err);
