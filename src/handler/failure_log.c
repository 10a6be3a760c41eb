#include "handler/failure_log.h"

#include "base/log.h"

enum {
    /* A refused name may be as long as a request. */
    NAME_SHOWN_BYTES = 255
};

static char *shown_name(const char *name)
{
    return name != nullptr && name[0] != '\0' ? g_strndup(name, NAME_SHOWN_BYTES) : nullptr;
}

void ms_log_failed_request(const struct ms_request *request, enum ms_status status,
                           const char *text)
{
    /* Apart, so that a confused client cannot hide our own failures. */
    static struct ms_log_limit ours;
    static struct ms_log_limit theirs;
    if (request->fields == nullptr) {
        ms_log_limited(&theirs, MS_LOG_INFO, "malformed request", nullptr);
        return;
    }
    bool is_bad_input = status == MS_INVALID || status == MS_LIMIT;
    if (is_bad_input && request->query != nullptr)
        text = "not accepted; the reply says why";
    g_autofree char *user = shown_name(request->user);
    g_autofree char *folder = shown_name(request->mailbox.name);
    ms_log_limited(is_bad_input || status == MS_NOT_FOUND ? &theirs : &ours, MS_LOG_INFO,
                   "request failed", "verb", ms_verb_name(request->verb), "user", user, "folder",
                   folder, "error", text, nullptr);
}
