#include "service/search/inspect.h"

#include "engine/flaws.h"
#include "query/scan.h"
#include "service/census.h"
#include "service/indexing/attachments.h"
#include "service/personal/saved.h"
#include "service/resolve.h"
#include "service/search/filtering.h"
#include "service/search/searching.h"

struct inspecting {
    const struct ms_inspect *request;
    struct ms_inspection *result;
};

void ms_inspection_clear(struct ms_inspection *inspection)
{
    g_free(inspection->folder);
    g_free(inspection->cause);
    g_free(inspection->file);
    g_free(inspection->absence);
    g_clear_pointer(&inspection->values, g_array_unref);
    *inspection = (struct ms_inspection){};
}

static void report_clear(void *element)
{
    ms_finding_clear(&((struct ms_value_report *)element)->finding);
}

static struct ms_value_report *report_at(const struct ms_inspection *result, guint index)
{
    return &g_array_index(result->values, struct ms_value_report, index);
}

static void list_values(const struct ms_query *node, bool negated, struct ms_inspection *result)
{
    if (node->kind != MS_QUERY_VALUE && node->kind != MS_QUERY_FILTER) {
        for (guint i = 0; i < node->children->len; i++)
            list_values(node->children->pdata[i], negated != (node->kind == MS_QUERY_NOT), result);
    } else if (result->value_count++ < MS_INSPECT_MAX_VALUES) {
        struct ms_value_report report = {.node = node, .negated = negated};
        g_array_append_val(result->values, report);
    }
}

/* Leaves *number_r alone if the UID has no place. */
static enum ms_status find_message(struct ms_user *user, struct ms_txn *txn,
                                   const GPtrArray *mailboxes, uint32_t uid, uint32_t *number_r,
                                   struct ms_error *err)
{
    MS_TRY(ms_view_update(user->view, txn, mailboxes, err));
    const GArray *places = ms_view_scope(user->view)->folders[0].places;
    size_t at = places != nullptr ? ms_places_seek(places, 0, uid) : 0;
    if (places != nullptr && at < places->len &&
        g_array_index(places, struct ms_place, at).uid == uid)
        *number_r = g_array_index(places, struct ms_place, at).message;
    return MS_OK;
}

static enum ms_status evaluate(struct ms_user *user, const struct ms_query *query, uint32_t number,
                               struct ms_budget *budget, enum ms_verdict *verdict_r,
                               struct ms_error *err)
{
    MS_AUTO(ms_answer_clear) struct ms_answer answer = {};
    const char *folder = ms_view_scope(user->view)->folders[0].mailbox->name;
    MS_TRY(ms_evaluate(user->service->driver, user->engine, user->view,
                       &(struct ms_question){query, folder, false}, budget, &answer, err));
    if (ms_bitset_has(&answer.definite, number))
        *verdict_r = MS_VERDICT_YES;
    else
        *verdict_r = ms_bitset_has(&answer.possible, number) ? MS_VERDICT_MAYBE : MS_VERDICT_NO;
    return MS_OK;
}

static enum ms_status ask_index(struct ms_user *user, const struct ms_query *query, uint32_t number,
                                struct ms_inspection *result, struct ms_error *err)
{
    struct ms_budget budget = ms_budget_start(user->service->config->index_time_ms);
    MS_TRY(evaluate(user, query, number, &budget, &result->index, err));
    for (guint i = 0; i < result->values->len; i++) {
        struct ms_value_report *report = report_at(result, i);
        MS_TRY(evaluate(user, report->node, number, &budget, &report->index, err));
    }
    return MS_OK;
}

static enum ms_status find_state(struct ms_user *user, const struct ms_snapshot *snapshot,
                                 struct ms_mailbox *mailbox, uint32_t uid,
                                 struct ms_inspection *result, struct ms_error *err)
{
    MS_AUTO_CENSUS struct ms_census census = {};
    MS_TRY(ms_census_take(user, mailbox, &census, err));
    MS_AUTO_UIDS struct ms_uids vanished = {};
    ms_census_apply(&census, mailbox, &vanished);
    if (ms_uids_contains(&mailbox->expunged, uid))
        result->state = "expunged";
    else if (ms_uids_contains(&mailbox->pending, uid))
        result->state = "pending";
    else if (!ms_uids_contains(&mailbox->indexed, uid))
        return ms_fail(err, MS_NOT_FOUND, "folder \"%s\" has no message with UID %u", mailbox->name,
                       uid);
    if (result->state != nullptr)
        return MS_OK;

    struct ms_flaw flaw = {};
    MS_TRY(ms_allow_missing(ms_flaw_get(snapshot->txn, mailbox->number, uid, &flaw, err)));
    result->state = flaw.cause != nullptr ? ms_flaw_kind_name(flaw.kind) : "indexed";
    result->cause = flaw.cause;
    return MS_OK;
}

static enum ms_status read_mail(struct ms_user *user, const struct ms_mailbox *mailbox,
                                uint32_t uid, struct ms_stored_message *stored_r,
                                struct ms_inspection *result, struct ms_error *err)
{
    if (user->source == nullptr)
        return ms_fail(err, MS_NOT_FOUND, "it is pushed, and the daemon keeps no copy");
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    enum ms_status status = ms_folder_read(folder, uid, stored_r, err);
    if (status != MS_NOT_FOUND)
        result->file = ms_folder_describe(folder, uid);
    return status;
}

static const struct ms_mail *build_text(struct ms_service *service,
                                        const struct ms_stored_message *stored,
                                        struct ms_inspection *result)
{
    struct ms_patience patience = {.deadline = g_get_monotonic_time() +
                                               (int64_t)service->config->scan_time_ms * 1000};
    const struct ms_mail *mail = ms_attachments_build(service, stored, patience);
    ms_document_fold(&service->document, &mail->fields);
    result->shown = &mail->fields;
    result->folded = &service->document;
    result->incomplete = mail->incomplete;
    return mail;
}

static enum ms_status compare_identity(const struct ms_snapshot *snapshot, uint32_t number,
                                       const struct ms_stored_message *stored, bool *changed_r,
                                       struct ms_error *err)
{
    MS_AUTO(ms_message_clear) struct ms_message indexed = {};
    MS_TRY(ms_message_get(snapshot->txn, number, &indexed, err));
    struct ms_identity identity = ms_identity_of(&snapshot->meta, stored->data, stored->len);
    *changed_r = memcmp(&identity, &indexed.identity, sizeof identity) != 0;
    return MS_OK;
}

static void ask_scan(const struct ms_query *query, struct ms_copy *copy,
                     struct ms_inspection *result)
{
    struct ms_stemmer *stemmer = copy->user->service->stemmer;
    MS_AUTO(ms_filtering_facts_clear) struct ms_facts facts = ms_filtering_facts(query, copy);
    if (result->incomplete && !ms_scan_is_certain(query, result->folded, &facts, stemmer))
        result->scan = MS_VERDICT_MAYBE;
    else if (ms_scan_matches_with(query, result->folded, &facts, stemmer))
        result->scan = MS_VERDICT_YES;
    else
        result->scan = MS_VERDICT_NO;
    for (guint i = 0; i < result->values->len; i++) {
        struct ms_value_report *report = report_at(result, i);
        if (report->node->kind == MS_QUERY_VALUE)
            report->finding = ms_explain_value(report->node, result->folded, stemmer);
        else if (ms_filter_holds(&report->node->filter, &facts))
            report->finding.kind = MS_FINDING_LITERAL;
    }
}

static enum ms_status inspect(struct ms_user *user, const struct ms_snapshot *snapshot,
                              void *context, struct ms_error *err)
{
    const struct ms_inspect *request = ((struct inspecting *)context)->request;
    struct ms_inspection *result = ((struct inspecting *)context)->result;
    ms_inspection_clear(result);
    result->values = g_array_new(FALSE, FALSE, sizeof(struct ms_value_report));
    g_array_set_clear_func(result->values, report_clear);
    if (request->query != nullptr)
        list_values(request->query, false, result);

    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_for_reading(user, snapshot, request->mailbox, &mailboxes, err));
    struct ms_mailbox *mailbox = mailboxes->pdata[0];
    result->folder = g_strdup(mailbox->name);
    if (request->query != nullptr)
        MS_TRY(ms_filtering_bind(user, snapshot, nullptr, request->query, err));
    /* The index goes first, while the record is still as the catalog holds it. */
    uint32_t number = 0;
    if (snapshot->usable)
        MS_TRY(find_message(user, snapshot->txn, mailboxes, request->uid, &number, err));
    if (number != 0 && request->query != nullptr)
        MS_TRY(ask_index(user, request->query, number, result, err));
    MS_TRY(find_state(user, snapshot, mailbox, request->uid, result, err));

    struct ms_stored_message stored;
    struct ms_error cause;
    if (read_mail(user, mailbox, request->uid, &stored, result, &cause) != MS_OK) {
        result->absence = g_strdup(cause.text);
        return MS_OK;
    }
    if (number != 0)
        MS_TRY(compare_identity(snapshot, number, &stored, &result->changed, err));
    const struct ms_mail *mail = build_text(user->service, &stored, result);
    if (request->query != nullptr)
        ask_scan(request->query,
                 &(struct ms_copy){user, mailbox->name, request->uid, number, &stored, mail},
                 result);
    return MS_OK;
}

enum ms_status ms_service_inspect(struct ms_service *service, const char *user_name,
                                  const struct ms_inspect *request,
                                  struct ms_inspection *inspection, struct ms_error *err)
{
    if (request->query != nullptr)
        MS_TRY(ms_service_plan(service, user_name, request->query, request->strict, err));
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    return ms_user_read(user, inspect, &(struct inspecting){request, inspection}, err);
}
