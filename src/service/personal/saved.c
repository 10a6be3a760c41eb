/* A definition is stored as JSON: {"query": TEXT, "strict": BOOL, "limit": N, "by_date": BOOL}. */
#include "service/personal/saved.h"

#include <jansson.h>

#include "base/flags.h"
#include "query/parse.h"
#include "service/personal/personal.h"
#include "service/resolve.h"

enum {
    SAVED_MAX = 1000,
    STEPS_MAX = 64, /* uses of saved searches in one query, however indirect */
    CUTS_MAX = 8,   /* of those, with a limit: each is a search of its own */
};

static void saved_clear(void *element)
{
    struct ms_saved *saved = element;
    g_free(saved->name);
    g_free(saved->query);
}

/* The caller frees it. */
static char *encode(const struct ms_saved *saved)
{
    json_auto_t *object =
        json_pack("{ss sb sI sb}", "query", saved->query, "strict", saved->strict, "limit",
                  (json_int_t)saved->limit, "by_date", saved->sort == MS_SORT_DATE);
    return json_dumps(object, JSON_COMPACT);
}

/* An import may have brought any text. What is no definition gives an empty query. */
static struct ms_saved decode(const char *name, const char *definition)
{
    json_auto_t *object = json_loads(definition, 0, nullptr);
    const char *query = json_string_value(json_object_get(object, "query"));
    json_int_t limit = json_integer_value(json_object_get(object, "limit"));
    return (struct ms_saved){
        .name = g_strdup(name),
        .query = g_strdup(query != nullptr ? query : ""),
        .strict = json_is_true(json_object_get(object, "strict")),
        .limit = (uint32_t)CLAMP(limit, 0, UINT32_MAX),
        .sort = json_is_true(json_object_get(object, "by_date")) ? MS_SORT_DATE : MS_SORT_RELEVANCE,
    };
}

struct plan {
    struct ms_service *service;
    const char *user;
    bool is_trial; /* nothing is searched */
    unsigned steps;
    unsigned cuts;
};

/* A saved search, and through `outer` those that lead to it. */
struct step {
    const struct ms_saved *saved;
    const struct step *outer;
};

static enum ms_status load(const struct plan *plan, const char *name, struct ms_saved *saved_r,
                           struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(plan->service, plan->user, &user, err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(user->personal, &personal, err));
    g_autofree char *definition = nullptr;
    MS_TRY(ms_allow_missing(ms_personal_saved(&personal, name, &definition, err)));
    if (definition == nullptr)
        return ms_fail(err, MS_INVALID, "no such saved search; mailseek save lists them");
    *saved_r = decode(name, definition);
    return MS_OK;
}

/* Asks for the passes that may help the next try. */
static enum ms_status fail_unsettled(const struct plan *plan, const struct ms_search_result *found,
                                     struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(plan->service, plan->user, &user, err));
    for (guint i = 0; user->source != nullptr && i < found->folders->len; i++) {
        const struct ms_folder_result *folder = found->folders->pdata[i];
        if (folder->maybe.count > 0)
            ms_user_request_pass(user, folder->name);
    }
    return ms_fail(err, MS_FAILED,
                   "a saved search cannot be cut to its limit while %u messages may or may not "
                   "match; try again once they are indexed",
                   found->unsettled);
}

static enum ms_status run_cut(const struct plan *plan, const struct ms_saved *saved,
                              struct ms_query *query, GHashTable *cut, struct ms_error *err)
{
    /* Strict, as each part of the query has the stems that it is to have. */
    struct ms_search search = {.query = query,
                               .strict = true,
                               .reply = MS_REPLY_HITS,
                               .sort = saved->sort,
                               .limit = saved->limit};
    MS_AUTO(ms_search_result_free) struct ms_search_result *found = nullptr;
    MS_TRY(ms_service_search(plan->service, plan->user, &search, &found, err));
    if (found->unsettled > 0)
        return fail_unsettled(plan, found, err);
    for (guint i = 0; i < found->hits->len; i++) {
        const GArray *places = ((const struct ms_hit *)found->hits->pdata[i])->places;
        for (guint j = 0; j < places->len; j++) {
            const struct ms_hit_place *place = &g_array_index(places, struct ms_hit_place, j);
            ms_uids_add(ms_flags_uids(cut, place->folder->name), place->uid);
        }
    }
    return MS_OK;
}

static enum ms_status expand(struct plan *plan, const struct step *outer, struct ms_query *node,
                             bool strict, struct ms_error *err);

/* The caller frees *query_r, also after a failure. */
static enum ms_status plan_step(struct plan *plan, const struct step *step, bool strict,
                                struct ms_query **query_r, struct ms_error *err)
{
    plan->cuts += step->saved->limit > 0;
    if (++plan->steps > STEPS_MAX || plan->cuts > CUTS_MAX)
        return ms_fail(err, MS_LIMIT,
                       "a query can use saved searches %d times in all, and %d times one with a "
                       "limit",
                       STEPS_MAX, CUTS_MAX);
    if (ms_query_parse(step->saved->query, query_r, err) != MS_OK)
        return plan->is_trial ? err->status : ms_error_prefix(err, "in a saved search");
    strict = strict || step->saved->strict;
    ms_service_prepare_query(plan->service, *query_r, strict);
    MS_TRY(expand(plan, step, *query_r, strict, err));
    return ms_query_check_limits(*query_r, err);
}

static enum ms_status resolve(struct plan *plan, const struct step *outer, struct ms_query *node,
                              bool strict, struct ms_error *err)
{
    for (const struct step *step = outer; step != nullptr; step = step->outer) {
        if (strcmp(step->saved->name, node->filter.text) == 0)
            return ms_fail(err, MS_INVALID,
                           "a saved search cannot use itself, even through others");
    }
    MS_AUTO(saved_clear) struct ms_saved saved = {};
    MS_TRY(load(plan, node->filter.text, &saved, err));
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(plan_step(plan, &(struct step){&saved, outer}, strict, &query, err));
    if (saved.limit > 0) {
        node->filter.cut = ms_flags_new();
        return plan->is_trial ? MS_OK : run_cut(plan, &saved, query, node->filter.cut, err);
    }
    struct ms_query filter = *node;
    *node = *query;
    *query = filter;
    return MS_OK;
}

static enum ms_status expand(struct plan *plan, const struct step *outer, struct ms_query *node,
                             bool strict, struct ms_error *err)
{
    if (node->filter.kind == MS_FILTER_SAVED && node->filter.cut == nullptr)
        return resolve(plan, outer, node, strict, err);
    for (guint i = 0; node->kind != MS_QUERY_VALUE && i < node->children->len; i++)
        MS_TRY(expand(plan, outer, node->children->pdata[i], strict, err));
    return MS_OK;
}

enum ms_status ms_service_plan(struct ms_service *service, const char *user, struct ms_query *query,
                               bool strict, struct ms_error *err)
{
    ms_service_prepare_query(service, query, strict);
    struct plan plan = {.service = service, .user = user};
    MS_TRY(expand(&plan, nullptr, query, strict, err));
    return plan.steps > 0 ? ms_query_check_limits(query, err) : MS_OK;
}

static void append_saved(void *list, const char *name, const char *definition)
{
    struct ms_saved saved = decode(name, definition);
    g_array_append_val(list, saved);
}

/* The caller unrefs *list_r, also after a failure. */
static enum ms_status list_saved(const struct ms_personal *personal, GArray **list_r,
                                 struct ms_error *err)
{
    *list_r = g_array_new(FALSE, FALSE, sizeof(struct ms_saved));
    g_array_set_clear_func(*list_r, saved_clear);
    return ms_personal_each_saved(personal, append_saved, *list_r, err);
}

enum ms_status ms_service_list_saved(struct ms_service *service, const char *user_name,
                                     GArray **list_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_TRY(ms_resolve_user(user, err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(user->personal, &personal, err));
    g_autoptr(GArray) list = nullptr;
    MS_TRY(list_saved(&personal, &list, err));
    *list_r = g_steal_pointer(&list);
    return MS_OK;
}

static bool uses(const struct ms_saved *saved, const char *name)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    struct ms_error ignored;
    if (ms_query_parse(saved->query, &query, &ignored) != MS_OK)
        return false;
    g_autoptr(GPtrArray) filters = ms_query_filters(query);
    for (guint i = 0; i < filters->len; i++) {
        const struct ms_filter *filter = filters->pdata[i];
        if (filter->kind == MS_FILTER_SAVED && strcmp(filter->text, name) == 0)
            return true;
    }
    return false;
}

/* A NULL definition deletes the search. */
static enum ms_status store(struct ms_service *service, const char *user_name, const char *name,
                            const char *definition, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_TRY(ms_resolve_user(user, err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_write(user->personal, &personal, err));
    g_autoptr(GArray) list = nullptr;
    MS_TRY(list_saved(&personal, &list, err));
    unsigned others = 0;
    for (guint i = 0; i < list->len; i++) {
        const struct ms_saved *other = &g_array_index(list, struct ms_saved, i);
        if (strcmp(other->name, name) == 0)
            continue;
        others++;
        /* Cycles come only by import, and redefining a search breaks them. */
        if (definition == nullptr && uses(other, name))
            return ms_fail(err, MS_INVALID,
                           "another saved search uses this one; change that first");
    }
    if (definition != nullptr && others >= SAVED_MAX)
        return ms_fail(err, MS_LIMIT, "a user can have %d saved searches", SAVED_MAX);
    if (definition == nullptr && others == list->len)
        return ms_fail(err, MS_NOT_FOUND, "no such saved search; mailseek save lists them");
    MS_TRY(ms_personal_save(&personal, name, definition, err));
    return ms_personal_commit(&personal, err);
}

enum ms_status ms_service_save(struct ms_service *service, const char *user,
                               const struct ms_saved *saved, struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *reference = nullptr;
    MS_TRY(ms_query_new_filter(MS_FILTER_SAVED, saved->name, &reference, err));
    struct ms_saved named = *saved;
    named.name = reference->filter.text;
    struct plan trial = {.service = service, .user = user, .is_trial = true};
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(plan_step(&trial, &(struct step){&named, nullptr}, false, &query, err));
    g_autofree char *definition = encode(&named);
    if (definition == nullptr)
        return ms_fail(err, MS_INVALID, "the query is not UTF-8");
    return store(service, user, named.name, definition, err);
}

enum ms_status ms_service_unsave(struct ms_service *service, const char *user, const char *name,
                                 struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *reference = nullptr;
    MS_TRY(ms_query_new_filter(MS_FILTER_SAVED, name, &reference, err));
    return store(service, user, reference->filter.text, nullptr, err);
}
