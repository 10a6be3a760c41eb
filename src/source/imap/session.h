/* One logged-in connection, which runs one command at a time. */
#pragma once

#include "source/imap/stream.h"
#include "source/imap/syntax.h"

struct ms_imap_session {
    struct ms_imap_stream *stream;
    uint32_t last_tag;
    bool broken; /* out of step with the server: it can only be closed */
    bool offers_esearch;
    char *examined; /* the server's name for the open folder, or NULL */
    uint32_t uidvalidity;

    /* Of the last command: */
    bool refused;  /* with NO */
    char code[32]; /* as in "NO [NONEXISTENT]", in upper case; or "" */
};

struct ms_imap_command {
    const char *verb;
    const char *strings[2]; /* follow the verb; any text, or NULL */
    const char *rest;       /* follows them as it is, or NULL */
    const char *secret;     /* a line to send when the server asks for more, or NULL */
    size_t max_bytes;       /* of the whole answer; 0 for a bound that suits all without mail */
    /* Gets each untagged response, after its "*". Returns false if it is malformed. May be NULL. */
    bool (*on_response)(struct ms_imap_cursor *response, void *context);
    void *context;
};

/* MS_OK if the server says OK, MS_LIMIT if it announces a string larger than any message that we
 * read, and otherwise MS_FAILED. */
enum ms_status ms_imap_session_run(struct ms_imap_session *session,
                                   const struct ms_imap_command *command, struct ms_error *err);

/* Takes over the stream. The caller owns the session. */
struct ms_imap_session *ms_imap_session_new(struct ms_imap_stream *stream);
/* Never waits. */
void ms_imap_session_close(struct ms_imap_session **session);
