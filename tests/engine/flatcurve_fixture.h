/* One folder in a flatcurve index, driven as the service drives it, beside the documents that it
 * should hold. A message's number is its UID. */
#pragma once

#include "engine/engine.h"
#include "support/test.h"

enum {
    FIXTURE_UIDS = 400
};

struct fixture {
    const struct ms_engine_driver *driver;
    struct ms_engine_settings settings;
    struct ms_engine_env env;
    struct ms_engine *engine;
    struct ms_mailbox *mailbox;
    struct ms_document documents[FIXTURE_UIDS]; /* by UID */
};

/* Stems English and French. Rotation and compaction are off until a test changes `settings`. */
struct fixture *fixture_new(void);
void fixture_free(struct fixture **fixture);
#define AUTO_FIXTURE MS_AUTO(fixture_free)

/* Sets the UID's document. Lines "name: value" are headers, a line "+text" is an attachment's
 * name, and any other line is a body part. */
void fixture_write(struct fixture *fixture, uint32_t uid, const char *lines);

/* `uids` is a set such as "1:3,7". The first stops where a crash before the commit would. */
void fixture_flush_only(struct fixture *fixture, const char *uids);
/* Returns whether the engine asks to be tidied. */
bool fixture_index(struct fixture *fixture, const char *uids);
void fixture_expunge(struct fixture *fixture, const char *uids);
void fixture_tidy(struct fixture *fixture, bool thorough);

struct answer {
    struct ms_uids definite;
    struct ms_uids maybe; /* and not definite */
    float frequency[FIXTURE_UIDS];
};

void answer_clear(struct answer *answer);

/* `scope` is "body", "text" or a header's name. The caller frees the query. */
struct ms_query *fixture_query(struct fixture *fixture, const char *scope, const char *typed);

/* Searches in the snapshot or, if `txn` is NULL, in the latest commit. */
enum ms_status fixture_match(struct fixture *fixture, struct ms_txn *txn,
                             const struct ms_query *query, bool ranked, struct answer *answer_r,
                             struct ms_error *err);
enum ms_status fixture_check(struct fixture *fixture, struct ms_error *err);

/* Asserts the answer, written as "1:3" or, with maybes, as "1:3?7". */
void fixture_expect(struct fixture *fixture, const char *scope, const char *typed,
                    const char *expected);

/* The UID sets of the shards, as "1:3|4:6". The caller frees the text. */
char *fixture_shards(struct fixture *fixture);
/* A file of the folder's first shard, or with "" its directory. The caller frees the path. */
char *fixture_shard_file(struct fixture *fixture, const char *name);
