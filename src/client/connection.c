#include "client/connection.h"

#include <stdio.h>
#include <string.h>

#include "client/failure.h"
#include "proto/challenge.h"
#include "proto/line.h"

static enum mailseek_status receive_line(struct ms_wire *wire, struct ms_buffer *line,
                                         int64_t deadline, struct mailseek_error *err)
{
    char *end = nullptr;
    while (end == nullptr) {
        size_t start = line->len;
        MS_CLIENT_TRY(ms_wire_receive_some(wire, line, deadline, err));
        end = memchr(line->text + start, '\n', line->len - start);
        if (line->len - (end != nullptr) > MS_REPLY_LINE_MAX)
            return ms_client_fail(err, MAILSEEK_BAD_REPLY,
                                  "the reply is longer than %zu bytes; ask for fewer hits",
                                  MS_REPLY_LINE_MAX);
    }
    if (end != line->text + line->len - 1)
        return ms_client_fail(err, MAILSEEK_BAD_REPLY, "the peer sent more than one reply");
    *end = '\0';
    line->len--;
    return MAILSEEK_OK;
}

static bool starts_with_fields(const char *line, const char *fields)
{
    size_t len = strlen(fields);
    return strncmp(line, fields, len) == 0 && (line[len] == '\0' || line[len] == '\t');
}

enum mailseek_status ms_exchange_judge(const struct ms_exchange *exchange,
                                       struct mailseek_error *err)
{
    const char *line = exchange->reply.text;
    bool is_text = strlen(line) == exchange->reply.len;
    if (is_text && starts_with_fields(line, exchange->success))
        return MAILSEEK_OK;
    if (is_text && starts_with_fields(line, "NO"))
        return ms_client_fail(err, MAILSEEK_REFUSED, "%s",
                              line[2] != '\0' ? line + 3 : "refused with no reason");
    return ms_client_fail(err, MAILSEEK_BAD_REPLY,
                          "the reply is neither OK nor NO; is the peer a mailseek daemon?");
}

enum mailseek_status ms_connection_exchange(struct ms_wire *wire, struct ms_exchange *exchange,
                                            int64_t deadline, struct mailseek_error *err)
{
    MS_CLIENT_TRY(ms_wire_send_all(wire, exchange->request, exchange->request_len, deadline, err));
    MS_CLIENT_TRY(ms_wire_send_all(wire, exchange->payload, exchange->payload_len, deadline, err));
    MS_CLIENT_TRY(receive_line(wire, &exchange->reply, deadline, err));
    return ms_exchange_judge(exchange, err);
}

struct ms_exchange ms_exchange_hello(void)
{
    static const char request[] = MS_VERSION_REQUEST "\n";
    return (struct ms_exchange){request, sizeof request - 1, .success = MS_VERSION_REPLY};
}

/* Sends the verb with *token, and replaces that with the token of the reply. */
static enum mailseek_status trade_token(struct ms_wire *wire, const char *verb,
                                        struct ms_token *token, int64_t deadline,
                                        struct mailseek_error *err)
{
    char line[2 * sizeof *token];
    int len = snprintf(line, sizeof line, "%s\t%s\n", verb, token->text);
    struct ms_exchange exchange = {line, (size_t)len, .success = "OK"};
    enum mailseek_status status = ms_connection_exchange(wire, &exchange, deadline, err);
    if (status == MAILSEEK_OK && !ms_token_parse(exchange.reply.text, "OK", token))
        status = ms_client_fail(err, MAILSEEK_BAD_REPLY, "the reply to %s is malformed", verb);
    ms_buffer_clear(&exchange.reply);
    return status;
}

static enum mailseek_status prove_secret(struct ms_wire *wire, const char *secret, int64_t deadline,
                                         struct mailseek_error *err)
{
    struct ms_challenge challenge;
    if (!ms_token_draw(&challenge.client_nonce))
        return ms_client_fail(err, MAILSEEK_UNREACHABLE, "no random bytes: %m");
    challenge.daemon_nonce = challenge.client_nonce;
    MS_CLIENT_TRY(trade_token(wire, MS_CHALLENGE_VERB, &challenge.daemon_nonce, deadline, err));
    struct ms_token proof = ms_challenge_proof(&challenge, MS_SIDE_CLIENT, secret);
    MS_CLIENT_TRY(trade_token(wire, MS_PROVE_VERB, &proof, deadline, err));
    if (!ms_tokens_equal(proof, ms_challenge_proof(&challenge, MS_SIDE_DAEMON, secret)))
        return ms_client_fail(err, MAILSEEK_UNREACHABLE, "the peer does not know the secret");
    return MAILSEEK_OK;
}

static enum mailseek_status shake_hands(struct ms_wire *wire, const char *secret, int64_t deadline,
                                        struct mailseek_error *err)
{
    if (secret != nullptr)
        MS_CLIENT_TRY(prove_secret(wire, secret, deadline, err));
    struct ms_exchange hello = ms_exchange_hello();
    enum mailseek_status status = ms_connection_exchange(wire, &hello, deadline, err);
    ms_buffer_clear(&hello.reply);
    return status;
}

enum mailseek_status ms_connection_open(const struct ms_address *address,
                                        const struct ms_credentials *credentials, int64_t deadline,
                                        struct ms_wire *wire_r, struct mailseek_error *err)
{
    enum mailseek_status status = ms_wire_open(address, credentials->tls, deadline, wire_r, err);
    if (status != MAILSEEK_OK) {
        ms_wire_close(wire_r);
        return status;
    }
    struct mailseek_error cause;
    status = shake_hands(wire_r, credentials->secrets[0], deadline, &cause);
    if (status == MAILSEEK_OK)
        return MAILSEEK_OK;

    ms_wire_close(wire_r);
    if (status != MAILSEEK_BAD_REPLY && status != MAILSEEK_NO_MEMORY)
        status = MAILSEEK_UNREACHABLE; /* the caller's request was never sent */
    return ms_client_fail(err, status, "no handshake with %s: %s", address->text, cause.text);
}
