#include "client/wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/deadline.h"
#include "client/failure.h"

enum {
    FIRST_READ = 2048,
    LATER_READS = 256 * 1024,
};

enum mailseek_status ms_wire_open(const struct ms_address *address,
                                  const struct ms_tls_context *tls, int64_t deadline,
                                  struct ms_wire *wire_r, struct mailseek_error *err)
{
    *wire_r = MS_WIRE_CLOSED;
    MS_CLIENT_TRY(ms_address_connect(address, deadline, &wire_r->fd, err));
    if (tls != nullptr && (wire_r->tls = ms_tls_new(tls, wire_r->fd, address->host)) == nullptr)
        return ms_client_no_memory(err);
    return MAILSEEK_OK;
}

void ms_wire_close(struct ms_wire *wire)
{
    ms_tls_free(&wire->tls);
    if (wire->fd >= 0)
        close(wire->fd);
    *wire = MS_WIRE_CLOSED;
}

ssize_t ms_wire_recv(struct ms_wire *wire, void *room, size_t len)
{
    return wire->tls != nullptr ? ms_tls_recv(wire->tls, room, len) : recv(wire->fd, room, len, 0);
}

ssize_t ms_wire_send(struct ms_wire *wire, const void *data, size_t len)
{
    return wire->tls != nullptr ? ms_tls_send(wire->tls, data, len)
                                : send(wire->fd, data, len, MSG_NOSIGNAL);
}

static bool has_pending(const struct ms_wire *wire)
{
    return wire->tls != nullptr && ms_tls_has_pending(wire->tls);
}

int ms_wire_wait(const struct ms_wire *wire, short events, int64_t deadline)
{
    if ((events & POLLIN) != 0 && has_pending(wire))
        return 0;
    return ms_deadline_poll(wire->fd, events, deadline);
}

/* What the transfer that has just given EAGAIN waits for. In a handshake it may be the opposite. */
static short awaited(const struct ms_wire *wire, short usual)
{
    if (wire->tls != nullptr)
        return ms_tls_awaited(wire->tls);
    return usual;
}

bool ms_wire_may_try_again(int cause)
{
    return cause == EAGAIN || cause == EINTR;
}

enum mailseek_status ms_wire_fail(const struct ms_wire *wire, int cause, struct mailseek_error *err)
{
    if (cause == ETIMEDOUT)
        return ms_client_fail(err, MAILSEEK_TIMEOUT, "the daemon did not answer in time");
    const char *reason = wire->tls != nullptr ? ms_tls_failure(wire->tls) : nullptr;
    if (reason != nullptr)
        return ms_client_fail(err, MAILSEEK_DISCONNECTED, "TLS failed: %s", reason);
    errno = cause;
    return ms_client_fail(err, MAILSEEK_DISCONNECTED, "the connection to the daemon broke: %m");
}

enum mailseek_status ms_wire_send_all(struct ms_wire *wire, const char *data, size_t len,
                                      int64_t deadline, struct mailseek_error *err)
{
    while (len > 0) {
        ssize_t sent = ms_wire_send(wire, data, len);
        if (sent >= 0) {
            data += sent;
            len -= (size_t)sent;
            continue;
        }
        int cause = ms_wire_may_try_again(errno)
                        ? ms_deadline_poll(wire->fd, awaited(wire, POLLOUT), deadline)
                        : errno;
        if (cause != 0)
            return ms_wire_fail(wire, cause, err);
    }
    return MAILSEEK_OK;
}

enum mailseek_status ms_wire_receive_some(struct ms_wire *wire, struct ms_buffer *buffer,
                                          int64_t deadline, struct mailseek_error *err)
{
    size_t size = buffer->len < FIRST_READ ? FIRST_READ : LATER_READS;
    char *room = ms_buffer_reserve(buffer, size);
    if (room == nullptr)
        return ms_client_no_memory(err);
    /* A plain read is in vain before the wait, but one with TLS may have a handshake to start. */
    for (bool waits = wire->tls == nullptr;; waits = true) {
        int cause = waits ? ms_wire_wait(wire, awaited(wire, POLLIN), deadline) : 0;
        if (cause != 0)
            return ms_wire_fail(wire, cause, err);
        ssize_t len = ms_wire_recv(wire, room, size);
        if (len > 0) {
            ms_buffer_commit(buffer, (size_t)len);
            return MAILSEEK_OK;
        }
        if (len == 0)
            return ms_client_fail(err, MAILSEEK_DISCONNECTED, "the daemon closed the connection");
        if (!ms_wire_may_try_again(errno))
            return ms_wire_fail(wire, errno, err);
    }
}

bool ms_wire_is_idle(const struct ms_wire *wire)
{
    struct pollfd entry = {.fd = wire->fd, .events = POLLIN};
    return !has_pending(wire) && poll(&entry, 1, 0) == 0;
}
