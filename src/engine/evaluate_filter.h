/* A filter's answer. It comes from the catalog, so no engine knows of filters. */
#pragma once

#include "engine/evaluate.h"

/* Whether it looks up each wanted message. */
bool ms_filter_reads_traits(const struct ms_filter *filter);

/* Answers for the wanted messages, as copies in `folder`. The caller clears *answer_r, whatever the
 * status. */
enum ms_status ms_evaluate_filter(const struct ms_scope *scope, const struct ms_filter *filter,
                                  const char *folder, const struct ms_bitset *wanted,
                                  struct ms_answer *answer_r, struct ms_error *err);
