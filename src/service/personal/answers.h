/* The kept answers to searches that use a saved search. */
#pragma once

#include "service/service.h"

/* In the user's index directory. They show mail text, so OPTIMIZE removes them. */
#define MS_ANSWERS_DIR "answers"

/* Appends the answer, and says whether it is complete and so worth keeping. */
typedef enum ms_status ms_answer_fn(void *context, GString *answer, bool *is_settled_r,
                                    struct ms_error *err);

/* Appends the answer to the question, which is any text: the kept one if nothing has changed since,
 * and otherwise what `find` gives. */
enum ms_status ms_service_answer(struct ms_service *service, const char *user, const char *question,
                                 ms_answer_fn *find, void *context, GString *answer,
                                 struct ms_error *err);

/* The questions whose answers are kept. The caller owns the array, which owns them. */
enum ms_status ms_service_kept_questions(struct ms_service *service, const char *user,
                                         GPtrArray **questions_r, struct ms_error *err);
