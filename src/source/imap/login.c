#include "source/imap/login.h"

#include "base/scope.h"

struct capabilities {
    bool plain;
    bool login_disabled;
    bool esearch;
};

static bool on_capability(struct ms_imap_cursor *response, void *context)
{
    struct capabilities *offered = context;
    if (!ms_imap_take_word(response, "CAPABILITY"))
        return true;
    while (!ms_imap_at_end(response)) {
        if (ms_imap_take_word(response, "AUTH=PLAIN"))
            offered->plain = true;
        else if (ms_imap_take_word(response, "LOGINDISABLED"))
            offered->login_disabled = true;
        else if (ms_imap_take_word(response, "ESEARCH"))
            offered->esearch = true;
        else if (!ms_imap_skip_value(response))
            return false;
    }
    return true;
}

static enum ms_status ask_capabilities(struct ms_imap_session *session,
                                       struct capabilities *offered_r, struct ms_error *err)
{
    *offered_r = (struct capabilities){};
    struct ms_imap_command command = {"CAPABILITY", .on_response = on_capability,
                                      .context = offered_r};
    return ms_imap_session_run(session, &command, err);
}

/* RFC 4616: whose account it is, who logs in, and the password. */
static char *encode_plain(const char *master, const char *user, const char *password)
{
    g_autoptr(GString) message = g_string_new(nullptr);
    const char *parts[] = {master != nullptr ? user : "", master != nullptr ? master : user,
                           password};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(message, parts[i], (gssize)strlen(parts[i]) + 1);
    char *encoded = g_base64_encode((const guchar *)message->str, message->len - 1);
    explicit_bzero(message->str, message->len);
    return encoded;
}

static enum ms_status send_password(struct ms_imap_session *session,
                                    const struct ms_imap_command *command, struct ms_error *err)
{
    static const char *const telling_codes[] = {
        "AUTHENTICATIONFAILED", "AUTHORIZATIONFAILED", "CONTACTADMIN", "EXPIRED", "LIMIT",
        "PRIVACYREQUIRED",      "UNAVAILABLE",         nullptr};
    struct ms_error unsafe;
    if (ms_imap_session_run(session, command, &unsafe) == MS_OK)
        return MS_OK;
    if (ms_imap_stream_timed_out(session->stream))
        return ms_fail(err, MS_FAILED, "the server did not answer the login in time");
    if (g_strv_contains(telling_codes, session->code))
        return ms_fail(err, MS_FAILED, "the server refused the login (%s)", session->code);
    return ms_fail(err, MS_FAILED, "the server refused the login");
}

enum ms_status ms_imap_log_in(struct ms_imap_session *session,
                              const struct ms_imap_settings *settings, const char *user,
                              const char *password, struct ms_error *err)
{
    struct capabilities offered;
    MS_TRY(ask_capabilities(session, &offered, err));
    /* LOGIN would open the master's own account. */
    if (!offered.plain && (offered.login_disabled || settings->master_user != nullptr))
        return ms_fail(err, MS_FAILED, "the server does not offer AUTH=PLAIN on this connection");

    MS_AUTO(ms_password_free) char *secret = encode_plain(settings->master_user, user, password);
    struct ms_imap_command plain = {"AUTHENTICATE PLAIN", .secret = secret};
    struct ms_imap_command login = {"LOGIN", .strings = {user, password}};
    MS_TRY(send_password(session, offered.plain ? &plain : &login, err));

    /* Servers offer more to those who are logged in. */
    MS_TRY(ask_capabilities(session, &offered, err));
    session->offers_esearch = offered.esearch;
    return MS_OK;
}
