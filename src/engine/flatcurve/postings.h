/* The terms of a batch's messages, held in memory until they are written to shards. */
#pragma once

#include "engine/engine.h"
#include "engine/flatcurve/words.h"
#include "language/document.h"

struct ms_postings;

/* Borrows the environment. */
struct ms_postings *ms_postings_new(const struct ms_engine_env *env);
void ms_postings_free(struct ms_postings **postings);

/* Adds a message, whose index is the number of those before it. Returns false if it has too many
 * distinct terms, or too long ones, for all to be kept. */
bool ms_postings_add(struct ms_postings *postings, const struct ms_document *document);

/* Whether more would take too much memory or time to write. */
bool ms_postings_are_full(const struct ms_postings *postings);

/* Puts the messages from index `first` on into the database, one for each of the UIDs, and gives
 * their listed terms to `words`. */
enum ms_status ms_postings_write(struct ms_postings *postings, size_t first,
                                 const struct ms_uids *uids, struct ms_xapian *db,
                                 struct ms_words_writer *words, struct ms_error *err);
