/* Lines of TAB-separated fields. The server speaks first:
 *
 *     < VERSION yarilo-auth-master 1 0
 *     < ...
 *     < DONE
 *     > USER id name
 *     < USER id name key=value ...   or   NOTFOUND id   or   FAIL id reason=text
 *
 * Values escape TAB, LF, NUL and backslash. `mail` is "driver:path[:INDEX=dir][:OTHER=...]". */
#include "service/users/userdb_wire.h"

#include "base/scope.h"
#include "client/deadline.h"
#include "client/wire.h"
#include "proto/line.h"

#define GREETING "VERSION\tyarilo-auth-master\t1\t"
#define REQUEST_ID "1"

enum {
    /* All that the server may say on one connection. */
    HEARD_MAX_BYTES = 1 << 20
};

struct link {
    struct ms_wire wire;
    int64_t deadline;
    struct ms_buffer heard;
    size_t taken; /* of those bytes, as lines */
};

static void link_close(struct link *link)
{
    ms_wire_close(&link->wire);
    ms_buffer_clear(&link->heard);
}

static enum ms_status dial(struct link *link, const char *address, const struct ms_tls_context *tls,
                           struct ms_error *err)
{
    g_autofree char *full = g_strconcat(*address == ':' ? "localhost" : "", address, nullptr);
    struct ms_address parsed;
    struct mailseek_error failure;
    if (ms_address_parse(full, &parsed, &failure) != MAILSEEK_OK ||
        ms_wire_open(&parsed, tls, link->deadline, &link->wire, &failure) != MAILSEEK_OK)
        return ms_fail(err, MS_FAILED, "%s", failure.text);
    return MS_OK;
}

/* The line lasts until the next call. */
static enum ms_status read_line(struct link *link, const char **line_r, struct ms_error *err)
{
    struct ms_buffer *heard = &link->heard;
    char *end = nullptr;
    for (size_t scanned = link->taken; end == nullptr; scanned = heard->len) {
        struct mailseek_error failure;
        if (heard->len > HEARD_MAX_BYTES)
            return ms_fail(err, MS_FAILED, "it says more than %d bytes", HEARD_MAX_BYTES);
        if (scanned == heard->len &&
            ms_wire_receive_some(&link->wire, heard, link->deadline, &failure) != MAILSEEK_OK)
            return ms_fail(err, MS_FAILED, "%s", failure.text);
        end = memchr(heard->text + scanned, '\n', heard->len - scanned);
    }
    *line_r = heard->text + link->taken;
    link->taken = (size_t)(end + 1 - heard->text);
    if (end > *line_r && end[-1] == '\r')
        end--;
    *end = '\0';
    return MS_OK;
}

static enum ms_status read_greeting(struct link *link, struct ms_error *err)
{
    const char *line;
    if (read_line(link, &line, err) != MS_OK)
        return ms_error_prefix(err, "no greeting (internal_tls is %s)",
                               link->wire.tls != nullptr ? "on" : "off");
    if (!g_str_has_prefix(line, GREETING))
        return ms_fail(err, MS_FAILED, "it is not a yarilo auth master of version 1");
    while (strcmp(line, "DONE") != 0)
        MS_TRY(read_line(link, &line, err));
    return MS_OK;
}

/* The first non-empty value of the key, still owned by `fields`, or NULL. */
static char *value_of(char **fields, const char *key)
{
    size_t len = strlen(key);
    for (; *fields != nullptr; fields++) {
        if (strncmp(*fields, key, len) == 0 && (*fields)[len] == '=' && (*fields)[len + 1] != '\0')
            return *fields + len + 1;
    }
    return nullptr;
}

/* Sets *member, unless it is set, to the key's value if there is one. */
static bool take_value(char **fields, const char *key, char **member)
{
    if (*member != nullptr || (*member = g_strdup(value_of(fields, key))) == nullptr)
        return true;
    size_t len;
    return ms_unescape(*member, &len) && len == strlen(*member);
}

/* Fills in what the separate keys have left open. */
static void take_location(const char *mail, struct ms_userdb_entry *entry)
{
    g_auto(GStrv) parts = g_strsplit(mail, ":", -1);
    char **path = parts;
    if (strpbrk(*parts, "/~%") == nullptr)
        entry->format = **path++ != '\0' ? g_strdup(*parts) : nullptr;
    if (*path == nullptr)
        return;
    if (entry->mail_path == nullptr && **path != '\0')
        entry->mail_path = g_strdup(*path);
    if (entry->index_dir == nullptr)
        entry->index_dir = g_strdup(value_of(path + 1, "INDEX"));
}

static enum ms_status parse_entry(char **pairs, struct ms_userdb_entry *entry, struct ms_error *err)
{
    g_autofree char *mail = nullptr;
    if (!take_value(pairs, "home", &entry->home) ||
        !take_value(pairs, "mail_path", &entry->mail_path) ||
        !take_value(pairs, "mail_inbox_path", &entry->inbox_path) ||
        !take_value(pairs, "index_dir", &entry->index_dir) || !take_value(pairs, "mail", &mail) ||
        !take_value(pairs, "mail_location", &mail)) {
        ms_userdb_entry_clear(entry);
        return ms_fail(err, MS_FAILED, "a path in its answer has a bad escape or a NUL");
    }
    if (mail != nullptr)
        take_location(mail, entry);
    return MS_OK;
}

enum ms_status ms_userdb_parse_answer(const char *line, struct ms_userdb_entry *entry,
                                      struct ms_error *err)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
    bool is_ours = g_strv_length(fields) >= 2 && strcmp(fields[1], REQUEST_ID) == 0;
    if (is_ours && strcmp(fields[0], "USER") == 0 && fields[2] != nullptr)
        return parse_entry(fields + 3, entry, err);
    if (is_ours && strcmp(fields[0], "NOTFOUND") == 0)
        return ms_fail(err, MS_NOT_FOUND, "no such user");
    if (is_ours && strcmp(fields[0], "FAIL") == 0) {
        const char *reason = value_of(fields + 2, "reason");
        return ms_fail(err, MS_FAILED, "it failed: %.200s",
                       reason != nullptr ? reason : "no reason");
    }
    return ms_fail(err, MS_FAILED, "its answer is not understood");
}

static enum ms_status request_user(struct link *link, const char *user, uint32_t timeout_ms,
                                   const char **answer_r, struct ms_error *err)
{
    link->deadline = ms_deadline_in(timeout_ms);
    g_autofree char *request = g_strdup_printf("USER\t" REQUEST_ID "\t%s\n", user);
    struct mailseek_error failure;
    if (ms_wire_send_all(&link->wire, request, strlen(request), link->deadline, &failure) !=
        MAILSEEK_OK)
        return ms_fail(err, MS_FAILED, "%s", failure.text);
    return read_line(link, answer_r, err);
}

enum ms_status ms_userdb_ask(const char *address, const struct ms_tls_context *tls,
                             const char *user, struct ms_userdb_deadlines deadlines,
                             struct ms_userdb_entry *entry_r, struct ms_error *err)
{
    *entry_r = (struct ms_userdb_entry){};
    MS_AUTO(link_close)
    struct link link = {MS_WIRE_CLOSED, .deadline = ms_deadline_in(deadlines.connect_ms)};
    MS_TRY(dial(&link, address, tls, err));
    MS_TRY(read_greeting(&link, err));
    const char *answer;
    MS_TRY(request_user(&link, user, deadlines.answer_ms, &answer, err));
    return ms_userdb_parse_answer(answer, entry_r, err);
}

void ms_userdb_entry_clear(struct ms_userdb_entry *entry)
{
    g_free(entry->home);
    g_free(entry->format);
    g_free(entry->mail_path);
    g_free(entry->inbox_path);
    g_free(entry->index_dir);
    *entry = (struct ms_userdb_entry){};
}
