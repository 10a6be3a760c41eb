#include "handler/saved_verbs.h"

#include "handler/reply.h"
#include "handler/search_options.h"
#include "service/personal/saved.h"

/* The query is followed by the name and the options. */
static enum ms_status serve_save(struct ms_service *service, const struct ms_request *request,
                                 struct ms_error *err)
{
    struct ms_search_options options;
    MS_TRY(ms_search_options_parse(request->options + 1, &options, err));
    const struct ms_search *search = &options.search;
    if (search->reply != MS_REPLY_UIDS || search->offset > 0 || search->snippets ||
        search->explain || options.min_checkpoint > 0)
        return ms_fail(err, MS_INVALID,
                       "a saved search takes only the options strict, sort and limit");
    if (search->sort == MS_SORT_DATE && search->limit == 0)
        return ms_fail(err, MS_INVALID,
                       "a saved search's order says which hits its limit keeps; give a limit too");
    struct ms_saved saved = {request->options[0], (char *)request->query, search->strict,
                             search->limit, search->sort};
    return ms_service_save(service, request->user, &saved, err);
}

static enum ms_status serve_list(struct ms_service *service, const char *user, GString *reply,
                                 struct ms_error *err)
{
    g_autoptr(GArray) list = nullptr;
    MS_TRY(ms_service_list_saved(service, user, &list, err));
    for (guint i = 0; i < list->len; i++) {
        const struct ms_saved *saved = &g_array_index(list, struct ms_saved, i);
        ms_reply_text(reply, "saved", saved->name);
        ms_reply_text(reply, "query", saved->query);
        ms_reply_number(reply, "strict", saved->strict);
        if (saved->limit == 0)
            continue;
        ms_reply_number(reply, "limit", saved->limit);
        ms_reply_text(reply, "sort", saved->sort == MS_SORT_DATE ? "date" : "relevance");
    }
    return MS_OK;
}

enum ms_status ms_serve_saved_verb(struct ms_service *service, const struct ms_request *request,
                                   GString *reply, struct ms_error *err)
{
    if (ms_request_folder(request) != nullptr)
        return ms_fail(err, MS_INVALID, "a saved search has no folder; put in:FOLDER in its query");
    if (request->verb == MS_VERB_SAVE)
        return serve_save(service, request, err);
    if (request->verb == MS_VERB_UNSAVE)
        return ms_service_unsave(service, request->user, request->options[0], err);
    return serve_list(service, request->user, reply, err);
}
