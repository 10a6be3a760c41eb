/* The mail under test: one Maildir folder with a dovecot-uidlist, so that all agree on its UIDs. */
#pragma once

#include "base/uids.h"
#include "generator.h"
#include "language/document.h"

#define CORPUS_USER "user1"
#define CORPUS_FOLDER "INBOX"
#define CORPUS_GUID "0123456789abcdef0123456789abcdef"
#define CORPUS_UIDVALIDITY 1

struct corpus {
    char *maildir;
    uint32_t count; /* the UIDs are 1 to count */
    uint64_t bytes;
    /* Searches are drawn from the UIDs that are multiples of this, and judged on those alone. It
     * starts as 1. */
    uint32_t sample_step;
    /* The message that corpus_read() read last: */
    const struct ms_fields *shown;
    struct ms_document folded;

    struct ms_builder *builder;
    GPtrArray *names; /* of the files in cur/, by UID - 1 */
};

/* Copies every folder of the mail at `path` into work_dir/Maildir, in place of what that held. The
 * caller frees *corpus_r. */
enum ms_status corpus_import(const char *path, const char *work_dir, struct corpus **corpus_r,
                             struct ms_error *err);
/* The same with the recipe's mail. */
enum ms_status corpus_generate(const struct recipe *recipe, const char *work_dir,
                               struct corpus **corpus_r, struct ms_error *err);
/* The same, but written only if `cache_dir` does not hold it yet. Nobody may change this one. */
enum ms_status corpus_open_cached(const struct recipe *recipe, const char *cache_dir,
                                  struct corpus **corpus_r, struct ms_error *err);
void corpus_free(struct corpus **corpus);

/* Stores a message under the next UID, as a delivery agent does. */
enum ms_status corpus_deliver(struct corpus *corpus, const GString *message, struct ms_error *err);
/* Gives the file a flag, as a mail client does. corpus_read() no longer finds it. */
enum ms_status corpus_mark_seen(const struct corpus *corpus, uint32_t uid, struct ms_error *err);

uint32_t corpus_sample_size(const struct corpus *corpus);
/* Drops the UIDs that are outside the sample. */
void corpus_keep_sample(const struct corpus *corpus, struct ms_uids *uids);

enum ms_status corpus_read(struct corpus *corpus, uint32_t uid, struct ms_error *err);
