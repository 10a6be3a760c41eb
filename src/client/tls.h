/* Mutual TLS 1.3 on a non-blocking socket, for either end. OpenSSL is loaded at first use, so a
 * process that speaks no TLS does not pay for its start. Nothing here raises SIGPIPE. */
#pragma once

#include <mailseek.h>
#include <sys/types.h>

/* The most that one record holds. A read of this size leaves nothing pending. */
#define MS_TLS_RECORD_BYTES 16384
/* What a client's first record starts with, and no request does. */
#define MS_TLS_FIRST_BYTE 0x16

/* Paths of PEM files. */
struct ms_tls_settings {
    const char *cert; /* with its chain */
    const char *key;
    const char *ca;          /* who signs the other end's certificate */
    const char *server_name; /* what a server's certificate must name; NULL for its host */
};

struct ms_tls_context;
struct ms_tls;

#ifndef MS_WITHOUT_TLS

/* Reads the files now, and keeps no pointer into the settings. Threads may share the context. */
enum mailseek_status ms_tls_context_new(const struct ms_tls_settings *settings,
                                        struct ms_tls_context **context_r,
                                        struct mailseek_error *err);
/* Its sessions may outlive it. */
void ms_tls_context_free(struct ms_tls_context **context);

/* The client's end of a connection to `host`, or if that is NULL the server's. Borrows the
 * descriptor. NULL if memory is short. */
struct ms_tls *ms_tls_new(const struct ms_tls_context *context, int fd, const char *host);
void ms_tls_free(struct ms_tls **tls);

/* As recv() and send(), and each first completes the handshake. errno is EAGAIN until the socket is
 * ready for ms_tls_awaited(), and EPROTO if TLS failed. A send that must wait is repeated with the
 * same bytes, or more. */
ssize_t ms_tls_recv(struct ms_tls *tls, void *room, size_t len);
ssize_t ms_tls_send(struct ms_tls *tls, const void *data, size_t len);

/* POLLIN or POLLOUT, after EAGAIN. */
short ms_tls_awaited(const struct ms_tls *tls);
/* Whether there are bytes to read that poll() does not see. */
bool ms_tls_has_pending(const struct ms_tls *tls);
/* Why TLS failed, as static text, or NULL if it has not. */
const char *ms_tls_failure(const struct ms_tls *tls);

#else

/* A libmailseek built without TLS never has a context, and so never a session. */
#include "client/failure.h"

#define ms_tls_context_new(settings, context_r, err) \
    ms_client_fail((err), MAILSEEK_INVALID,          \
                   "this libmailseek was built without MAILSEEK_LIBRARY_TLS")
#define ms_tls_context_free(context) ((void)0)
#define ms_tls_new(context, fd, host) nullptr
#define ms_tls_free(tls) ((void)0)
#define ms_tls_recv(tls, room, len) (-1)
#define ms_tls_send(tls, data, len) (-1)
#define ms_tls_awaited(tls) 0
#define ms_tls_has_pending(tls) false
#define ms_tls_failure(tls) ((const char *)nullptr)

#endif
