/* A client without a socket, so that the embedded CLI runs the very code that talks to a daemon.
 * The shared library does not export this. */
#pragma once

#include <mailseek.h>

/* Answers one request line. Neither line has its LF, and the request ends with a NUL. The reply
 * comes from malloc() or GLib, ends with a NUL, and passes to the client; NULL means that memory
 * is short. */
typedef char *ms_transport_fn(void *context, const char *request, size_t len);

/* As mailseek_open(). Each call runs the transport in the caller's thread, with no handshake and
 * no deadline. */
enum mailseek_status ms_client_open_transport(ms_transport_fn *transport, void *context,
                                              const struct mailseek_options *options,
                                              struct mailseek **client_r,
                                              struct mailseek_error *err);
