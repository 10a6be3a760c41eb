/* SHOW and WHY: one message, as the index and the scan see it. */
#pragma once

#include "language/document.h"
#include "query/explain.h"
#include "service/service.h"

/* Later values of a query count, but are not explained. */
#define MS_INSPECT_MAX_VALUES 64

enum ms_verdict {
    MS_VERDICT_NONE, /* the index does not hold the message, or the scan cannot read it */
    MS_VERDICT_NO,
    MS_VERDICT_MAYBE,
    MS_VERDICT_YES,
};

struct ms_value_report {
    const struct ms_query *node;
    bool negated;
    enum ms_verdict index; /* on the value alone, whether negated or not */
    struct ms_finding finding;
};

struct ms_inspection {
    char *folder;
    const char *state; /* "indexed", "pending", "expunged", or the name of a kind of flaw */
    char *cause;       /* of the flaw, or NULL */
    char *file;        /* or NULL */

    /* The text is built from the mail as it is now. It lasts until the service's next call. */
    char *absence; /* why there is none, or NULL */
    const struct ms_fields *shown;
    const struct ms_document *folded;
    bool changed;    /* the mail's bytes are not those that were indexed */
    bool incomplete; /* the decoder did not give the text of a part */

    /* With a query: */
    enum ms_verdict index;
    enum ms_verdict scan;
    GArray *values; /* of struct ms_value_report, which borrow from the query */
    uint32_t value_count;
};

struct ms_inspect {
    const struct ms_mailbox_ref *mailbox;
    uint32_t uid;
    struct ms_query *query; /* or NULL; as in struct ms_search */
    bool strict;
};

/* Never waits for a writer. MS_NOT_FOUND if neither the index nor the mail store knows the UID.
 * The caller clears the zeroed *inspection, also after a failure. */
enum ms_status ms_service_inspect(struct ms_service *service, const char *user,
                                  const struct ms_inspect *request,
                                  struct ms_inspection *inspection, struct ms_error *err);
void ms_inspection_clear(struct ms_inspection *inspection);
