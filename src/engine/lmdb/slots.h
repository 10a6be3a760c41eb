/* A search value as the terms of one segment that can stand at each of its positions. */
#pragma once

#include "engine/lmdb/list.h"
#include "query/query.h"

struct ms_choice {
    struct ms_entry entry;
    enum ms_fit fit;
};

/* One position of a phrase. */
struct ms_slot {
    uint32_t index;  /* in the phrase */
    GArray *choices; /* of struct ms_choice, each term once; one that fits whole is first */
    uint64_t bytes;  /* of their entries: what the slot costs to read */
};

/* An empty array of struct ms_slot that owns them. */
GArray *ms_slots_new(void);

/* Appends a slot for each token of the folded text. The last token may be the start of a longer
 * one. The first may be the end of one, unless `anchored`; a lone token may then be any piece.
 * Empties `slots` if the segment has no term for one of them. */
enum ms_status ms_slots_add_text(GArray *slots, const struct ms_segment *segment, const char *text,
                                 size_t len, bool anchored, struct ms_error *err);

/* All the slots of a value: the terms that hold its text, if `literal`, and those that share its
 * stems. Of these, the ones without positions go to `stem_only`, unless that is NULL. */
enum ms_status ms_slots_add_value(GArray *slots, const struct ms_segment *segment,
                                  const struct ms_value *value, bool literal,
                                  struct ms_stemmer *stemmer, GArray *stem_only,
                                  struct ms_error *err);

/* Appends one slot with the marks of all headers whose "name:" holds the pattern. Empties `slots`
 * if there is none. */
enum ms_status ms_slots_add_names(GArray *slots, const struct ms_segment *segment,
                                  const struct ms_pattern *pattern, struct ms_error *err);

/* The same for the mark of the message's own header of this name. */
enum ms_status ms_slots_add_header(GArray *slots, const struct ms_segment *segment,
                                   const char *name, struct ms_error *err);
