/* The mail under test: one Maildir folder with a dovecot-uidlist, so that all agree on its UIDs. */
#pragma once

#include "base/error.h"
#include "language/document.h"

#define CORPUS_USER "user1"
#define CORPUS_FOLDER "INBOX"

struct corpus {
    char *maildir;
    uint32_t count; /* the UIDs are 1 to count */
    uint64_t bytes;
    /* The message that corpus_read() read last: */
    const struct ms_fields *shown;
    struct ms_document folded;

    struct ms_builder *builder;
    GPtrArray *names; /* of the files in cur/, by UID - 1 */
};

/* Copies every folder of the mail at `path` into work_dir/Maildir. The caller frees *corpus_r. */
enum ms_status corpus_import(const char *path, const char *work_dir, struct corpus **corpus_r,
                             struct ms_error *err);
void corpus_free(struct corpus **corpus);

enum ms_status corpus_read(struct corpus *corpus, uint32_t uid, struct ms_error *err);
