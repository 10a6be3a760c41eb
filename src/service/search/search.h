/* LOOKUP and SEARCH: the index's answer, settled by the scan as far as time allows. */
#pragma once

#include "query/query.h"
#include "query/snippet.h"
#include "service/service.h"

enum ms_search_reply {
    MS_REPLY_UIDS,   /* UID sets per folder */
    MS_REPLY_SCORES, /* those, and a score for each UID */
    MS_REPLY_HITS,   /* a page of sorted hits */
};

enum ms_sort {
    MS_SORT_RELEVANCE,
    MS_SORT_DATE, /* newest first */
};

struct ms_search {
    const struct ms_mailbox_ref *mailbox; /* NULL for all folders */
    struct ms_query *query;               /* gets its stems added, unless strict */
    bool strict;
    /* LOOKUP: leave out mail that was never indexed, and answer for an unknown folder as for an
     * empty one. Otherwise a folder named without a GUID that does not exist is MS_NOT_FOUND. */
    bool indexed_only;
    enum ms_search_reply reply;
    /* For MS_REPLY_HITS: */
    enum ms_sort sort;
    uint32_t offset;
    uint32_t limit; /* 0 = all */
    bool snippets;
    bool explain;
};

struct ms_uid_score {
    uint32_t uid;
    float score; /* positive and finite; comparable within one search */
};

struct ms_folder_result {
    char *name;
    struct ms_mailbox_id id;
    uint32_t checkpoint;
    struct ms_uids definite;
    struct ms_uids maybe;
    GArray *scores; /* of struct ms_uid_score for both sets, by UID; NULL unless asked for */
};

struct ms_hit_place {
    const struct ms_folder_result *folder;
    uint32_t uid;
};

/* A definite match. Over all folders, identical messages are one hit with several places. */
struct ms_hit {
    GArray *places; /* of struct ms_hit_place; at least one */
    float score;
    int64_t date;
    uint32_t size;
    char *from; /* valid UTF-8 that may hold control characters, like subject and snippet */
    char *subject;
    char *snippet;      /* NULL if not asked for, or if the mail is not at hand */
    GArray *highlights; /* of struct ms_highlight; NULL with no snippet */
    char *shares;       /* to explain a score: a line of RULE=SHARE for each rule; or NULL */
};

struct ms_search_result {
    GPtrArray *folders;  /* of struct ms_folder_result; exactly one if a folder was named */
    GPtrArray *hits;     /* of struct ms_hit: the page; empty unless MS_REPLY_HITS */
    uint32_t total;      /* hits on all pages */
    uint32_t unsettled;  /* maybes in all folders */
    uint32_t unnumbered; /* messages that were not searched, as they have no UID yet */
    float best_score;    /* on all pages */
};

/* Never waits for a writer. On MS_OK the caller owns *result_r. */
enum ms_status ms_service_search(struct ms_service *service, const char *user,
                                 const struct ms_search *search, struct ms_search_result **result_r,
                                 struct ms_error *err);
void ms_search_result_free(struct ms_search_result **result);

/* Gives the query its stems and its word bounds, as the settings say. A search does this itself. */
void ms_service_prepare_query(struct ms_service *service, struct ms_query *query, bool strict);
