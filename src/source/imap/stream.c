#include "source/imap/stream.h"

#include <poll.h>

#include "base/libcurl.h"
#include "base/scope.h"

enum {
    BUFFER_BYTES = 64 << 10,
    /* An answer that trickles in more slowly runs out of time, as a silent one does. */
    MIN_BYTES_PER_SECOND = 4 << 10,
};

struct ms_imap_stream {
    const struct ms_curl *curl;
    CURL *easy;
    curl_socket_t socket;
    char reason[CURL_ERROR_SIZE];
    int64_t timeout;
    int64_t deadline;
    bool timed_out;
    size_t allowance; /* of bytes, for the rest of the answer */
    size_t start;     /* of what is unread in the buffer */
    size_t end;
    char buffer[BUFFER_BYTES];
};

static CURLcode configure(struct ms_imap_stream *stream, const char *server,
                          const struct ms_imap_settings *settings)
{
    typeof(curl_easy_setopt) *set = stream->curl->easy_setopt;
    CURL *easy = stream->easy;
    set(easy, CURLOPT_ERRORBUFFER, stream->reason);
    set(easy, CURLOPT_CONNECT_ONLY, 1L);
    set(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)settings->timeout_ms);
    set(easy, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    set(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    set(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    /* The password goes where the location says, whatever all_proxy says. */
    set(easy, CURLOPT_PROXY, "");
    /* Otherwise the cleanup waits for a name server that does not answer. */
    set(easy, CURLOPT_QUICK_EXIT, 1L);
    if (settings->ca_file != nullptr) {
        set(easy, CURLOPT_CAINFO, settings->ca_file);
        set(easy, CURLOPT_CAPATH, nullptr);
    }
    set(easy, CURLOPT_URL, server);
    return set(easy, CURLOPT_USE_SSL,
               (long)(settings->allow_plaintext ? CURLUSESSL_NONE : CURLUSESSL_ALL));
}

static enum ms_status fail_to_connect(const struct ms_imap_stream *stream, CURLcode code,
                                      struct ms_error *err)
{
    if (code == CURLE_USE_SSL_FAILED)
        return ms_fail(err, MS_FAILED, "the server offers no STARTTLS, so no password was sent");
    const char *reason = *stream->reason ? stream->reason : stream->curl->easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return ms_fail(err, MS_FAILED, "the server's certificate is not trusted: %s", reason);
    return ms_fail(err, MS_FAILED, "cannot connect: %s", reason);
}

enum ms_status ms_imap_stream_open(const char *server, const struct ms_imap_settings *settings,
                                   struct ms_imap_stream **stream_r, struct ms_error *err)
{
    const struct ms_curl *curl;
    MS_TRY(ms_curl_load(&curl, err));
    MS_AUTO(ms_imap_stream_close) struct ms_imap_stream *stream = g_new0(struct ms_imap_stream, 1);
    stream->curl = curl;
    stream->timeout = settings->timeout_ms * G_TIME_SPAN_MILLISECOND;
    stream->easy = curl->easy_init();
    CURLcode code =
        stream->easy != nullptr ? configure(stream, server, settings) : CURLE_FAILED_INIT;
    if (code == CURLE_OK)
        code = curl->easy_perform(stream->easy);
    if (code == CURLE_OK)
        code = curl->easy_getinfo(stream->easy, CURLINFO_ACTIVESOCKET, &stream->socket);
    if (code != CURLE_OK)
        return fail_to_connect(stream, code, err);
    *stream_r = g_steal_pointer(&stream);
    return MS_OK;
}

void ms_imap_stream_close(struct ms_imap_stream **stream)
{
    if (*stream != nullptr)
        (*stream)->curl->easy_cleanup((*stream)->easy);
    g_clear_pointer(stream, g_free);
}

void ms_imap_stream_begin(struct ms_imap_stream *stream, size_t max_bytes)
{
    stream->deadline = g_get_monotonic_time() + stream->timeout;
    stream->allowance = max_bytes;
}

bool ms_imap_stream_timed_out(const struct ms_imap_stream *stream)
{
    return stream->timed_out;
}

/* Waits for the socket if libcurl asks for that, and fails if it has. */
static enum ms_status await(struct ms_imap_stream *stream, CURLcode code, short event,
                            struct ms_error *err)
{
    if (code != CURLE_AGAIN)
        return ms_fail(err, MS_FAILED, "the server closed the connection");
    int64_t left = stream->deadline - g_get_monotonic_time();
    stream->timed_out = left <= 0;
    if (stream->timed_out)
        return ms_fail(err, MS_FAILED, "the server did not answer in time");
    struct pollfd socket = {.fd = stream->socket, .events = event};
    if (poll(&socket, 1, (int)(left / G_TIME_SPAN_MILLISECOND) + 1) < 0 && errno != EINTR)
        return ms_fail_errno(err, "wait for the server");
    return MS_OK;
}

enum ms_status ms_imap_stream_write(struct ms_imap_stream *stream, const char *text,
                                    struct ms_error *err)
{
    while (*text != '\0') {
        size_t sent = 0;
        CURLcode code = stream->curl->easy_send(stream->easy, text, strlen(text), &sent);
        if (code != CURLE_OK)
            MS_TRY(await(stream, code, POLLOUT, err));
        text += sent;
    }
    return MS_OK;
}

/* Sees to it that the buffer holds something. */
static enum ms_status fill(struct ms_imap_stream *stream, struct ms_error *err)
{
    while (stream->start == stream->end) {
        size_t len = 0;
        CURLcode code = stream->curl->easy_recv(stream->easy, stream->buffer, BUFFER_BYTES, &len);
        if (len == 0)
            MS_TRY(await(stream, code, POLLIN, err));
        stream->start = 0;
        stream->end = len;
        int64_t earned = (int64_t)len * G_USEC_PER_SEC / MIN_BYTES_PER_SECOND;
        stream->deadline = MIN(stream->deadline + earned, g_get_monotonic_time() + stream->timeout);
    }
    return MS_OK;
}

static enum ms_status spend(struct ms_imap_stream *stream, size_t len, struct ms_error *err)
{
    if (len > stream->allowance)
        return ms_fail(err, MS_FAILED, "the server's answer is too long");
    stream->allowance -= len;
    return MS_OK;
}

static void take(struct ms_imap_stream *stream, size_t len, GString *out)
{
    g_string_append_len(out, stream->buffer + stream->start, (gssize)len);
    stream->start += len;
}

enum ms_status ms_imap_stream_read_line(struct ms_imap_stream *stream, GString *out,
                                        struct ms_error *err)
{
    for (const char *newline = nullptr; newline == nullptr;) {
        MS_TRY(fill(stream, err));
        const char *unread = stream->buffer + stream->start;
        size_t len = stream->end - stream->start;
        newline = memchr(unread, '\n', len);
        if (newline != nullptr)
            len = (size_t)(newline + 1 - unread);
        MS_TRY(spend(stream, len, err));
        take(stream, len, out);
    }
    return MS_OK;
}

enum ms_status ms_imap_stream_read(struct ms_imap_stream *stream, size_t len, GString *out,
                                   struct ms_error *err)
{
    MS_TRY(spend(stream, len, err));
    while (len > 0) {
        MS_TRY(fill(stream, err));
        size_t piece = MIN(len, stream->end - stream->start);
        take(stream, piece, out);
        len -= piece;
    }
    return MS_OK;
}
