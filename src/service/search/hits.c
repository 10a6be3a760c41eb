/* A search's definite matches as a sorted page of hits. */
#include "service/indexing/attachments.h"
#include "service/resolve.h"
#include "service/search/searching.h"

struct candidate {
    float score;
    uint32_t date;
    uint32_t folder;
    uint32_t uid;
    uint32_t message;                 /* 0 for mail that has no place */
    const struct ms_message *summary; /* only for such mail */
};

/* The best candidates so far. It keeps at most twice as many as the page needs. */
struct selection {
    GArray *best;
    size_t needed;
    bool trimmed; /* `best` then starts with `needed` sorted ones */
    uint32_t total;
};

/* A total order, so that pages never overlap. */
static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first;
    const struct candidate *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->date != b->date)
        return a->date > b->date ? -1 : 1;
    if (a->folder != b->folder)
        return a->folder < b->folder ? -1 : 1;
    return (a->uid < b->uid) - (a->uid > b->uid);
}

static void trim(struct selection *selection)
{
    g_array_sort(selection->best, compare_candidates);
    selection->trimmed = selection->best->len >= selection->needed;
    if (selection->trimmed)
        g_array_set_size(selection->best, (guint)selection->needed);
}

static void offer(struct selection *selection, struct candidate candidate)
{
    selection->total++;
    const struct candidate *best = (const struct candidate *)selection->best->data;
    if (selection->trimmed && compare_candidates(&candidate, &best[selection->needed - 1]) > 0)
        return;
    g_array_append_val(selection->best, candidate);
    if (selection->best->len >= 2 * selection->needed)
        trim(selection);
}

static bool is_hit(const struct ms_search_folder *folder, const struct ms_place *place)
{
    return ms_bitset_has(&folder->answer->definite, place->message) &&
           ms_searching_keeps(folder, place);
}

/* Over all folders, it offers each message once and adds it to `offered`. */
static void offer_placed(const struct ms_searching *run, struct ms_bitset *offered,
                         struct selection *selection)
{
    for (uint32_t index = 0; index < run->mailboxes->len; index++) {
        const struct ms_search_folder *folder = &run->folders[index];
        struct ms_sifting sifting = ms_searching_sift(folder, &folder->answer->definite);
        for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
            if (!is_hit(folder, place) || ms_bitset_has(offered, place->message))
                continue;
            if (run->search->mailbox == nullptr)
                ms_bitset_add(offered, place->message);
            offer(selection,
                  (struct candidate){ms_searching_score(run, place->message), place->date, index,
                                     place->uid, place->message, nullptr});
        }
    }
}

static const struct ms_unindexed_match *unindexed_at(const struct ms_searching *run, guint index)
{
    return &g_array_index(run->unindexed_matches, struct ms_unindexed_match, index);
}

/* The number of the message in the index, or 0. */
static uint32_t indexed_copy(const struct ms_searching *run, const struct ms_unindexed_match *match)
{
    uint32_t number = 0;
    MS_AUTO(ms_message_clear) struct ms_message stored = {};
    struct ms_error ignored; /* the match is then a hit of its own */
    if (run->txn != nullptr)
        (void)ms_message_find(run->txn, &match->summary.identity, &number, &stored, &ignored);
    return number;
}

static void offer_unindexed(const struct ms_searching *run, const struct ms_bitset *offered,
                            struct selection *selection)
{
    g_autoptr(GHashTable) seen = ms_identity_table_new();
    for (guint i = 0; i < run->unindexed_matches->len; i++) {
        const struct ms_unindexed_match *match = unindexed_at(run, i);
        if (run->search->mailbox == nullptr) {
            uint32_t copy = indexed_copy(run, match);
            if ((copy != 0 && ms_bitset_has(offered, copy)) ||
                !g_hash_table_add(seen, (void *)&match->summary.identity))
                continue;
        }
        offer(selection, (struct candidate){MS_LEAST_SCORE, match->summary.date, match->folder,
                                            match->uid, 0, &match->summary});
    }
}

void ms_hit_free(void *hit)
{
    struct ms_hit *done = hit;
    g_array_unref(done->places);
    g_free(done->from);
    g_free(done->subject);
    g_free(done->snippet);
    g_free(done->shares);
    g_clear_pointer(&done->highlights, g_array_unref);
    g_free(done);
}

static void add_place(struct ms_hit *hit, const struct ms_search_folder *folder, uint32_t uid)
{
    g_array_append_val(hit->places, ((struct ms_hit_place){folder->result, uid}));
}

static void add_snippet(const struct ms_searching *run, const struct candidate *candidate,
                        struct ms_hit *hit)
{
    struct ms_service *service = run->user->service;
    const struct ms_mailbox *mailbox = run->folders[candidate->folder].mailbox;
    struct ms_folder *source;
    struct ms_stored_message stored;
    struct ms_error ignored;
    if (ms_resolve_folder_of(run->user, mailbox, &source, &ignored) != MS_OK ||
        ms_folder_read(source, candidate->uid, &stored, &ignored) != MS_OK)
        return;
    const struct ms_mail *mail = ms_attachments_build(service, &stored, (struct ms_patience){});
    GString *text = g_string_new(nullptr);
    hit->highlights = g_array_new(FALSE, FALSE, sizeof(struct ms_highlight));
    ms_snippet_make(run->search->query, &mail->fields, service->stemmer, text, hit->highlights);
    /* The decoder is worth a wait only if the match is nowhere else. */
    if (mail->incomplete && hit->highlights->len == 0) {
        mail = ms_attachments_build(service, &stored,
                                    (struct ms_patience){.deadline = run->scan_deadline});
        ms_snippet_make(run->search->query, &mail->fields, service->stemmer,
                        g_string_truncate(text, 0), hit->highlights);
    }
    hit->snippet = g_string_free(text, FALSE);
}

static enum ms_status add_hit(const struct ms_searching *run, const struct candidate *candidate,
                              GPtrArray *hits, struct ms_error *err)
{
    MS_AUTO(ms_message_clear) struct ms_message stored = {};
    if (candidate->summary == nullptr)
        MS_TRY(ms_message_get(run->txn, candidate->message, &stored, err));
    const struct ms_message *summary = candidate->summary != nullptr ? candidate->summary : &stored;
    struct ms_hit *hit = g_new(struct ms_hit, 1);
    *hit = (struct ms_hit){
        .places = g_array_new(FALSE, FALSE, sizeof(struct ms_hit_place)),
        .score = candidate->score,
        .date = summary->date,
        .size = summary->size,
        .from = g_strdup(summary->from),
        .subject = g_strdup(summary->subject),
        .shares = ms_searching_explain(run, candidate->message),
    };
    add_place(hit, &run->folders[candidate->folder], candidate->uid);
    /* A skipped message has no size, and may be one that no process should read again. */
    if (run->search->snippets && summary->size > 0)
        add_snippet(run, candidate, hit);
    g_ptr_array_add(hits, hit);
    return MS_OK;
}

static void add_further_place(struct ms_hit *hit, const struct ms_search_folder *folder,
                              uint32_t uid)
{
    const struct ms_hit_place *first = &g_array_index(hit->places, struct ms_hit_place, 0);
    if (first->folder != folder->result || first->uid != uid)
        add_place(hit, folder, uid);
}

/* `page` holds the candidate of each hit. */
static void add_further_places(const struct ms_searching *run, const struct candidate *page,
                               GPtrArray *hits)
{
    MS_AUTO_BITSET struct ms_bitset shown = ms_bitset_new(run->answer.definite.limit);
    g_autoptr(GHashTable) by_message = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < hits->len; i++) {
        ms_bitset_add(&shown, page[i].message);
        g_hash_table_insert(by_message, (void *)&page[i].message, hits->pdata[i]);
    }
    for (uint32_t index = 0; index < run->mailboxes->len; index++) {
        const struct ms_search_folder *folder = &run->folders[index];
        struct ms_sifting sifting = ms_searching_sift(folder, &shown);
        for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
            if (is_hit(folder, place))
                add_further_place(g_hash_table_lookup(by_message, &place->message), folder,
                                  place->uid);
        }
    }
}

/* The same for the copies that are not indexed yet. */
static void add_unindexed_places(const struct ms_searching *run, const struct candidate *page,
                                 GPtrArray *hits)
{
    g_autoptr(GHashTable) by_message = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GHashTable) by_identity = ms_identity_table_new();
    for (guint i = 0; i < hits->len; i++) {
        if (page[i].summary != nullptr)
            g_hash_table_insert(by_identity, (void *)&page[i].summary->identity, hits->pdata[i]);
        else
            g_hash_table_insert(by_message, (void *)&page[i].message, hits->pdata[i]);
    }
    for (guint i = 0; i < run->unindexed_matches->len; i++) {
        const struct ms_unindexed_match *match = unindexed_at(run, i);
        struct ms_hit *hit = g_hash_table_lookup(by_identity, &match->summary.identity);
        if (hit == nullptr)
            hit = g_hash_table_lookup(by_message, &(uint32_t){indexed_copy(run, match)});
        if (hit != nullptr)
            add_further_place(hit, &run->folders[match->folder], match->uid);
    }
}

enum ms_status ms_searching_list_hits(struct ms_searching *run, struct ms_search_result *result,
                                      struct ms_error *err)
{
    const struct ms_search *search = run->search;
    g_autoptr(GArray) best = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct selection selection = {
        .best = best,
        .needed = search->limit == 0 ? UINT32_MAX : (size_t)search->offset + search->limit,
    };
    MS_AUTO_BITSET struct ms_bitset offered = ms_bitset_new(run->answer.definite.limit);
    if (run->txn != nullptr)
        offer_placed(run, &offered, &selection);
    offer_unindexed(run, &offered, &selection);
    trim(&selection);
    result->total = selection.total;
    if (search->offset >= best->len)
        return MS_OK;

    result->best_score = g_array_index(best, struct candidate, 0).score;
    const struct candidate *page = &g_array_index(best, struct candidate, search->offset);
    for (guint i = 0; i < best->len - search->offset; i++)
        MS_TRY(add_hit(run, &page[i], result->hits, err));
    if (run->txn != nullptr && search->mailbox == nullptr)
        add_further_places(run, page, result->hits);
    if (run->unindexed_matches->len > 0 && search->mailbox == nullptr)
        add_unindexed_places(run, page, result->hits);
    return MS_OK;
}
