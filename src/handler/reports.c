#include "handler/reports.h"

#include "handler/option.h"
#include "handler/reply.h"
#include "query/parse.h"
#include "service/details.h"
#include "service/search/inspect.h"

enum {
    SHOW_MAX_BYTES = 4 << 20,
    SHOW_MAX_FIELDS = 20000,
};

/* Leaves the field out if the text is NULL. A file's name may be in any bytes. */
static void reply_optional(GString *reply, const char *key, const char *text)
{
    if (text == nullptr)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    ms_reply_text(reply, key, valid);
}

enum ms_status ms_serve_details(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err)
{
    g_autoptr(GArray) folders = nullptr;
    MS_TRY(ms_service_details(service, request->user, ms_request_folder(request), &folders, err));
    for (guint i = 0; i < folders->len; i++) {
        const struct ms_folder_details *folder =
            &g_array_index(folders, struct ms_folder_details, i);
        ms_reply_text(reply, "folder", folder->name);
        ms_reply_number(reply, "index_bytes", folder->index_bytes);
        for (enum ms_flaw_kind kind = 0; kind < MS_FLAW_KINDS; kind++)
            ms_reply_number(reply, ms_flaw_kind_name(kind), folder->flaws[kind]);
    }
    return MS_OK;
}

enum ms_status ms_serve_skipped(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err)
{
    g_autoptr(GArray) messages = nullptr;
    uint32_t total;
    MS_TRY(ms_service_flawed(service, request->user, ms_request_folder(request), request->offset,
                             &messages, &total, err));
    ms_reply_number(reply, "total", total);
    for (guint i = 0; i < messages->len; i++) {
        const struct ms_flawed_message *message =
            &g_array_index(messages, struct ms_flawed_message, i);
        ms_reply_text(reply, "folder", message->folder);
        ms_reply_number(reply, "uid", message->flaw.uid);
        ms_reply_text(reply, "state", ms_flaw_kind_name(message->flaw.kind));
        ms_reply_text(reply, "cause", message->flaw.cause);
        reply_optional(reply, "file", message->file);
    }
    return MS_OK;
}

/* SHOW and WHY each have one option, which is a switch. */
static enum ms_status read_switch(const struct ms_request *request, const char *name, bool *on_r,
                                  struct ms_error *err)
{
    const char *option = request->options[0];
    *on_r = false;
    if (option != nullptr && !ms_option_switch(option, name, on_r))
        return ms_fail(err, MS_INVALID, "the option of %s is %s=0 or 1",
                       ms_verb_name(request->verb), name);
    return MS_OK;
}

static void reply_state(GString *reply, const struct ms_inspection *inspection, uint32_t uid)
{
    ms_reply_text(reply, "folder", inspection->folder);
    ms_reply_number(reply, "uid", uid);
    ms_reply_text(reply, "state", inspection->state);
    reply_optional(reply, "cause", inspection->cause);
    reply_optional(reply, "file", inspection->file);
    reply_optional(reply, "not_at_hand", inspection->absence);
    ms_reply_number(reply, "changed", inspection->changed);
    ms_reply_number(reply, "incomplete", inspection->incomplete);
}

/* Returns how many bytes of text did not fit. */
static size_t append_fields(GString *reply, const struct ms_fields *fields)
{
    size_t room = SHOW_MAX_BYTES;
    size_t omitted = 0;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        const char *start = fields->text->str + field->start;
        size_t len = field->end - field->start;
        if (omitted > 0 || i >= SHOW_MAX_FIELDS) {
            omitted += len;
            continue;
        }
        const char *end;
        g_utf8_validate_len(start, MIN(len, room), &end);
        g_autofree char *text = g_strndup(start, (size_t)(end - start));
        ms_reply_text(reply, "field", ms_field_kind_name(field->kind));
        ms_reply_text(reply, "text", text);
        room -= (size_t)(end - start);
        omitted = len - (size_t)(end - start);
    }
    return omitted;
}

enum ms_status ms_serve_show(struct ms_service *service, const struct ms_request *request,
                             GString *reply, struct ms_error *err)
{
    bool folded;
    MS_TRY(read_switch(request, "folded", &folded, err));
    struct ms_inspect inspect = {.mailbox = &request->mailbox, .uid = request->uid};
    MS_AUTO(ms_inspection_clear) struct ms_inspection inspection = {};
    MS_TRY(ms_service_inspect(service, request->user, &inspect, &inspection, err));
    reply_state(reply, &inspection, request->uid);
    if (inspection.absence != nullptr)
        return MS_OK;
    g_autoptr(GString) fields = g_string_new(nullptr);
    size_t omitted = append_fields(fields, folded ? &inspection.folded->fields : inspection.shown);
    ms_reply_number(reply, "omitted_bytes", omitted);
    g_string_append_len(reply, fields->str, (gssize)fields->len);
    return MS_OK;
}

static const char *const verdict_names[] = {
    [MS_VERDICT_NO] = "no", [MS_VERDICT_MAYBE] = "maybe", [MS_VERDICT_YES] = "yes"};

static void reply_value(GString *reply, const struct ms_value_report *report, bool scanned)
{
    static const char *const finding_names[] = {[MS_FINDING_NONE] = "no",
                                                [MS_FINDING_LITERAL] = "literally",
                                                [MS_FINDING_STEM] = "stem",
                                                [MS_FINDING_ELSEWHERE] = "elsewhere",
                                                [MS_FINDING_INSIDE] = "inside"};
    const struct ms_value *value = &report->node->value;
    g_autofree char *scope = value->field == MS_SEARCH_HEADER
                                 ? g_strconcat("header.", value->header, nullptr)
                                 : g_strdup(value->field == MS_SEARCH_BODY ? "body" : "text");
    const struct ms_filter *filter = &report->node->filter;
    bool is_filter = report->node->kind == MS_QUERY_FILTER;
    ms_reply_text(reply, "value", is_filter ? filter->text : value->text);
    reply_optional(reply, "scope", is_filter ? ms_filter_name(filter->kind) : scope);
    reply_optional(reply, "filter", is_filter ? "1" : nullptr);
    ms_reply_number(reply, "negated", report->negated);
    reply_optional(reply, "index", verdict_names[report->index]);
    reply_optional(reply, "found", scanned ? finding_names[report->finding.kind] : nullptr);
    reply_optional(reply, "in", report->finding.field);
    reply_optional(reply, "excerpt", report->finding.excerpt);
    reply_optional(reply, "word", report->finding.word);
    reply_optional(reply, "stem", report->finding.stem);
}

enum ms_status ms_serve_why(struct ms_service *service, const struct ms_request *request,
                            GString *reply, struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_query_parse(request->query, &query, err));
    struct ms_inspect inspect = {.mailbox = &request->mailbox, .uid = request->uid, .query = query};
    MS_TRY(read_switch(request, "strict", &inspect.strict, err));
    MS_AUTO(ms_inspection_clear) struct ms_inspection inspection = {};
    MS_TRY(ms_service_inspect(service, request->user, &inspect, &inspection, err));
    reply_state(reply, &inspection, request->uid);
    reply_optional(reply, "scan", verdict_names[inspection.scan]);
    reply_optional(reply, "index", verdict_names[inspection.index]);
    ms_reply_number(reply, "omitted_values", inspection.value_count - inspection.values->len);
    for (guint i = 0; i < inspection.values->len; i++)
        reply_value(reply, &g_array_index(inspection.values, struct ms_value_report, i),
                    inspection.absence == nullptr);
    return MS_OK;
}
