/* One request: its line is built field by field and then sent. A bad argument sticks, and is
 * reported by ms_call_run(). */
#pragma once

#include "client/client.h"

enum ms_call_style {
    MS_CALL_PLAIN,   /* yarilo's verbs, which know no escapes */
    MS_CALL_ESCAPED, /* ours */
};

struct ms_call {
    struct mailseek *client;
    const char *user; /* whose owner gets it; NULL for any replica */
    enum ms_call_style style;
    uint32_t timeout_ms; /* the client's call_timeout_ms, unless the caller changes it */
    const char *mistake; /* the first bad argument */
    struct ms_buffer request;
    const void *payload; /* raw bytes that follow the line */
    size_t payload_len;
    struct ms_buffer reply; /* after MAILSEEK_OK, the whole line */
    char *fields;           /* the part of it after "OK" and a TAB; NULL if there is none */
};

struct ms_call ms_call_begin(struct mailseek *client, const char *verb, enum ms_call_style style,
                             const char *user);
void ms_call_clear(struct ms_call *call);
#define MS_AUTO_CALL [[gnu::cleanup(ms_call_clear)]]

/* Does nothing if the condition holds. */
void ms_call_require(struct ms_call *call, bool condition, const char *mistake);

void ms_call_add_text(struct ms_call *call, const char *text);
/* The same, as the rest of the last field. */
void ms_call_append_text(struct ms_call *call, const char *text);
/* `prefix` is "" for a plain number, or "name=" for an option. */
void ms_call_add_number(struct ms_call *call, const char *prefix, uint32_t number);
void ms_call_add_mailbox(struct ms_call *call, const struct mailseek_mailbox *mailbox);
/* The same for a folder that is given by its GUID alone. */
void ms_call_add_guid(struct ms_call *call, const struct mailseek_mailbox *mailbox);
/* As ms_call_add_mailbox(), but NULL means all folders. */
void ms_call_add_scope(struct ms_call *call, const struct mailseek_mailbox *mailbox);

/* Checks the line and adds its LF, for a caller that sends it itself. */
enum mailseek_status ms_call_end_line(struct ms_call *call, struct mailseek_error *err);
enum mailseek_status ms_call_run(struct ms_call *call, struct mailseek_error *err);
/* Uses up the reply's fields as far as "key=", and returns its value, or NULL. */
char *ms_call_find_field(struct ms_call *call, const char *key);
