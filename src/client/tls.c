#include "client/tls.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "client/failure.h"
#include "client/openssl.h"

struct ms_tls_context {
    SSL_CTX *ssl;
    char *server_name;
};

struct ms_tls {
    SSL *ssl;
    int fd;
    bool ended;       /* the peer sends no more */
    int socket_errno; /* of the last call */
    short awaited;
    const char *failure;
};

/* Both are set before the first context exists. */
static const struct ms_openssl *openssl;
static BIO_METHOD *socket_method; /* OpenSSL's own would raise SIGPIPE */

static int note_transfer(BIO *bio, ssize_t len, int direction)
{
    struct ms_tls *tls = openssl->BIO_get_data(bio);
    tls->socket_errno = len < 0 ? errno : 0;
    tls->ended |= len == 0 && direction == BIO_FLAGS_READ;
    openssl->BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (tls->socket_errno == EAGAIN || tls->socket_errno == EINTR)
        openssl->BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)len;
}

static int socket_read(BIO *bio, char *room, int len)
{
    const struct ms_tls *tls = openssl->BIO_get_data(bio);
    return note_transfer(bio, recv(tls->fd, room, (size_t)len, 0), BIO_FLAGS_READ);
}

static int socket_write(BIO *bio, const char *data, int len)
{
    const struct ms_tls *tls = openssl->BIO_get_data(bio);
    return note_transfer(bio, send(tls->fd, data, (size_t)len, MSG_NOSIGNAL), BIO_FLAGS_WRITE);
}

static long socket_control(BIO *bio, int command, [[maybe_unused]] long number,
                           [[maybe_unused]] void *pointer)
{
    const struct ms_tls *tls = openssl->BIO_get_data(bio);
    return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && tls->ended);
}

static void set_up(void)
{
    openssl = ms_openssl();
    if (openssl == nullptr)
        return;
    socket_method =
        openssl->BIO_meth_new(openssl->BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "mailseek");
    if (socket_method == nullptr)
        return;
    openssl->BIO_meth_set_read(socket_method, socket_read);
    openssl->BIO_meth_set_write(socket_method, socket_write);
    openssl->BIO_meth_set_ctrl(socket_method, socket_control);
}

/* Empties the thread's queue of errors, which the program's own use of OpenSSL shares. */
static const char *take_reason(void)
{
    unsigned long code = openssl->ERR_peek_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerrordesc_np(ERR_GET_REASON(code))
                                                : openssl->ERR_reason_error_string(code);
    openssl->ERR_clear_error();
    return reason != nullptr ? reason : "no reason given";
}

static enum mailseek_status fail_file(const char *role, const char *path,
                                      struct mailseek_error *err)
{
    return ms_client_fail(err, MAILSEEK_INVALID, "cannot use the TLS %s in %s: %s", role, path,
                          take_reason());
}

static enum mailseek_status configure(SSL_CTX *ssl, const struct ms_tls_settings *settings,
                                      struct mailseek_error *err)
{
    openssl->SSL_CTX_ctrl(ssl, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, nullptr);
    openssl->SSL_CTX_ctrl(ssl, SSL_CTRL_MODE,
                          SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                              SSL_MODE_RELEASE_BUFFERS,
                          nullptr);
    /* A line or a message that was cut short shows by itself. */
    openssl->SSL_CTX_set_options(ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
    /* With no resumption, every connection is checked against today's authorities. */
    openssl->SSL_CTX_set_num_tickets(ssl, 0);
    openssl->SSL_CTX_set_verify(ssl, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    /* An encrypted key then fails, and nothing asks at a terminal. */
    openssl->SSL_CTX_set_default_passwd_cb_userdata(ssl, "");

    if (openssl->SSL_CTX_use_certificate_chain_file(ssl, settings->cert) != 1)
        return fail_file("certificate", settings->cert, err);
    if (openssl->SSL_CTX_use_PrivateKey_file(ssl, settings->key, SSL_FILETYPE_PEM) != 1 ||
        openssl->SSL_CTX_check_private_key(ssl) != 1)
        return fail_file("key", settings->key, err);
    if (openssl->SSL_CTX_load_verify_file(ssl, settings->ca) != 1)
        return fail_file("authorities", settings->ca, err);
    return MAILSEEK_OK;
}

enum mailseek_status ms_tls_context_new(const struct ms_tls_settings *settings,
                                        struct ms_tls_context **context_r,
                                        struct mailseek_error *err)
{
    *context_r = nullptr;
    if (settings->cert == nullptr || settings->key == nullptr || settings->ca == nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID, "TLS needs a certificate, its key and a CA");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    if (socket_method == nullptr)
        return ms_client_fail(err, MAILSEEK_INVALID,
                              "TLS needs OpenSSL 3, but " MS_OPENSSL_LIBRARY " cannot be loaded");
    struct ms_tls_context *context = *context_r = calloc(1, sizeof *context);
    if (context == nullptr)
        return ms_client_no_memory(err);

    openssl->ERR_clear_error();
    context->ssl = openssl->SSL_CTX_new(openssl->TLS_method());
    bool has_name = settings->server_name != nullptr && settings->server_name[0] != '\0';
    context->server_name = has_name ? strdup(settings->server_name) : nullptr;
    enum mailseek_status status =
        context->ssl == nullptr || (has_name && context->server_name == nullptr)
            ? ms_client_no_memory(err)
            : configure(context->ssl, settings, err);
    if (status != MAILSEEK_OK)
        ms_tls_context_free(context_r);
    return status;
}

void ms_tls_context_free(struct ms_tls_context **context)
{
    if (*context == nullptr)
        return;
    openssl->SSL_CTX_free((*context)->ssl);
    free((*context)->server_name);
    free(*context);
    *context = nullptr;
}

static bool expect_name(SSL *ssl, const char *name)
{
    if (openssl->X509_VERIFY_PARAM_set1_ip_asc(openssl->SSL_get0_param(ssl), name) == 1)
        return true;
    return openssl->SSL_set1_host(ssl, name) == 1 &&
           openssl->SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                             (void *)name) == 1;
}

static bool start_session(struct ms_tls *tls, const struct ms_tls_context *context,
                          const char *host)
{
    tls->ssl = openssl->SSL_new(context->ssl);
    BIO *bio = tls->ssl != nullptr ? openssl->BIO_new(socket_method) : nullptr;
    if (bio == nullptr)
        return false;
    openssl->BIO_set_data(bio, tls);
    openssl->BIO_set_init(bio, 1);
    openssl->SSL_set_bio(tls->ssl, bio, bio);
    if (host == nullptr) {
        openssl->SSL_set_accept_state(tls->ssl);
        return true;
    }
    openssl->SSL_set_connect_state(tls->ssl);
    return expect_name(tls->ssl, context->server_name != nullptr ? context->server_name : host);
}

struct ms_tls *ms_tls_new(const struct ms_tls_context *context, int fd, const char *host)
{
    struct ms_tls *tls = malloc(sizeof *tls);
    if (tls == nullptr)
        return nullptr;
    *tls = (struct ms_tls){.fd = fd, .awaited = POLLIN};
    if (!start_session(tls, context, host))
        ms_tls_free(&tls);
    return tls;
}

void ms_tls_free(struct ms_tls **tls)
{
    if (*tls == nullptr)
        return;
    openssl->SSL_free((*tls)->ssl);
    free(*tls);
    *tls = nullptr;
}

/* Turns what SSL_read() or SSL_write() gave into what recv() would. */
static ssize_t conclude(struct ms_tls *tls, int result)
{
    int error = openssl->SSL_get_error(tls->ssl, result);
    tls->awaited = error == SSL_ERROR_WANT_WRITE ? POLLOUT : POLLIN;
    if (result > 0)
        return result;
    if (error == SSL_ERROR_ZERO_RETURN)
        return 0;
    const char *reason = take_reason();
    if (error == SSL_ERROR_SSL && tls->failure == nullptr) {
        long verdict = openssl->SSL_get_verify_result(tls->ssl);
        tls->failure =
            verdict != X509_V_OK ? openssl->X509_verify_cert_error_string(verdict) : reason;
    }
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        errno = EAGAIN;
    else if (tls->failure != nullptr)
        errno = EPROTO;
    else
        errno = tls->socket_errno == EPIPE ? EPIPE : ECONNRESET;
    return -1;
}

static int one_record(size_t len)
{
    return len < MS_TLS_RECORD_BYTES ? (int)len : MS_TLS_RECORD_BYTES;
}

ssize_t ms_tls_recv(struct ms_tls *tls, void *room, size_t len)
{
    openssl->ERR_clear_error();
    return conclude(tls, openssl->SSL_read(tls->ssl, room, one_record(len)));
}

ssize_t ms_tls_send(struct ms_tls *tls, const void *data, size_t len)
{
    openssl->ERR_clear_error();
    ssize_t sent = conclude(tls, openssl->SSL_write(tls->ssl, data, one_record(len)));
    if (sent != 0)
        return sent;
    errno = EPIPE;
    return -1;
}

short ms_tls_awaited(const struct ms_tls *tls)
{
    return tls->awaited;
}

bool ms_tls_has_pending(const struct ms_tls *tls)
{
    return openssl->SSL_pending(tls->ssl) > 0;
}

const char *ms_tls_failure(const struct ms_tls *tls)
{
    return tls->failure;
}
