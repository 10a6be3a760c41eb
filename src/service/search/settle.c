/* Settling maybes with the plain scan. What cannot be read, or not in time, stays a maybe. */
#include "query/scan.h"
#include "service/indexing/attachments.h"
#include "service/resolve.h"
#include "service/search/filtering.h"
#include "service/search/searching.h"
#include "service/summary.h"

/* About what memmem() reads on a slow processor. */
#define SCAN_BYTES_PER_US 500

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_MATCH,
    VERDICT_NO_MATCH,
    VERDICT_GONE,
};

struct scanner {
    struct ms_searching *run;
    struct ms_patience patience; /* for the decoder */
    bool needs_decoder;          /* a verdict hung on a part that was not decoded */
    bool headers_suffice;
    guint value_count;
    struct ms_search_folder *folder;
    struct ms_folder *source; /* NULL until the folder's first read */
};

/* Whether there is both time and a way to read the next of the folder's wanted messages. */
static bool can_scan(struct scanner *scanner, const struct ms_uids *wanted)
{
    if (g_get_monotonic_time() >= scanner->run->scan_deadline)
        return false;
    if (scanner->source != nullptr)
        return !ms_folder_is_cut_off(scanner->source);
    struct ms_folder *source;
    struct ms_error ignored;
    if (ms_resolve_folder_of(scanner->run->user, scanner->folder->mailbox, &source, &ignored) !=
        MS_OK)
        return false;
    ms_folder_expect(source, wanted);
    scanner->source = source;
    return true;
}

/* A scan cannot be stopped, and reads the message once for each value. */
static bool is_too_costly(const struct scanner *scanner, size_t len)
{
    int64_t cost = (int64_t)(scanner->value_count * len / SCAN_BYTES_PER_US);
    return scanner->value_count > MS_BUDGET_FREE_STEPS &&
           g_get_monotonic_time() + cost > scanner->run->scan_deadline;
}

/* `message` is 0 for mail that has no place. Fills in `summary`, unless it is NULL, for a match. */
static enum verdict scan(struct scanner *scanner, uint32_t uid, uint32_t message,
                         struct ms_message *summary)
{
    struct ms_service *service = scanner->run->user->service;
    struct ms_stored_message stored;
    struct ms_error ignored;
    enum ms_status status = ms_folder_read(scanner->source, uid, &stored, &ignored);
    /* An index pass skips such a message: it has no text. */
    if (status == MS_INVALID || status == MS_LIMIT)
        stored = (struct ms_stored_message){.data = ""};
    else if (status != MS_OK)
        return status == MS_NOT_FOUND ? VERDICT_GONE : VERDICT_UNKNOWN;

    const struct ms_mail *mail =
        scanner->headers_suffice
            ? ms_builder_build_headers(service->builder, stored.data, stored.len)
            : ms_attachments_build(service, &stored, scanner->patience);
    ms_document_fold(&service->document, &mail->fields);
    if (is_too_costly(scanner, service->document.fields.text->len))
        return VERDICT_UNKNOWN;
    const struct ms_query *query = scanner->run->search->query;
    struct ms_copy copy = {
        scanner->run->user, scanner->folder->mailbox->name, uid, message, &stored, mail};
    MS_AUTO(ms_filtering_facts_clear) struct ms_facts facts = ms_filtering_facts(query, &copy);
    if (mail->incomplete &&
        !ms_scan_is_certain(query, &service->document, &facts, service->stemmer)) {
        scanner->needs_decoder = true;
        return VERDICT_UNKNOWN;
    }
    if (!ms_scan_matches_with(query, &service->document, &facts, service->stemmer))
        return VERDICT_NO_MATCH;
    if (summary != nullptr) {
        ms_summarize(mail, &stored, summary);
        summary->identity = ms_identity_of(scanner->run->meta, stored.data, stored.len);
    }
    return VERDICT_MATCH;
}

static bool is_maybe(const struct ms_search_folder *folder, const struct ms_place *place)
{
    return ms_searching_keeps(folder, place) &&
           !ms_bitset_has(&folder->answer->definite, place->message);
}

static struct ms_uids placed_maybes(const struct ms_search_folder *folder)
{
    struct ms_uids uids = {};
    struct ms_sifting sifting = ms_searching_sift(folder, &folder->answer->possible);
    for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
        if (is_maybe(folder, place))
            ms_uids_add(&uids, place->uid);
    }
    return uids;
}

static void settle_placed(struct scanner *scanner)
{
    struct ms_search_folder *folder = scanner->folder;
    struct ms_answer *answer = folder->answer;
    MS_AUTO_UIDS struct ms_uids wanted = placed_maybes(folder);
    struct ms_sifting sifting = ms_searching_sift(folder, &answer->possible);
    for (const struct ms_place *place; (place = ms_sifting_next(&sifting)) != nullptr;) {
        if (!is_maybe(folder, place))
            continue;
        if (!can_scan(scanner, &wanted))
            return;
        /* A verdict on one copy holds for all of them. */
        enum verdict verdict = scan(scanner, place->uid, place->message, nullptr);
        if (verdict == VERDICT_MATCH)
            ms_bitset_add(&answer->definite, place->message);
        else if (verdict == VERDICT_NO_MATCH)
            ms_bitset_remove(&answer->possible, place->message);
        else if (verdict == VERDICT_GONE)
            ms_uids_add(&folder->vanished, place->uid);
    }
}

static void settle_unindexed(struct scanner *scanner)
{
    struct ms_searching *run = scanner->run;
    struct ms_uids *unindexed = &scanner->folder->unindexed;
    MS_AUTO_UIDS struct ms_uids settled = {};
    for (uint32_t uid = 0;
         (uid = ms_uids_next(unindexed, uid)) != 0 && can_scan(scanner, unindexed);) {
        struct ms_unindexed_match match = {.folder = (uint32_t)(scanner->folder - run->folders),
                                           .uid = uid};
        enum verdict verdict = scan(scanner, uid, 0, &match.summary);
        if (verdict == VERDICT_MATCH)
            g_array_append_val(run->unindexed_matches, match);
        if (verdict != VERDICT_UNKNOWN)
            ms_uids_add(&settled, uid);
    }
    ms_uids_subtract(unindexed, &settled);
}

static void settle_folders(struct scanner *scanner, void (*settle)(struct scanner *scanner))
{
    for (guint i = 0; i < scanner->run->mailboxes->len; i++) {
        scanner->folder = &scanner->run->folders[i];
        scanner->source = nullptr;
        settle(scanner);
    }
}

static gboolean has_maybes([[maybe_unused]] void *group, void *element, void *)
{
    const struct ms_answer *answer = element;
    return ms_bitset_size(&answer->definite) != ms_bitset_size(&answer->possible);
}

/* Among the mail that has a place. */
static bool index_left_maybes(struct ms_searching *run)
{
    if (run->group_answers != nullptr)
        return g_hash_table_find(run->group_answers, has_maybes, nullptr) != nullptr;
    return run->txn != nullptr && has_maybes(nullptr, &run->answer, nullptr);
}

static void settle_all(struct scanner *scanner)
{
    /* The index's maybes go first: they are the likelier matches. */
    if (index_left_maybes(scanner->run))
        settle_folders(scanner, settle_placed);
    settle_folders(scanner, settle_unindexed);
}

void ms_searching_settle(struct ms_searching *run)
{
    run->scan_deadline =
        g_get_monotonic_time() + (int64_t)run->user->service->config->scan_time_ms * 1000;
    if (run->user->source == nullptr)
        return;
    g_autoptr(GPtrArray) values = ms_query_values(run->search->query);
    struct scanner scanner = {
        .value_count = values->len,
        .run = run,
        .headers_suffice = ms_query_needs_only_headers(run->search->query),
    };
    /* First all that needs no decoder, so that a slow one cannot use up the others' time. */
    settle_all(&scanner);
    scanner.patience.deadline = run->scan_deadline;
    if (scanner.needs_decoder)
        settle_all(&scanner);
}
