/* The "From " line that starts a message in an mbox file. List archives do not quote the body lines
 * that start in the same way, so the rest of the line and its neighbours have to decide. */
#pragma once

#include "source/lines.h"

enum ms_separator {
    MS_SEPARATOR_NO,
    MS_SEPARATOR_YES,
    MS_SEPARATOR_UNFINISHED, /* the file ends too soon to tell */
};

bool ms_mbox_starts_with_from(struct ms_line line);
/* Whether the file ends within what may be the word "From". */
bool ms_mbox_may_become_from(struct ms_line line);

/* Whether the line may come right after a separator. */
bool ms_mbox_may_start_message(struct ms_line line);

/* At the end of the file, `next` is empty and not finished. */
enum ms_separator ms_mbox_judge_separator(struct ms_line line, struct ms_line next,
                                          bool after_blank_line);

/* Seconds since 1970, or 0. A time without a numeric zone counts as UTC. */
int64_t ms_mbox_separator_date(struct ms_line line);
