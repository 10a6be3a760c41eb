/* Saved searches, and the plans that they make when one uses another. */
#pragma once

#include "service/search/search.h"

struct ms_saved {
    char *name;
    char *query;
    bool strict;
    uint32_t limit; /* keep only so many hits, the first by `sort`; 0 = all */
    enum ms_sort sort;
};

/* Stores the search, in place of any with its name. Refuses one that could not run. */
enum ms_status ms_service_save(struct ms_service *service, const char *user,
                               const struct ms_saved *saved, struct ms_error *err);
/* Refuses to delete a search that another one uses. */
enum ms_status ms_service_unsave(struct ms_service *service, const char *user, const char *name,
                                 struct ms_error *err);
/* An array of struct ms_saved, by name. The caller owns it, and it their strings. */
enum ms_status ms_service_list_saved(struct ms_service *service, const char *user, GArray **list_r,
                                     struct ms_error *err);

/* Prepares the query as ms_service_prepare_query() does, and resolves each saved: in it. A search
 * with a limit is run now; any other takes the filter's place. Ends the loan of any user. */
enum ms_status ms_service_plan(struct ms_service *service, const char *user, struct ms_query *query,
                               bool strict, struct ms_error *err);
