/* A request line of docs/protocol.md, split and checked. Queries stay undecoded, so that the
 * supervisor can route a request without reading what a user typed. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"

#define MS_BULK_PREFIX "BULK\t"

enum ms_verb {
    MS_VERB_VERSION,
    MS_VERB_INDEX,
    MS_VERB_PREPEND,
    MS_VERB_STATUS,
    MS_VERB_LOOKUP,
    MS_VERB_EXPUNGE,
    MS_VERB_RESCAN,
    MS_VERB_OPTIMIZE,
    MS_VERB_SEARCH,
    MS_VERB_FOLDERS,
    MS_VERB_CHECK,
    MS_VERB_PUSH,
    MS_VERB_DECLARE,
    MS_VERB_DELETEFOLDER,
    MS_VERB_RENAMEFOLDER,
    MS_VERB_DELETEUSER,
    MS_VERB_CAPABILITY,
    MS_VERB_REBUILD,
    MS_VERB_COMPACT,
    MS_VERB_DETAILS,
    MS_VERB_SKIPPED,
    MS_VERB_QUEUE,
    MS_VERB_SHOW,
    MS_VERB_WHY,
    MS_VERB_REPLICAS,
    MS_VERB_PRUNE,
    MS_VERB_FLAGS,
    MS_VERB_LABEL,
    MS_VERB_LABELS,
    MS_VERB_EXPORT,
    MS_VERB_IMPORT,
    MS_VERB_SAVE,
    MS_VERB_UNSAVE,
    MS_VERB_SAVED,
    MS_VERB_WATCH,
};

/* Where the daemon serves a verb. */
enum ms_route {
    MS_ROUTE_SUPERVISOR, /* answered at once: VERSION, and the verbs that only queue a pass */
    MS_ROUTE_SEARCH,     /* reads a snapshot */
    MS_ROUTE_CATALOG,    /* one short commit, which must not wait behind indexing */
    MS_ROUTE_INDEX,      /* needs the user's write lock, or takes long */
    MS_ROUTE_PUSH,       /* the same, with the others that wait for its mailbox */
};

/* The strings point into `fields`. */
struct ms_request {
    enum ms_verb verb;
    enum ms_route route;
    const char *user;              /* NULL if it names none */
    struct ms_mailbox_ref mailbox; /* name and guid are "" for all folders */
    uint32_t uid; /* of EXPUNGE and PUSH; the highest of INDEX, PREPEND and STATUS */
    int64_t max_recent;
    uint32_t wait_ms;  /* how long STATUS may wait for the UID, and WATCH for news */
    uint32_t received; /* PUSH: seconds since 1970, or 0 */
    uint32_t offset;   /* of SKIPPED */
    bool omitted;      /* PUSH: the message is too large to be sent */
    bool unreadable;   /* PUSH: the client cannot read the message */
    bool bulk;         /* it came after BULK, and gives way to all other work */
    bool personal;     /* DELETEUSER and PRUNE: labels and saved searches go too */
    bool here;         /* EXPORT: from this replica, whoever owns the user */
    const char *flags; /* of PUSH, or NULL */
    const char *query;
    char **options; /* the fields that are left to the worker, ending with NULL */
    char **fields;
};

/* `line` lacks its LF and may hold any bytes. On MS_OK the caller clears *request_r. Otherwise the
 * error's text is that of the NO reply. */
enum ms_status ms_request_parse(const char *line, size_t len, struct ms_request *request_r,
                                struct ms_error *err);
void ms_request_clear(struct ms_request *request);

/* The verb as it is written on the wire; NULL past the last one. */
const char *ms_verb_name(enum ms_verb verb);

/* The request's folder, or NULL if it names none, which to some verbs means all. */
const struct ms_mailbox_ref *ms_request_folder(const struct ms_request *request);
