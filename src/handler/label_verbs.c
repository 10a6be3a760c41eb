#include "handler/label_verbs.h"

#include "handler/option.h"
#include "handler/reply.h"
#include "query/parse.h"
#include "service/personal/labelling.h"

/* The word's place in a list that ends with NULL, or -1. */
static int find_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i] != nullptr; i++) {
        if (strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

/* The fields are the change, the UIDs and the flags. */
static enum ms_status serve_flags(struct ms_service *service, const struct ms_request *request,
                                  struct ms_error *err)
{
    static const char *const changes[] = {
        [MS_FLAGS_SET] = "set", [MS_FLAGS_ADD] = "add", [MS_FLAGS_REMOVE] = "remove", nullptr};
    char *const *fields = request->options;
    int change = find_word(fields[0], changes);
    if (change < 0)
        return ms_fail(err, MS_INVALID, "FLAGS takes set, add or remove");
    MS_AUTO_UIDS struct ms_uids uids = {};
    if (!ms_uids_parse(&uids, fields[1]))
        return ms_fail(err, MS_INVALID, "malformed FLAGS set; write it ascending, as 1:4,7");
    return ms_service_flags(service, request->user, &request->mailbox, (enum ms_flag_change)change,
                            &uids, fields[2], err);
}

static enum ms_status label_matches(struct ms_service *service, const struct ms_request *request,
                                    bool remove, GString *reply, struct ms_error *err)
{
    char *const *fields = request->options;
    bool strict = false;
    if (fields[3] != nullptr && !ms_option_switch(fields[3], "strict", &strict))
        return ms_fail(err, MS_INVALID, "LABEL takes only the option strict=0 or 1");
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_query_parse(fields[2], &query, err));
    struct ms_labelling labelling = {
        .name = fields[1],
        .remove = remove,
        .mailbox = ms_request_folder(request),
        .query = query,
        .strict = strict,
    };
    MS_TRY(ms_service_label(service, request->user, &labelling, err));
    ms_reply_number(reply, "matched", labelling.matched);
    ms_reply_number(reply, "changed", labelling.changed);
    return MS_OK;
}

/* The fields are the action, the label, and a query or another label. */
static enum ms_status serve_label(struct ms_service *service, const struct ms_request *request,
                                  GString *reply, struct ms_error *err)
{
    static const char *const changes[] = {[MS_LABEL_RENAME] = "rename",
                                          [MS_LABEL_ALIAS] = "alias",
                                          [MS_LABEL_DELETE] = "delete",
                                          nullptr};
    char *const *fields = request->options;
    bool remove = strcmp(fields[0], "remove") == 0;
    if (remove || strcmp(fields[0], "add") == 0)
        return label_matches(service, request, remove, reply, err);
    int change = find_word(fields[0], changes);
    if (change < 0)
        return ms_fail(err, MS_INVALID, "LABEL takes add, remove, rename, alias or delete");
    return ms_service_change_label(service, request->user, (enum ms_vocabulary_change)change,
                                   fields[1], fields[2], err);
}

static enum ms_status serve_labels(struct ms_service *service, const char *user, GString *reply,
                                   struct ms_error *err)
{
    g_autoptr(GArray) reports = nullptr;
    MS_TRY(ms_service_list_labels(service, user, &reports, err));
    for (guint i = 0; i < reports->len; i++) {
        const struct ms_label_report *report = &g_array_index(reports, struct ms_label_report, i);
        ms_reply_text(reply, "label", report->name);
        if (report->alias_of != nullptr)
            ms_reply_text(reply, "alias_of", report->alias_of);
        else
            ms_reply_number(reply, "messages", report->messages);
    }
    return MS_OK;
}

static enum ms_status serve_export(struct ms_service *service, const char *user, GString *reply,
                                   struct ms_error *err)
{
    g_autoptr(GString) lines = g_string_new(nullptr);
    MS_TRY(ms_service_export(service, user, lines, err));
    ms_reply_text(reply, "export", lines->str);
    return MS_OK;
}

enum ms_status ms_serve_label_verb(struct ms_service *service, const struct ms_request *request,
                                   GString *reply, struct ms_error *err)
{
    switch (request->verb) {
    case MS_VERB_FLAGS:
        return serve_flags(service, request, err);
    case MS_VERB_LABEL:
        return serve_label(service, request, reply, err);
    case MS_VERB_LABELS:
        return serve_labels(service, request->user, reply, err);
    case MS_VERB_EXPORT:
        return serve_export(service, request->user, reply, err);
    default:
        return ms_service_import(service, request->user, request->options[0], err);
    }
}
