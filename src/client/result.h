/* What a reply to SEARCH or FOLDERS says, and the memory that holds it. */
#pragma once

#include <mailseek.h>

struct mailseek_result {
    struct mailseek_summary summary;
    struct mailseek_folder *folders;
    struct mailseek_hit *hits;
    char *line;              /* the strings point into it */
    struct ms_block *blocks; /* the arrays */
};

/* Zeroed memory that lasts as long as the result, or NULL. */
void *ms_result_allocate(struct mailseek_result *result, size_t count, size_t size);

/* Takes over the line, which starts with "OK", whatever the outcome. Any bytes are safe. */
enum mailseek_status ms_result_parse(char *line, struct mailseek_result **result_r,
                                     struct mailseek_error *err);

/* In a result with one folder, makes a maybe of each UID above the checkpoint and up to
 * highest_uid that is not definite. False if memory is short. */
bool ms_result_doubt_unindexed(struct mailseek_result *result, uint32_t highest_uid);
