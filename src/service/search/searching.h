/* A search under way, as the files that answer it share it. */
#pragma once

#include "engine/evaluate.h"
#include "engine/message.h"
#include "service/access.h"
#include "service/search/search.h"

/* The score of a match that the index could not weigh. */
constexpr float MS_LEAST_SCORE = 1e-6F;

struct ms_search_folder {
    const struct ms_mailbox *mailbox;
    const GArray *places;     /* NULL if the index is not used */
    const GArray *sieve;      /* of those */
    struct ms_answer *answer; /* for its copies: the search's, or one of `group_answers` */
    struct ms_uids vanished;  /* have a place, but have left the source */
    struct ms_uids unindexed; /* have no place, and are neither ruled in nor out yet */
    struct ms_folder_result *result;
};

/* A match that the scan found among mail that has no place. */
struct ms_unindexed_match {
    uint32_t folder;
    uint32_t uid;
    struct ms_message summary;
};

struct ms_searching {
    struct ms_user *user;
    const struct ms_search *search;
    struct ms_txn *txn; /* NULL if there is no index to use */
    const struct ms_meta *meta;
    GPtrArray *mailboxes;
    struct ms_search_folder *folders; /* one for each of them */
    struct ms_answer answer;          /* zeroed if there is no index to use */
    GHashTable *group_answers;        /* with in: filters, which leave `answer` only the scores */
    GArray *unindexed_matches;        /* of struct ms_unindexed_match */
    GPtrArray *signals; /* to explain: for each rule, floats by message number, or NULL */
    struct ms_budget budget;
    int64_t scan_deadline;
};

/* Whether the index's answer leaves the place in the running. */
static inline bool ms_searching_keeps(const struct ms_search_folder *folder,
                                      const struct ms_place *place)
{
    return ms_bitset_has(&folder->answer->possible, place->message) &&
           (folder->vanished.count == 0 || !ms_uids_contains(&folder->vanished, place->uid));
}

static inline struct ms_sifting ms_searching_sift(const struct ms_search_folder *folder,
                                                  const struct ms_bitset *messages)
{
    return ms_sifting_of(folder->places, folder->sieve, messages);
}

static inline float ms_searching_score(const struct ms_searching *run, uint32_t message)
{
    return run->answer.scores != nullptr ? MAX(run->answer.scores[message], MS_LEAST_SCORE)
                                         : MS_LEAST_SCORE;
}

/* in_folders.c: asks the index a query that has in: filters. */
enum ms_status ms_searching_evaluate_in_folders(struct ms_searching *run, bool rank,
                                                struct ms_error *err);

/* ranking.c: turns the answer's text scores into those of the rules. */
enum ms_status ms_searching_rank(struct ms_searching *run, const struct ms_snapshot *snapshot,
                                 struct ms_error *err);
/* The `shares` of struct ms_hit, which the caller frees. */
char *ms_searching_explain(const struct ms_searching *run, uint32_t message);

/* settle.c: scans maybes until none is left or the time is up. */
void ms_searching_settle(struct ms_searching *run);

/* hits.c: fills in the result's page of hits. */
enum ms_status ms_searching_list_hits(struct ms_searching *run, struct ms_search_result *result,
                                      struct ms_error *err);
void ms_hit_free(void *hit);
