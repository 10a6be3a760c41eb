#include "handler/watch_verb.h"

#include "handler/option.h"
#include "handler/reply.h"
#include "service/personal/watch.h"

static enum ms_status read_options(char *const *fields, struct ms_watch *watch,
                                   struct ms_error *err)
{
    for (size_t i = 0; fields[i] != nullptr; i++) {
        uint32_t wait_ms;
        if (!ms_option_text(fields[i], "cursor", &watch->since) &&
            !ms_option_switch(fields[i], "strict", &watch->strict) &&
            !ms_option_number(fields[i], "wait_ms", &wait_ms))
            return ms_fail(err, MS_INVALID, "WATCH option number %zu is unknown or malformed",
                           i + 1);
    }
    return MS_OK;
}

enum ms_status ms_serve_watch(struct ms_service *service, const struct ms_request *request,
                              GString *reply, struct ms_error *err)
{
    MS_AUTO(ms_watch_clear)
    struct ms_watch watch = {
        .mailbox = ms_request_folder(request), .query = request->query, .since = ""};
    MS_TRY(read_options(request->options, &watch, err));
    MS_TRY(ms_service_watch(service, request->user, &watch, err));
    ms_reply_number(reply, "changed", strcmp(watch.cursor, watch.since) != 0);
    ms_reply_text(reply, "cursor", watch.cursor);
    ms_reply_number(reply, "reset", watch.is_reset);
    for (guint i = 0; i < watch.changes->len; i++) {
        const struct ms_watch_folder *folder =
            &g_array_index(watch.changes, struct ms_watch_folder, i);
        ms_reply_text(reply, "folder", folder->name);
        ms_reply_text(reply, "guid", folder->id.guid);
        ms_reply_number(reply, "uidvalidity", folder->id.uidvalidity);
        ms_reply_uids(reply, "removed", &folder->removed);
        ms_reply_uids(reply, "added", &folder->added);
        ms_reply_uids(reply, "maybe", &folder->maybe);
    }
    return MS_OK;
}
