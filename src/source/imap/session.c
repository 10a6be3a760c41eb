#include "source/imap/session.h"

#include "base/scope.h"
#include "source/source.h"

enum {
    /* Room for the names of 100,000 folders. */
    ANSWER_MAX_BYTES = 16 << 20,
    QUOTED_REASON_MAX_BYTES = 160,
    TAG_BYTES = sizeof "m4294967295",
};

struct exchange {
    struct ms_imap_session *session;
    const struct ms_imap_command *command;
    char tag[TAG_BYTES];
    GQueue pieces;     /* of the command; the server asks for each but the first */
    GString *response; /* the one in hand */
};

struct ms_imap_session *ms_imap_session_new(struct ms_imap_stream *stream)
{
    struct ms_imap_session *session = g_new0(struct ms_imap_session, 1);
    session->stream = stream;
    return session;
}

void ms_imap_session_close(struct ms_imap_session **session)
{
    if (*session == nullptr)
        return;
    if (!(*session)->broken) {
        struct ms_error ignored;
        (void)ms_imap_stream_write((*session)->stream, "bye LOGOUT\r\n", &ignored);
    }
    ms_imap_stream_close(&(*session)->stream);
    g_free((*session)->examined);
    g_clear_pointer(session, g_free);
}

static void end_piece(struct exchange *exchange, GString *piece)
{
    g_queue_push_tail(&exchange->pieces, g_strconcat(piece->str, "\r\n", nullptr));
    explicit_bzero(piece->str, piece->len);
    g_string_truncate(piece, 0);
}

/* Plain ASCII goes in quotes, and anything else as a literal, so no text can end the command. */
static void add_string(struct exchange *exchange, GString *piece, const char *text)
{
    if (!g_str_is_ascii(text) || strpbrk(text, "\r\n") != nullptr) {
        g_string_append_printf(piece, " {%zu}", strlen(text));
        end_piece(exchange, piece);
        g_string_append(piece, text);
        return;
    }
    g_string_append(piece, " \"");
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(piece, '\\');
        g_string_append_c(piece, *text);
    }
    g_string_append_c(piece, '"');
}

static void compose(struct exchange *exchange)
{
    const struct ms_imap_command *command = exchange->command;
    g_snprintf(exchange->tag, TAG_BYTES, "m%u", ++exchange->session->last_tag);
    g_autoptr(GString) piece = g_string_new(nullptr);
    g_string_printf(piece, "%s %s", exchange->tag, command->verb);
    for (size_t i = 0; i < G_N_ELEMENTS(command->strings) && command->strings[i] != nullptr; i++)
        add_string(exchange, piece, command->strings[i]);
    if (command->rest != nullptr)
        g_string_append_printf(piece, " %s", command->rest);
    end_piece(exchange, piece);
    if (command->secret != nullptr)
        end_piece(exchange, g_string_append(piece, command->secret));
}

static enum ms_status send_piece(struct exchange *exchange, struct ms_error *err)
{
    MS_AUTO(ms_password_free) char *piece = g_queue_pop_head(&exchange->pieces);
    if (piece == nullptr)
        return ms_fail(err, MS_FAILED, "the server asks for more than the command has");
    return ms_imap_stream_write(exchange->session->stream, piece, err);
}

/* Covers the response from `start` on. */
static struct ms_imap_cursor cursor_of(const GString *response, size_t start)
{
    struct ms_imap_cursor cursor = {response->str + start, response->str + response->len - 1};
    if (cursor.end > cursor.next && cursor.end[-1] == '\r')
        cursor.end--;
    return cursor;
}

/* The other responses end in free text, where braces mean nothing. */
static bool can_hold_literals(struct ms_imap_cursor line)
{
    return ms_imap_take_char(&line, '*') && !ms_imap_take_word(&line, "OK") &&
           !ms_imap_take_word(&line, "NO") && !ms_imap_take_word(&line, "BAD") &&
           !ms_imap_take_word(&line, "BYE");
}

static enum ms_status read_response(struct ms_imap_stream *stream, GString *response,
                                    struct ms_error *err)
{
    MS_TRY(ms_imap_stream_read_line(stream, g_string_truncate(response, 0), err));
    struct ms_imap_cursor line = cursor_of(response, 0);
    if (!can_hold_literals(line))
        return MS_OK;
    uint64_t size;
    while (ms_imap_announces_literal(line.next, (size_t)(line.end - line.next), &size)) {
        if (size > MS_MESSAGE_MAX_BYTES)
            return ms_fail(err, MS_LIMIT, "the server announces more than %zu MiB",
                           MS_MESSAGE_MAX_BYTES >> 20);
        MS_TRY(ms_imap_stream_read(stream, size, response, err));
        size_t start = response->len;
        MS_TRY(ms_imap_stream_read_line(stream, response, err));
        line = cursor_of(response, start);
    }
    return MS_OK;
}

static void note_code(struct ms_imap_session *session, struct ms_imap_cursor text)
{
    size_t len = 0;
    if (ms_imap_take_char(&text, '[')) {
        while (len + 1 < sizeof session->code && text.next < text.end &&
               g_ascii_isalpha(*text.next))
            session->code[len++] = g_ascii_toupper(*text.next++);
    }
    session->code[len] = '\0';
}

/* `result` follows the tag. */
static enum ms_status conclude(const struct exchange *exchange, struct ms_imap_cursor result,
                               struct ms_error *err)
{
    struct ms_imap_session *session = exchange->session;
    bool accepted = ms_imap_take_word(&result, "OK");
    session->refused = !accepted && ms_imap_take_word(&result, "NO");
    session->broken = !accepted && !session->refused;
    note_code(session, result);
    if (accepted)
        return MS_OK;
    ms_imap_at_end(&result);
    g_autofree char *reason =
        g_strndup(result.next, MIN((size_t)(result.end - result.next), QUOTED_REASON_MAX_BYTES));
    for (char *c = reason; *c != '\0'; c++)
        *c = g_ascii_isprint(*c) ? *c : '?';
    return ms_fail(err, MS_FAILED, "the server refused %s: %s", exchange->command->verb, reason);
}

static enum ms_status converse(struct exchange *exchange, struct ms_error *err)
{
    const struct ms_imap_command *command = exchange->command;
    MS_TRY(send_piece(exchange, err));
    for (;;) {
        MS_TRY(read_response(exchange->session->stream, exchange->response, err));
        struct ms_imap_cursor response = cursor_of(exchange->response, 0);
        if (ms_imap_take_word(&response, exchange->tag))
            return conclude(exchange, response, err);
        if (ms_imap_take_char(&response, '+'))
            MS_TRY(send_piece(exchange, err));
        else if (!ms_imap_take_char(&response, '*') ||
                 (command->on_response != nullptr &&
                  !command->on_response(&response, command->context)))
            return ms_fail(err, MS_FAILED, "the server's answer to %s is malformed", command->verb);
    }
}

static void forget_piece(void *piece)
{
    ms_password_free((char **)&piece);
}

enum ms_status ms_imap_session_run(struct ms_imap_session *session,
                                   const struct ms_imap_command *command, struct ms_error *err)
{
    g_autoptr(GString) response = g_string_new(nullptr);
    struct exchange exchange = {.session = session, .command = command, .response = response};
    compose(&exchange);
    session->broken = true; /* until the server has concluded */
    session->refused = false;
    session->code[0] = '\0';
    ms_imap_stream_begin(session->stream,
                         command->max_bytes != 0 ? command->max_bytes : ANSWER_MAX_BYTES);
    enum ms_status status = converse(&exchange, err);
    g_queue_clear_full(&exchange.pieces, forget_piece);
    return status;
}
