#include "engine/evaluate_filter.h"

#include "base/flags.h"
#include "engine/traits.h"

static void find_by_date(const struct ms_scope *scope, const struct ms_filter *filter,
                         struct ms_bitset *found)
{
    for (size_t i = 0; i < scope->folder_count; i++) {
        const GArray *places = scope->folders[i].places;
        for (guint j = 0; j < places->len; j++) {
            const struct ms_place *place = &g_array_index(places, struct ms_place, j);
            if (ms_filter_admits(filter, place->date))
                ms_bitset_add(found, place->message);
        }
    }
}

static void find_in_cut(const struct ms_scope *scope, GHashTable *cut, struct ms_bitset *found)
{
    for (size_t i = 0; i < scope->folder_count; i++) {
        const struct ms_scope_folder *folder = &scope->folders[i];
        ms_places_add_messages(folder->places, ms_flags_uids(cut, folder->mailbox->name), found);
    }
}

bool ms_filter_reads_traits(const struct ms_filter *filter)
{
    return filter->kind == MS_FILTER_LARGER || filter->kind == MS_FILTER_SMALLER ||
           filter->kind == MS_FILTER_ATTACHMENT || filter->kind == MS_FILTER_FILENAME ||
           filter->kind == MS_FILTER_LANGUAGE;
}

static void judge_traits(const struct ms_filter *filter, const struct ms_traits *traits,
                         uint32_t number, struct ms_answer *answer)
{
    bool is_known = !traits->is_partial;
    bool holds = false;
    if (filter->kind == MS_FILTER_LANGUAGE) {
        is_known = traits->language != 0;
        holds = traits->language == filter->number;
    } else if (filter->kind == MS_FILTER_ATTACHMENT) {
        holds = traits->has_attachment;
    } else if (filter->kind != MS_FILTER_FILENAME) {
        is_known = true;
        holds = ms_filter_admits(filter, traits->size);
    }
    if (holds || !is_known)
        ms_bitset_add(is_known ? &answer->definite : &answer->possible, number);
}

static enum ms_status find_by_traits(struct ms_txn *txn, const struct ms_filter *filter,
                                     const struct ms_bitset *wanted, struct ms_answer *answer,
                                     struct ms_error *err)
{
    struct ms_traits_reader reader = {.txn = txn};
    for (uint32_t number = 0; (number = ms_bitset_next(wanted, number)) < wanted->limit; number++) {
        struct ms_traits traits;
        MS_TRY(ms_traits_read(&reader, number, &traits, err));
        judge_traits(filter, &traits, number, answer);
    }
    return MS_OK;
}

struct name_search {
    const struct ms_filter *filter;
    struct ms_bitset *found;
};

static void judge_names(void *context, uint32_t number, const char *names)
{
    const struct name_search *search = context;
    if (number < search->found->limit &&
        ms_filter_holds(search->filter, &(struct ms_facts){.file_names = names}))
        ms_bitset_add(search->found, number);
}

/* May find messages that are not wanted, and need not make the definite ones possible. */
static enum ms_status find(const struct ms_scope *scope, const struct ms_filter *filter,
                           const char *folder, const struct ms_bitset *wanted,
                           struct ms_answer *answer, struct ms_error *err)
{
    switch (filter->kind) {
    case MS_FILTER_LABEL:
        ms_bitset_unite(&answer->definite, filter->members);
        return MS_OK;
    case MS_FILTER_SAVED:
        find_in_cut(scope, filter->cut, &answer->definite);
        return MS_OK;
    case MS_FILTER_BOOST:
    case MS_FILTER_FOLDER:
        if (ms_filter_holds(filter, &(struct ms_facts){.folder = folder}))
            ms_bitset_unite(&answer->definite, wanted);
        return MS_OK;
    case MS_FILTER_BEFORE:
    case MS_FILTER_AFTER:
        find_by_date(scope, filter, &answer->definite);
        return MS_OK;
    case MS_FILTER_FILENAME:
        MS_TRY(ms_file_names_each(scope->txn, judge_names,
                                  &(struct name_search){filter, &answer->definite}, err));
        break;
    default:
        break;
    }
    return find_by_traits(scope->txn, filter, wanted, answer, err);
}

enum ms_status ms_evaluate_filter(const struct ms_scope *scope, const struct ms_filter *filter,
                                  const char *folder, const struct ms_bitset *wanted,
                                  struct ms_answer *answer_r, struct ms_error *err)
{
    answer_r->definite = ms_bitset_new(wanted->limit);
    answer_r->possible = ms_bitset_new(wanted->limit);
    if (!ms_bitset_is_empty(wanted))
        MS_TRY(find(scope, filter, folder, wanted, answer_r, err));
    ms_bitset_intersect(&answer_r->definite, wanted);
    ms_bitset_unite(&answer_r->possible, &answer_r->definite);
    return MS_OK;
}
