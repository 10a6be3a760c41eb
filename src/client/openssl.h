/* The functions of OpenSSL 3 that we call, from a library that is loaded at first use. */
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#define MS_OPENSSL_LIBRARY "libssl.so.3"

/* clang-format off */
#define MS_OPENSSL_FUNCTIONS(X) \
    X(BIO_clear_flags) \
    X(BIO_get_data) \
    X(BIO_get_new_index) \
    X(BIO_meth_new) \
    X(BIO_meth_set_ctrl) \
    X(BIO_meth_set_read) \
    X(BIO_meth_set_write) \
    X(BIO_new) \
    X(BIO_set_data) \
    X(BIO_set_flags) \
    X(BIO_set_init) \
    X(ERR_clear_error) \
    X(ERR_peek_error) \
    X(ERR_reason_error_string) \
    X(SSL_CTX_check_private_key) \
    X(SSL_CTX_ctrl) \
    X(SSL_CTX_free) \
    X(SSL_CTX_load_verify_file) \
    X(SSL_CTX_new) \
    X(SSL_CTX_set_default_passwd_cb_userdata) \
    X(SSL_CTX_set_num_tickets) \
    X(SSL_CTX_set_options) \
    X(SSL_CTX_set_verify) \
    X(SSL_CTX_use_PrivateKey_file) \
    X(SSL_CTX_use_certificate_chain_file) \
    X(SSL_ctrl) \
    X(SSL_free) \
    X(SSL_get0_param) \
    X(SSL_get_error) \
    X(SSL_get_verify_result) \
    X(SSL_new) \
    X(SSL_pending) \
    X(SSL_read) \
    X(SSL_set1_host) \
    X(SSL_set_accept_state) \
    X(SSL_set_bio) \
    X(SSL_set_connect_state) \
    X(SSL_write) \
    X(TLS_method) \
    X(X509_VERIFY_PARAM_set1_ip_asc) \
    X(X509_verify_cert_error_string)
/* clang-format on */

struct ms_openssl {
#define MS_OPENSSL_MEMBER(name) typeof(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    MS_OPENSSL_FUNCTIONS(MS_OPENSSL_MEMBER)
};

/* NULL if the library cannot be loaded. */
const struct ms_openssl *ms_openssl(void);
