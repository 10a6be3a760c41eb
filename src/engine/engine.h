/* What an index engine provides. The catalog says which messages exist and where; an engine only
 * knows which of them hold which text. Its records go in MS_TABLE_ENGINE and in blobs, so one
 * catalog commit publishes them together with the checkpoint.
 *
 * Everything but match() and check() runs under the index's write lock. An engine answers damaged
 * data with MS_CORRUPT, and data that moved on under an old snapshot with MS_STALE. */
#pragma once

#include "base/bitset.h"
#include "engine/budget.h"
#include "engine/catalog.h"
#include "engine/mailbox.h"
#include "engine/places.h"
#include "language/document.h"
#include "language/languages.h"
#include "query/query.h"

struct ms_engine_settings {
    struct {
        uint32_t commit_limit;   /* messages per commit */
        uint32_t rotate_count;   /* messages per shard */
        uint32_t rotate_time_ms; /* a slower commit seals the shard; 0 = off */
        uint32_t optimize_limit; /* shards of a folder that start a compaction; 0 = off */
        uint32_t min_term_size;  /* words of fewer characters are left out */
        uint32_t token_bytes;    /* and so are longer words; 0 = off */
        uint32_t address_bytes;  /* and the words of longer addresses; 0 = off */
    } flatcurve;
    struct {
        uint32_t batch_mb; /* memory for the postings of one commit */
    } lmdb;
};

/* All of it is borrowed and outlives the engine. */
struct ms_engine_env {
    struct ms_catalog *catalog;
    const struct ms_engine_settings *settings;
    struct ms_stemmer *stemmer;
    struct ms_languages *languages; /* for their stopwords; may be NULL */
};

/* One folder of a search. */
struct ms_scope_folder {
    const struct ms_mailbox *mailbox;
    const GArray *places;
};

struct ms_scope {
    struct ms_txn *txn;
    const struct ms_scope_folder *folders;
    size_t folder_count;
    uint32_t message_limit; /* above every message number */
};

/* The answer for one value, by message number. The caller provides it empty. It may hold anything
 * about messages outside `wanted`. */
struct ms_match {
    const struct ms_bitset *wanted; /* the messages that can still change the query's answer */
    struct ms_bitset definite;
    struct ms_bitset maybe; /* may overlap `definite` */
    float *frequency;       /* NULL unless ranking: the sum of ms_rank_weight() over occurrences */
    const struct ms_budget *budget; /* may be NULL */
};

#define MS_SPAN_VALUES_MAX 8

/* How close together some body or text values stand, by message number. */
struct ms_spans {
    const struct ms_value *const *values;
    size_t count; /* at least two */
    const struct ms_bitset *wanted;
    /* Provided as zeros. The fewest tokens that hold the start of a match of each value, in the
     * body or the subject; left 0 if neither has them all. */
    uint32_t *spans;
};

/* An engine's state for one user, and for one commit in the making. */
struct ms_engine;
struct ms_batch;

struct ms_engine_driver {
    const char *name;
    /* Raise it when stored data or its meaning changes: older indexes are then rebuilt. */
    uint32_t format_version;
    /* The engine indexes a message once, so it is not given further copies. */
    bool shares_messages;
    /* Several processes may make batches at once. A batch's messages then get their final numbers,
     * the highest in the catalog, just before it is published. */
    bool parallel_batches;

    /* Touches no file. */
    struct ms_engine *(*open)(const struct ms_engine_env *env);
    void (*close)(struct ms_engine *engine);

    /* A batch adds messages of one stored mailbox, by ascending UID. A UID may lie below those
     * already indexed, or be indexed again, as after a crash or a retry. `txn` is a snapshot that
     * ends when the call returns. add() and flush() begin no transaction. */
    enum ms_status (*batch_begin)(struct ms_engine *engine, struct ms_txn *txn,
                                  const struct ms_mailbox *mailbox, struct ms_batch **batch_r,
                                  struct ms_error *err);
    enum ms_status (*batch_add)(struct ms_batch *batch, const struct ms_place *place,
                                const struct ms_document *document, struct ms_error *err);
    /* Whether to commit now, so that memory and the time of flush() stay bounded. */
    bool (*batch_is_full)(const struct ms_batch *batch);
    /* Makes the batch durable, though not yet named by the catalog. */
    enum ms_status (*batch_flush)(struct ms_batch *batch, struct ms_error *err);
    /* Names it. The write transaction keeps expunges waiting, so this is quick. Sets *untidy_r
     * if tidy() now has work. */
    enum ms_status (*batch_publish)(struct ms_batch *batch, struct ms_txn *txn, bool *untidy_r,
                                    struct ms_error *err);
    void (*batch_free)(struct ms_batch *batch);

    /* One step of upkeep, in transactions of its own: deleting what has no place, merging, and
     * removing files that the catalog does not name. Sets *more_r if work is left. Once a thorough
     * series of steps ends, the data is compact and holds no word of mail without a place. */
    enum ms_status (*tidy)(struct ms_engine *engine, bool thorough, bool *more_r,
                           struct ms_error *err);

    /* A thorough step for one stored mailbox alone. NULL if folders share their data. */
    enum ms_status (*compact_folder)(struct ms_engine *engine, uint32_t mailbox, bool *more_r,
                                     struct ms_error *err);

    /* Never given an empty value, except to ask whether a header is present. */
    enum ms_status (*match)(struct ms_engine *engine, const struct ms_scope *scope,
                            const struct ms_value *value, struct ms_match *match,
                            struct ms_error *err);

    /* NULL if the engine keeps no positions. */
    enum ms_status (*measure_spans)(struct ms_engine *engine, const struct ms_scope *scope,
                                    struct ms_spans *spans, struct ms_error *err);

    /* Reads and verifies all that the engine stores for the scope, which holds every folder. */
    enum ms_status (*check)(struct ms_engine *engine, const struct ms_scope *scope,
                            struct ms_error *err);
};

/* Ends with NULL. */
extern const struct ms_engine_driver *const ms_engine_drivers[];

/* NULL if no engine has the name. */
const struct ms_engine_driver *ms_engine_find(const char *name);
