#include "handler/handler.h"

#include "handler/capability.h"
#include "handler/declare_verb.h"
#include "handler/failure_log.h"
#include "handler/label_verbs.h"
#include "handler/lookup_query.h"
#include "handler/reply.h"
#include "handler/reports.h"
#include "handler/saved_verbs.h"
#include "handler/search_options.h"
#include "handler/search_reply.h"
#include "handler/watch_verb.h"
#include "proto/line.h"
#include "query/parse.h"
#include "service/indexing/push.h"
#include "service/indexing/reindex.h"
#include "service/personal/answers.h"
#include "service/personal/labelling.h"

void ms_reply_ok(GString *reply)
{
    g_string_append(reply, "OK\n");
}

void ms_reply_no(GString *reply, const char *text)
{
    /* The text may hold a file's name in any bytes, or have been cut inside a character. */
    g_autofree char *line = g_utf8_make_valid(text, -1);
    for (char *next = line; *next != '\0'; next++) {
        if (g_ascii_iscntrl(*next))
            *next = ' ';
    }
    g_string_append_printf(reply, "NO\t%s\n", line);
}

void ms_reply_at_once(const struct ms_config *config, const struct ms_request *request,
                      GString *reply)
{
    g_string_append(reply, request->verb == MS_VERB_VERSION ? MS_VERSION_REPLY : "OK");
    if (request->verb == MS_VERB_CAPABILITY)
        ms_serve_capability(config, reply);
    else if (request->verb == MS_VERB_PREPEND)
        ms_reply_pushed_only(config, reply);
    g_string_append_c(reply, '\n');
}

/* One request being served. The functions below append the fields that follow "OK". */
struct call {
    struct ms_service *service;
    const struct ms_request *request;
    GString *reply;
    bool more; /* the work is not done yet */
};

static enum ms_status serve_status(const struct call *call, struct ms_error *err)
{
    uint32_t checkpoint;
    uint32_t checksum;
    MS_TRY(ms_service_checkpoint(call->service, call->request->user, &call->request->mailbox,
                                 &checkpoint, &checksum, err));
    g_string_append_printf(call->reply, "\t%u\t%u", checkpoint, checksum);
    return MS_OK;
}

static enum ms_status serve_lookup(const struct call *call, struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_lookup_query_decode(call->request->query, &query, err));
    struct ms_search search = {
        .mailbox = &call->request->mailbox,
        .query = query,
        .indexed_only = true,
        .reply = MS_REPLY_SCORES,
    };
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    MS_TRY(ms_service_search(call->service, call->request->user, &search, &result, err));
    ms_lookup_reply(result, call->reply);
    return MS_OK;
}

/* Spares a client that will wait for the index anyway the scan of what is not in it yet. */
static enum ms_status report_lag(const struct call *call, uint32_t min_checkpoint, bool *lags_r,
                                 struct ms_error *err)
{
    const struct ms_mailbox_ref *mailbox = ms_request_folder(call->request);
    if (mailbox == nullptr)
        return ms_fail(err, MS_INVALID, "SEARCH option min_checkpoint needs a folder");
    uint32_t checkpoint;
    uint32_t checksum;
    MS_TRY(ms_service_checkpoint(call->service, call->request->user, mailbox, &checkpoint,
                                 &checksum, err));
    *lags_r = checkpoint < min_checkpoint;
    if (*lags_r) {
        ms_reply_text(call->reply, "folder", mailbox->name);
        ms_reply_number(call->reply, "checkpoint", checkpoint);
    }
    return MS_OK;
}

struct search_call {
    const struct call *call;
    const struct ms_search *search;
};

static enum ms_status run_search(void *context, GString *reply, bool *is_settled_r,
                                 struct ms_error *err)
{
    const struct call *call = ((struct search_call *)context)->call;
    const struct ms_search *search = ((struct search_call *)context)->search;
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    MS_TRY(ms_service_search(call->service, call->request->user, search, &result, err));
    if (search->reply == MS_REPLY_HITS)
        ms_reply_pushed_only(ms_service_config(call->service), reply);
    ms_search_reply(result, search->reply, reply);
    *is_settled_r = result->unsettled == 0;
    return MS_OK;
}

/* What a kept reply is known by: the fields after the user, as on the wire. The caller frees it. */
static char *question_of(const struct ms_request *request)
{
    GString *question = g_string_new(nullptr);
    for (char **field = request->fields + 2; *field != nullptr; field++)
        ms_reply_escaped(g_string_append_c(question, '\t'), *field);
    return g_string_free(question, FALSE);
}

static enum ms_status serve_search(const struct call *call, struct ms_error *err)
{
    struct ms_search_options options;
    MS_TRY(ms_search_options_parse(call->request->options, &options, err));
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_query_parse(call->request->query, &query, err));
    bool lags = false;
    if (options.min_checkpoint > 0)
        MS_TRY(report_lag(call, options.min_checkpoint, &lags, err));
    if (lags)
        return MS_OK;

    options.search.mailbox = ms_request_folder(call->request);
    options.search.query = query;
    struct search_call search = {call, &options.search};
    if (!ms_query_has_filter(query, MS_FILTER_SAVED))
        return run_search(&search, call->reply, &(bool){false}, err);
    g_autofree char *question = question_of(call->request);
    return ms_service_answer(call->service, call->request->user, question, run_search, &search,
                             call->reply, err);
}

static enum ms_status serve_expunge(const struct call *call, struct ms_error *err)
{
    const struct ms_request *request = call->request;
    MS_AUTO_UIDS struct ms_uids uids = {};
    ms_uids_add(&uids, request->uid);
    return ms_service_expunge(call->service, request->user, &request->mailbox, &uids, err);
}

static enum ms_status serve_folders(const struct call *call, struct ms_error *err)
{
    struct ms_user_status status;
    MS_TRY(ms_service_status(call->service, call->request->user, ms_request_folder(call->request),
                             &status, err));
    g_autoptr(GArray) folders = status.folders;
    ms_reply_number(call->reply, "index_bytes", status.index_bytes);
    ms_reply_pushed_only(ms_service_config(call->service), call->reply);
    for (size_t i = 0; i < folders->len; i++) {
        const struct ms_folder_status *folder = &g_array_index(folders, struct ms_folder_status, i);
        ms_reply_folder(call->reply, folder->name, &folder->id, folder->checkpoint);
        ms_reply_number(call->reply, "last_uid", folder->last_uid);
        ms_reply_number(call->reply, "indexed", folder->indexed);
        ms_reply_number(call->reply, "pending", folder->pending);
    }
    return MS_OK;
}

static enum ms_status serve_delete_user(const struct call *call, struct ms_error *err)
{
    MS_TRY(ms_service_delete_user(call->service, call->request->user, err));
    if (!call->request->personal)
        return MS_OK;
    return ms_service_delete_personal(call->service, call->request->user, err);
}

static enum ms_status serve(struct call *call, struct ms_error *err)
{
    const struct ms_request *request = call->request;
    switch (request->verb) {
    case MS_VERB_STATUS:
        return serve_status(call, err);
    case MS_VERB_LOOKUP:
        return serve_lookup(call, err);
    case MS_VERB_EXPUNGE:
        return serve_expunge(call, err);
    case MS_VERB_RESCAN:
        return ms_service_rescan(call->service, request->user, ms_request_folder(request), err);
    case MS_VERB_OPTIMIZE:
        return ms_service_tidy(call->service, request->user, true, &call->more, err);
    case MS_VERB_SEARCH:
        return serve_search(call, err);
    case MS_VERB_FOLDERS:
        return serve_folders(call, err);
    case MS_VERB_CHECK:
        return ms_service_check(call->service, request->user, err);
    case MS_VERB_DECLARE:
        return ms_serve_declare(call->service, request, call->reply, err);
    case MS_VERB_DELETEFOLDER:
        return ms_service_delete_folder(call->service, request->user, &request->mailbox, err);
    case MS_VERB_RENAMEFOLDER:
        return ms_service_rename_folder(call->service, request->user, &request->mailbox,
                                        request->options[0], err);
    case MS_VERB_DELETEUSER:
    case MS_VERB_PRUNE:
        return serve_delete_user(call, err);
    case MS_VERB_REBUILD:
        return ms_service_rebuild(call->service, request->user, ms_request_folder(request), err);
    case MS_VERB_COMPACT:
        return ms_service_compact(call->service, request->user, &request->mailbox, &call->more,
                                  err);
    case MS_VERB_DETAILS:
        return ms_serve_details(call->service, request, call->reply, err);
    case MS_VERB_SKIPPED:
        return ms_serve_skipped(call->service, request, call->reply, err);
    case MS_VERB_SHOW:
        return ms_serve_show(call->service, request, call->reply, err);
    case MS_VERB_WHY:
        return ms_serve_why(call->service, request, call->reply, err);
    case MS_VERB_FLAGS:
    case MS_VERB_LABEL:
    case MS_VERB_LABELS:
    case MS_VERB_EXPORT:
    case MS_VERB_IMPORT:
        return ms_serve_label_verb(call->service, request, call->reply, err);
    case MS_VERB_SAVE:
    case MS_VERB_UNSAVE:
    case MS_VERB_SAVED:
        return ms_serve_saved_verb(call->service, request, call->reply, err);
    case MS_VERB_WATCH:
        return ms_serve_watch(call->service, request, call->reply, err);
    case MS_VERB_PUSH:
    case MS_VERB_CAPABILITY:
    case MS_VERB_QUEUE:
    case MS_VERB_REPLICAS:
    case MS_VERB_VERSION:
    case MS_VERB_INDEX:
    case MS_VERB_PREPEND:
        break;
    }
    return ms_fail(err, MS_INVALID, "%s is not for a worker", ms_verb_name(request->verb));
}

enum ms_handled ms_handle(struct ms_service *service, const struct ms_request *request,
                          GString *reply)
{
    struct call call = {.service = service, .request = request, .reply = reply};
    struct ms_error err;
    size_t start = reply->len;
    g_string_append(reply, "OK");
    enum ms_status status = serve(&call, &err);
    if (status == MS_OK && !call.more) {
        g_string_append_c(reply, '\n');
        return MS_HANDLED_DONE;
    }

    g_string_truncate(reply, start);
    if (status == MS_OK)
        return MS_HANDLED_AGAIN;
    if (status == MS_BUSY)
        return MS_HANDLED_BUSY;
    ms_log_failed_request(request, status, err.text);
    ms_reply_no(reply, err.text);
    return MS_HANDLED_DONE;
}

enum ms_status ms_refresh_saved(struct ms_service *service, const char *user, struct ms_error *err)
{
    g_autoptr(GPtrArray) questions = nullptr;
    MS_TRY(ms_service_kept_questions(service, user, &questions, err));
    for (guint i = 0; i < questions->len; i++) {
        g_autoptr(GString) line = g_string_new("SEARCH\t");
        ms_reply_escaped(line, user);
        g_string_append(line, questions->pdata[i]);
        MS_AUTO(ms_request_clear) struct ms_request request = {};
        MS_TRY(ms_request_parse(line->str, line->len, &request, err));
        g_autoptr(GString) reply = g_string_new(nullptr);
        ms_handle(service, &request, reply);
    }
    return MS_OK;
}
