/* Inside the service: what a query's filters need, for the index and for the scan. */
#pragma once

#include "engine/traits.h"
#include "service/access.h"

/* Gives the filters what they refer to, for as long as the snapshot lasts. It comes before the
 * index or the scan is asked. `all` is as in ms_labels_update(). */
enum ms_status ms_filtering_bind(struct ms_user *user, const struct ms_snapshot *snapshot,
                                 GPtrArray *all, struct ms_query *query, struct ms_error *err);

/* One copy of a message, whose folded text is the service's document. */
struct ms_copy {
    struct ms_user *user;
    const char *folder;
    uint32_t uid;
    uint32_t message; /* its number, or 0 if it has no place */
    const struct ms_stored_message *stored;
    const struct ms_mail *mail;
};

/* What the query's filters ask of the copy, which it borrows. The caller clears it. */
struct ms_facts ms_filtering_facts(const struct ms_query *query, struct ms_copy *copy);
void ms_filtering_facts_clear(struct ms_facts *facts);

/* For the catalog: the traits of the mail, but for its mark. *file_names_r, which the caller frees,
 * is NULL if there are none to store. The service's document is the mail's. */
struct ms_traits ms_filtering_traits(struct ms_service *service, const struct ms_mail *mail,
                                     const struct ms_stored_message *stored, char **file_names_r);
