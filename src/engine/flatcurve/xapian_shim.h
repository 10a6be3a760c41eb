/* What we use of Xapian, for C. No exception leaves these functions: damage is MS_CORRUPT, a
 * revision that a writer has overwritten is MS_STALE, and a failed system call is MS_FAILED. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#include "base/error.h"

struct ms_xapian;

enum ms_xapian_mode {
    MS_XAPIAN_READ,
    MS_XAPIAN_UPDATE, /* commits are atomic, and readers may be at work */
    /* For a database that nothing names yet. It is created if missing, written in place and never
     * synced, so a crash ruins it. */
    MS_XAPIAN_DRAFT,
};

struct ms_xapian_term {
    const char *text;
    size_t len;
    uint32_t wdf;
};

struct ms_xapian_document {
    const struct ms_xapian_term *terms; /* quickest in byte order */
    size_t count;
    const char *summary; /* not empty */
    size_t summary_len;
};

/* On MS_OK the caller owns *db_r. */
enum ms_status ms_xapian_open(const char *path, enum ms_xapian_mode mode, struct ms_xapian **db_r,
                              struct ms_error *err);
/* May commit what is pending. */
void ms_xapian_close(struct ms_xapian **db);
#define MS_AUTO_XAPIAN MS_AUTO(ms_xapian_close)

/* As of the open or the last commit. */
uint64_t ms_xapian_revision(const struct ms_xapian *db);

/* The docid must be unused. Without term lists, Xapian can neither replace nor delete. */
enum ms_status ms_xapian_add(struct ms_xapian *db, uint32_t docid,
                             const struct ms_xapian_document *document, struct ms_error *err);
enum ms_status ms_xapian_commit(struct ms_xapian *db, struct ms_error *err);

enum ms_status ms_xapian_has_term(struct ms_xapian *db, const char *term, size_t len, bool *has_r,
                                  struct ms_error *err);

/* Returns the lowest docid that is still of interest, above this one, or 0 to stop. */
typedef uint32_t ms_xapian_posting_fn(void *context, uint32_t docid, uint32_t wdf);
/* Visits the term's documents in order, from `first` on. The empty term has all documents.
 * MS_NOT_FOUND if no document has the term. */
enum ms_status ms_xapian_each_posting(struct ms_xapian *db, const char *term, size_t len,
                                      uint32_t first, ms_xapian_posting_fn *visit, void *context,
                                      struct ms_error *err);

/* Returns as ms_xapian_posting_fn does. */
typedef uint32_t ms_xapian_summary_fn(void *context, uint32_t docid, const char *summary,
                                      size_t len);
/* Visits the documents' summaries in order, from `first` on. */
enum ms_status ms_xapian_each_summary(struct ms_xapian *db, uint32_t first,
                                      ms_xapian_summary_fn *visit, void *context,
                                      struct ms_error *err);

typedef void ms_xapian_term_fn(void *context, uint32_t docid, const struct ms_xapian_term *term);
/* Visits every posting of the documents `first` to `last`, by term in byte order. It opens all
 * posting lists, however few the documents. */
enum ms_status ms_xapian_each_term(struct ms_xapian *db, uint32_t first, uint32_t last,
                                   ms_xapian_term_fn *visit, void *context, struct ms_error *err);

/* Writes the documents of all sources, with their docids, to a new database with no free blocks.
 * The sources' ranges of docids must not overlap. */
enum ms_status ms_xapian_compact(const char *const *sources, size_t count, const char *path,
                                 struct ms_error *err);

/* Reads every table and verifies its structure. */
enum ms_status ms_xapian_check(const char *path, struct ms_error *err);

G_END_DECLS
