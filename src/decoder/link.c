#include "decoder/link.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/scope.h"

void ms_link_close(struct ms_link *link)
{
    ms_close_fd(&link->fd);
}

static enum ms_status await(const struct ms_link *link, short events, struct ms_error *err)
{
    while (!ms_patience_is_over(link->patience)) {
        struct pollfd watch = {.fd = link->fd, .events = events};
        int ready = poll(&watch, 1, ms_patience_step_ms(link->patience));
        if (ready > 0)
            return MS_OK;
        if (ready < 0 && errno != EINTR)
            return ms_fail_errno(err, "poll");
    }
    return ms_fail(err, MS_FAILED, "timed out");
}

enum ms_status ms_link_write(struct ms_link *link, struct ms_bytes bytes, struct ms_error *err)
{
    for (size_t done = 0; done < bytes.len;) {
        MS_TRY(await(link, POLLOUT, err));
        ssize_t sent =
            send(link->fd, bytes.data + done, bytes.len - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN)
            return ms_fail_errno(err, "send");
        done += (size_t)MAX(sent, 0);
    }
    return MS_OK;
}

enum ms_status ms_link_printf(struct ms_link *link, struct ms_error *err, const char *format, ...)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    return ms_link_write(link, ms_bytes_of(text), err);
}

static enum ms_status fill(struct ms_link *link, struct ms_error *err)
{
    link->end -= link->start;
    memmove(link->buffer, link->buffer + link->start, link->end);
    link->start = 0;
    if (link->end == sizeof link->buffer)
        return ms_fail(err, MS_LIMIT, "a line is too long");
    MS_TRY(await(link, POLLIN, err));
    ssize_t received =
        recv(link->fd, link->buffer + link->end, sizeof link->buffer - link->end, MSG_DONTWAIT);
    if (received == 0)
        return ms_fail(err, MS_NOT_FOUND, "the connection was closed");
    if (received < 0 && errno != EAGAIN)
        return ms_fail_errno(err, "receive");
    link->end += (size_t)MAX(received, 0);
    return MS_OK;
}

enum ms_status ms_link_read_line(struct ms_link *link, const char **line_r, struct ms_error *err)
{
    char *end;
    while ((end = memchr(link->buffer + link->start, '\n', link->end - link->start)) == nullptr)
        MS_TRY(fill(link, err));
    *line_r = link->buffer + link->start;
    link->start = (size_t)(end + 1 - link->buffer);
    if (end > *line_r && end[-1] == '\r')
        end--;
    *end = '\0';
    return MS_OK;
}

enum ms_status ms_link_read(struct ms_link *link, size_t len, GString *out, struct ms_error *err)
{
    while (len > 0) {
        if (link->start == link->end)
            MS_TRY(fill(link, err));
        size_t taken = MIN(len, link->end - link->start);
        g_string_append_len(out, link->buffer + link->start, (gssize)taken);
        link->start += taken;
        len -= taken;
    }
    return MS_OK;
}
