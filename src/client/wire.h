/* A connected socket, with or without TLS, and waits on it that have a deadline. */
#pragma once

#include "client/address.h"
#include "client/buffer.h"
#include "client/tls.h"

struct ms_wire {
    int fd;
    struct ms_tls *tls;
};

#define MS_WIRE_CLOSED ((struct ms_wire){.fd = -1})

/* `tls` is NULL for none. Its handshake comes with the first transfer. The caller closes *wire_r,
 * also after a failure. */
enum mailseek_status ms_wire_open(const struct ms_address *address,
                                  const struct ms_tls_context *tls, int64_t deadline,
                                  struct ms_wire *wire_r, struct mailseek_error *err);
void ms_wire_close(struct ms_wire *wire);

/* As recv() and send(), which never wait. */
ssize_t ms_wire_recv(struct ms_wire *wire, void *room, size_t len);
ssize_t ms_wire_send(struct ms_wire *wire, const void *data, size_t len);
/* As ms_deadline_poll(). */
int ms_wire_wait(const struct ms_wire *wire, short events, int64_t deadline);

/* Each takes the errno of a failed send, receive or wait. */
bool ms_wire_may_try_again(int cause);
enum mailseek_status ms_wire_fail(const struct ms_wire *wire, int cause,
                                  struct mailseek_error *err);

enum mailseek_status ms_wire_send_all(struct ms_wire *wire, const char *data, size_t len,
                                      int64_t deadline, struct mailseek_error *err);
/* Appends at least one byte. */
enum mailseek_status ms_wire_receive_some(struct ms_wire *wire, struct ms_buffer *buffer,
                                          int64_t deadline, struct mailseek_error *err);

/* False if the peer has hung up, or has said something that nobody asked for. */
bool ms_wire_is_idle(const struct ms_wire *wire);
