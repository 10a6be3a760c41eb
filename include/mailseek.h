/* libmailseek: the client of the mailseek full-text search daemon. It needs only the C library.
 *
 * Errors.    A call that can fail returns a status and, unless that is MAILSEEK_OK, describes the
 *            cause in *err, which may be NULL. Nothing aborts, exits, prints or raises SIGPIPE.
 * Threads.   Any number of threads may share one client. Other objects belong to one thread at a
 *            time. After fork(), the child may close an inherited client but must not use it.
 * Ownership. Arguments are borrowed for the call. What comes back through a parameter ending in _r
 *            is the caller's, and is NULL or 0 after a failure. Destructors take the address of
 *            the handle, accept a NULL handle and clear it.
 * Growth.    Structs that the caller fills start with their size: begin with their _INIT macro.
 *            Structs that the library fills are reached through pointers, one at a time. Both may
 *            gain members at the end, and enums may gain values. Structs marked "fixed" never
 *            change. */
#ifndef MAILSEEK_H
#define MAILSEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define MAILSEEK_API __attribute__((visibility("default")))
#else
#define MAILSEEK_API
#endif

/* The library's version, such as "1.2.0". */
MAILSEEK_API const char *mailseek_version(void);

/* ---- Errors ---- */

enum mailseek_status {
    MAILSEEK_OK,
    MAILSEEK_INVALID,            /* a bad argument; nothing was sent */
    MAILSEEK_NO_MEMORY,          /* an allocation failed */
    MAILSEEK_UNREACHABLE,        /* no connection to the daemon could be made */
    MAILSEEK_NO_FREE_CONNECTION, /* all of max_conns stayed in use for wait_timeout_ms */
    MAILSEEK_TIMEOUT,            /* no reply in time; the daemon may still do the work */
    MAILSEEK_DISCONNECTED,       /* the connection broke before the reply was complete */
    MAILSEEK_BAD_REPLY,          /* the peer does not speak our protocol */
    MAILSEEK_REFUSED,            /* the daemon said NO; the text is its own */
    MAILSEEK_LAGGING,            /* the index did not catch up in time */
};

/* Fixed. The text is one line with no control characters. For a query that does not parse, it
 * starts with "column N: ". */
struct mailseek_error {
    enum mailseek_status status;
    char text[512];
};

/* ---- The client: pools of connections to a daemon, or to its replicas ---- */

/* Times are in milliseconds, and 0 means no limit. */
struct mailseek_options {
    size_t size;
    uint32_t max_conns;          /* fts_max_conns, for each replica; at least 1 */
    uint32_t connect_timeout_ms; /* to connect and shake hands */
    uint32_t wait_timeout_ms;    /* for a free connection */
    uint32_t call_timeout_ms;    /* for a request and its reply */
    uint32_t long_timeout_ms;    /* the same for rescan, optimize and check */
    uint32_t search_timeout_ms;  /* fts_search_timeout: for the index to catch up */
    uint32_t stall_timeout_ms;   /* for the checkpoint to rise while catching up */
    bool search_add_missing;     /* fts_search_add_missing: catch up before an IMAP search */
    bool search_read_fallback;   /* fts_search_read_fallback: the caller may scan instead */
    /* For TCP; each may be NULL. mailseek_open() reads the files, and keeps no pointer. */
    const char *secret_file;     /* with the secret of the daemon's fts_secret_file */
    const char *tls_cert;        /* ours, in PEM; TLS needs a library that was built with it */
    const char *tls_key;         /* its private key */
    const char *tls_ca;          /* who signs the daemon's certificate */
    const char *tls_server_name; /* what that must name; NULL for the address's host */
};

/* clang-format off */
#define MAILSEEK_OPTIONS_INIT                                                                      \
    {                                                                                              \
        sizeof(struct mailseek_options), 4, 10000, 10000, 60000, 3600000, 30000, 2000, true, true, \
            NULL, NULL, NULL, NULL, NULL                                                           \
    }
/* clang-format on */

struct mailseek;

/* The address is "unix:PATH", "HOST:PORT" or "[IPV6]:PORT". Several TCP addresses with commas
 * between them are the daemons' fts_replicas, in that order; each call goes to its user's owner.
 * NULL options mean the defaults.
 * Nothing connects before the first call, so this works while the daemon is down. */
MAILSEEK_API enum mailseek_status mailseek_open(const char *address,
                                                const struct mailseek_options *options,
                                                struct mailseek **client_r,
                                                struct mailseek_error *err);
/* No call may be under way. */
MAILSEEK_API void mailseek_close(struct mailseek **client);

/* VERSION: whether the daemon, or any replica, answers. */
MAILSEEK_API enum mailseek_status mailseek_ping(struct mailseek *client,
                                                struct mailseek_error *err);

/* ---- Keeping the index ---- */

/* Fixed. Names of users and folders are UTF-8. The verbs in this part cannot carry a name that
 * holds TAB or LF, and give MAILSEEK_INVALID for it. */
struct mailseek_mailbox {
    const char *name;
    const char *guid;     /* 32 hex digits; NULL or "" if not known */
    uint32_t uidvalidity; /* 0 if not known */
};

/* INDEX: queues the folder's mail up to max_uid, and returns at once. max_recent is yarilo's
 * fts_autoindex_max_recent_msgs, or 0. */
MAILSEEK_API enum mailseek_status mailseek_index(struct mailseek *client, const char *user,
                                                 const struct mailseek_mailbox *mailbox,
                                                 uint32_t max_uid, uint32_t max_recent,
                                                 struct mailseek_error *err);

/* PREPEND: the same at the head of the queue, for mail that somebody waits for. */
MAILSEEK_API enum mailseek_status mailseek_prepend(struct mailseek *client, const char *user,
                                                   const struct mailseek_mailbox *mailbox,
                                                   uint32_t max_uid, struct mailseek_error *err);

/* STATUS: the UID up to which all mail is searchable, and the checksum of the index's settings.
 * Both are 0 for a folder with no index. Either pointer may be NULL. */
MAILSEEK_API enum mailseek_status mailseek_checkpoint(struct mailseek *client, const char *user,
                                                      const struct mailseek_mailbox *mailbox,
                                                      uint32_t *checkpoint_r, uint32_t *checksum_r,
                                                      struct mailseek_error *err);

/* Has the folder indexed up to `uid`, and waits for that. Gives MAILSEEK_LAGGING after
 * search_timeout_ms, when the checkpoint has not risen for stall_timeout_ms, or at once if the
 * daemon has only pushed mail. */
MAILSEEK_API enum mailseek_status mailseek_catch_up(struct mailseek *client, const char *user,
                                                    const struct mailseek_mailbox *mailbox,
                                                    uint32_t uid, struct mailseek_error *err);

/* EXPUNGE: on MAILSEEK_OK the message is durably out of all later results. */
MAILSEEK_API enum mailseek_status mailseek_expunge(struct mailseek *client, const char *user,
                                                   const struct mailseek_mailbox *mailbox,
                                                   uint32_t uid, struct mailseek_error *err);

/* RESCAN: drops what the mail store no longer holds, and queues what the index lacks. A NULL
 * mailbox means all folders. */
MAILSEEK_API enum mailseek_status mailseek_rescan(struct mailseek *client, const char *user,
                                                  const struct mailseek_mailbox *mailbox,
                                                  struct mailseek_error *err);

/* OPTIMIZE: compacts the user's index, and returns when that is done. */
MAILSEEK_API enum mailseek_status mailseek_optimize(struct mailseek *client, const char *user,
                                                    struct mailseek_error *err);

/* CHECK: verifies the user's whole index. Damage is MAILSEEK_REFUSED, and starts a rebuild. */
MAILSEEK_API enum mailseek_status mailseek_check(struct mailseek *client, const char *user,
                                                 struct mailseek_error *err);

/* ---- Results, of mailseek_folders() and of searches ---- */

/* Fixed. */
struct mailseek_range {
    uint32_t first;
    uint32_t last;
};

/* Fixed. The ranges ascend and do not overlap. */
struct mailseek_uids {
    const struct mailseek_range *ranges;
    size_t count;
};

MAILSEEK_API bool mailseek_uids_contain(const struct mailseek_uids *uids, uint32_t uid);
MAILSEEK_API uint32_t mailseek_uids_size(const struct mailseek_uids *uids);

/* Fixed. */
struct mailseek_score {
    uint32_t uid;
    uint32_t relevancy; /* 1 to 100 */
};

/* What a call does not report is 0 or empty. */
struct mailseek_folder {
    struct mailseek_mailbox mailbox; /* as a later call may name it */
    uint32_t checkpoint;
    /* From mailseek_folders(): */
    uint32_t last_uid;
    uint32_t indexed; /* messages */
    uint32_t pending;
    /* From a search for UIDs or scores: definite <= true matches <= definite + maybe. */
    struct mailseek_uids definite;
    struct mailseek_uids maybe;
    const struct mailseek_score *scores; /* by UID */
    size_t score_count;
    /* From mailseek_declare(): the messages to push. */
    struct mailseek_uids wanted;
};

/* Fixed. */
struct mailseek_place {
    const struct mailseek_folder *folder;
    uint32_t uid;
};

/* Fixed. Byte offsets into a snippet; `end` is the first byte after the match. */
struct mailseek_highlight {
    uint32_t start;
    uint32_t end;
};

/* A definite match. Its texts are UTF-8 from strangers' mail and may hold control characters. */
struct mailseek_hit {
    const struct mailseek_place *places; /* at least one; copies of a message are one hit */
    size_t place_count;
    uint32_t relevancy; /* 1 to 100 */
    uint32_t size;      /* of the message, in bytes */
    int64_t date;       /* seconds since 1970 */
    const char *from;
    const char *subject;
    const char *snippet; /* NULL if not asked for, or if the mail is not at hand */
    const struct mailseek_highlight *highlights; /* ascending, apart, inside the snippet */
    size_t highlight_count;
    /* If asked to explain: a line of RULE=SHARE for each ranking rule. Otherwise NULL. */
    const char *shares;
};

struct mailseek_summary {
    size_t folder_count;
    size_t hit_count;     /* on this page */
    uint32_t total;       /* hits on all pages */
    uint32_t unsettled;   /* messages that may match, but that the daemon had no time to read */
    uint64_t index_bytes; /* from mailseek_folders() */
    bool pushed_only;     /* from that and for hits: the daemon has no mail at hand to read */
    uint32_t unnumbered;  /* messages not searched, as the mail server has given them no UID yet */
};

/* Owns everything that its accessors return. They give NULL for an index past the count. */
struct mailseek_result;

MAILSEEK_API const struct mailseek_summary *
mailseek_result_summary(const struct mailseek_result *result);
MAILSEEK_API const struct mailseek_folder *
mailseek_result_folder(const struct mailseek_result *result, size_t index);
MAILSEEK_API const struct mailseek_hit *mailseek_result_hit(const struct mailseek_result *result,
                                                            size_t index);
MAILSEEK_API void mailseek_result_free(struct mailseek_result **result);

/* FOLDERS: how far one folder is indexed, or each of them if the mailbox is NULL. With a GUID
 * and a NULL name, the result has the name that the daemon knows it by, or "". */
MAILSEEK_API enum mailseek_status mailseek_folders(struct mailseek *client, const char *user,
                                                   const struct mailseek_mailbox *mailbox,
                                                   struct mailseek_result **result_r,
                                                   struct mailseek_error *err);

/* ---- Pushing mail ----
 *
 * The daemon indexes the bytes that it is sent. Messages may come in any order, twice, or after
 * their expunge. With a GUID and a UIDVALIDITY in the mailbox, the daemon reads no storage. A
 * message of more than MAILSEEK_MESSAGE_MAX bytes is not sent, and the daemon lists it as skipped.
 * `received` is the time of delivery in seconds since 1970, or 0 for now; it dates a message that
 * has no Date header. */

#define MAILSEEK_MESSAGE_MAX ((size_t)256 << 20)

/* PUSH: on MAILSEEK_OK the message is durable and searchable. */
MAILSEEK_API enum mailseek_status mailseek_push(struct mailseek *client, const char *user,
                                                const struct mailseek_mailbox *mailbox,
                                                uint32_t uid, int64_t received, const void *data,
                                                size_t len, struct mailseek_error *err);

/* Pushes and expunges that do not wait for each other's replies, and so share commits. A batch
 * holds one of the client's connections from its first request until it is finished. Its calls
 * block while the daemon is too far behind, and fail if nothing moves for call_timeout_ms.
 *
 * The first failure sticks: later calls return it and send nothing, until mailseek_batch_finish().
 * The daemon's refusal of one request is no such failure, and only that call reports it. */
struct mailseek_batch;

/* The client must outlive the batch. */
MAILSEEK_API enum mailseek_status mailseek_batch_new(struct mailseek *client,
                                                     struct mailseek_batch **batch_r,
                                                     struct mailseek_error *err);
/* Of an unfinished batch, any whole request may still take effect, and no partial one does. */
MAILSEEK_API void mailseek_batch_free(struct mailseek_batch **batch);

/* Pushes the message that the parts make up. */
MAILSEEK_API enum mailseek_status
mailseek_batch_push(struct mailseek_batch *batch, const char *user,
                    const struct mailseek_mailbox *mailbox, uint32_t uid, int64_t received,
                    const struct iovec *parts, size_t part_count, struct mailseek_error *err);
/* The same in pieces: calls of mailseek_batch_write() follow, with exactly `len` bytes in all. */
MAILSEEK_API enum mailseek_status mailseek_batch_begin(struct mailseek_batch *batch,
                                                       const char *user,
                                                       const struct mailseek_mailbox *mailbox,
                                                       uint32_t uid, int64_t received, uint64_t len,
                                                       struct mailseek_error *err);
MAILSEEK_API enum mailseek_status mailseek_batch_write(struct mailseek_batch *batch,
                                                       const void *data, size_t len,
                                                       struct mailseek_error *err);

/* The next push of the batch has these flags and keywords, which are parted by spaces. They are
 * borrowed until that call. */
MAILSEEK_API void mailseek_batch_next_flags(struct mailseek_batch *batch, const char *flags);

/* In place of a push, for a message that cannot be read now. The checkpoint passes it. It stays
 * wanted, and is a maybe in every search, until it is pushed or expunged. */
MAILSEEK_API enum mailseek_status mailseek_batch_unreadable(struct mailseek_batch *batch,
                                                            const char *user,
                                                            const struct mailseek_mailbox *mailbox,
                                                            uint32_t uid,
                                                            struct mailseek_error *err);

MAILSEEK_API enum mailseek_status mailseek_batch_expunge(struct mailseek_batch *batch,
                                                         const char *user,
                                                         const struct mailseek_mailbox *mailbox,
                                                         uint32_t uid, struct mailseek_error *err);

/* Waits for all replies. On MAILSEEK_OK every request is durable and shows in searches. Otherwise
 * mailseek_declare() tells which messages are missing. Either way the batch is then as new. */
MAILSEEK_API enum mailseek_status mailseek_batch_finish(struct mailseek_batch *batch,
                                                        struct mailseek_error *err);

enum mailseek_declaration {
    MAILSEEK_DECLARE_PRESENT,
    MAILSEEK_DECLARE_RESCAN, /* also drops the range's other mail, and forgets its expunges */
};

/* DECLARE: of the UIDs in the range, exactly `present` exist, in a set of any size. The range ends
 * below UIDNEXT. The result's one folder has the checkpoint, and as `wanted` all of the folder's
 * UIDs that should be pushed. The empty range {1, 0} only asks for those. result_r may be NULL. */
MAILSEEK_API enum mailseek_status
mailseek_declare(struct mailseek *client, const char *user, const struct mailseek_mailbox *mailbox,
                 struct mailseek_range range, const struct mailseek_uids *present,
                 enum mailseek_declaration declaration, struct mailseek_result **result_r,
                 struct mailseek_error *err);

enum mailseek_flag_change {
    MAILSEEK_FLAGS_SET,
    MAILSEEK_FLAGS_ADD,
    MAILSEEK_FLAGS_REMOVE,
};

/* FLAGS: as IMAP's STORE, for a set of any size. Searches see flags and keywords, which are parted
 * by spaces, as labels. */
MAILSEEK_API enum mailseek_status mailseek_flags(struct mailseek *client, const char *user,
                                                 const struct mailseek_mailbox *mailbox,
                                                 enum mailseek_flag_change change,
                                                 const struct mailseek_uids *uids,
                                                 const char *flags, struct mailseek_error *err);

/* STATUS, answered once the checkpoint has reached `uid`, or else after wait_ms (a minute at
 * most) with the checkpoint as it is then. It asks for no indexing. */
MAILSEEK_API enum mailseek_status mailseek_wait(struct mailseek *client, const char *user,
                                                const struct mailseek_mailbox *mailbox,
                                                uint32_t uid, uint32_t wait_ms,
                                                uint32_t *checkpoint_r, struct mailseek_error *err);

/* ---- Folders and users. One that has no index is no error. ---- */

/* DELETEFOLDER and RENAMEFOLDER. Each is about one folder, and not those below it. */
MAILSEEK_API enum mailseek_status mailseek_delete_folder(struct mailseek *client, const char *user,
                                                         const struct mailseek_mailbox *mailbox,
                                                         struct mailseek_error *err);
MAILSEEK_API enum mailseek_status mailseek_rename_folder(struct mailseek *client, const char *user,
                                                         const struct mailseek_mailbox *mailbox,
                                                         const char *new_name,
                                                         struct mailseek_error *err);
/* DELETEUSER: removes the user's whole index, labels and saved searches. */
MAILSEEK_API enum mailseek_status mailseek_delete_user(struct mailseek *client, const char *user,
                                                       struct mailseek_error *err);

/* CAPABILITY: the value of one of its keys, such as "verbs", which the caller ends with free().
 * It is NULL if the daemon has no such key. */
MAILSEEK_API enum mailseek_status mailseek_capability(struct mailseek *client, const char *key,
                                                      char **value_r, struct mailseek_error *err);

/* ---- Other requests, such as an operator's ---- */

/* Sends a request of the wire protocol whose fields are escaped: the verb and the other fields, as
 * plain text and ending with NULL. It waits for long_timeout_ms. *fields_r has the reply's fields
 * after "OK", each as "key=value" with its escapes undone, and ends with NULL. The caller ends it,
 * strings and all, with one free(). */
MAILSEEK_API enum mailseek_status mailseek_request(struct mailseek *client,
                                                   const char *const *request, char ***fields_r,
                                                   struct mailseek_error *err);

/* ---- Searching ---- */

enum mailseek_reply {
    MAILSEEK_REPLY_UIDS,   /* UID sets per folder */
    MAILSEEK_REPLY_SCORES, /* those, and a score for each UID */
    MAILSEEK_REPLY_HITS,   /* a page of sorted hits */
};

enum mailseek_sort {
    MAILSEEK_SORT_RELEVANCE,
    MAILSEEK_SORT_DATE, /* newest first */
};

struct mailseek_search {
    size_t size;
    const char *query; /* in the query language; for users' text, see mailseek_query_new() */
    enum mailseek_reply reply;
    bool strict; /* no stems */
    /* For MAILSEEK_REPLY_HITS: */
    bool snippets;
    bool explain; /* the scores, when sorting by relevance */
    enum mailseek_sort sort;
    uint32_t offset;
    uint32_t limit; /* 0 = all */
};

/* clang-format off */
#define MAILSEEK_SEARCH_INIT                                                            \
    {                                                                                   \
        sizeof(struct mailseek_search), NULL, MAILSEEK_REPLY_UIDS, false, false, false, \
            MAILSEEK_SORT_RELEVANCE, 0, 0                                               \
    }
/* clang-format on */

/* SEARCH: in one folder, which is then the result's only one, or in all if the mailbox is NULL. */
MAILSEEK_API enum mailseek_status mailseek_search(struct mailseek *client, const char *user,
                                                  const struct mailseek_mailbox *mailbox,
                                                  const struct mailseek_search *search,
                                                  struct mailseek_result **result_r,
                                                  struct mailseek_error *err);

/* What an IMAP session does next. Unless answered, err->status tells MAILSEEK_LAGGING from a
 * failure. */
enum mailseek_outcome {
    MAILSEEK_OUTCOME_ANSWERED, /* use the result, and check its maybes, if any */
    MAILSEEK_OUTCOME_SCAN,     /* lagging or failed, and search_read_fallback is on */
    MAILSEEK_OUTCOME_RETRY,    /* lagging, and it is off: ask the user to try again */
    MAILSEEK_OUTCOME_FAILED,   /* failed, and it is off */
};

/* All that an IMAP SEARCH needs: catches up to highest_uid, the highest that the session sees,
 * and searches the folder for UIDs or scores. It is one round trip when nothing lags.
 *
 * In the result's one folder, every UID above the checkpoint and up to highest_uid is definite or
 * a maybe. With MAILSEEK_OUTCOME_SCAN there may be a result too, and then scanning its maybes is
 * enough; without one, scan the folder. */
MAILSEEK_API enum mailseek_outcome mailseek_imap_search(struct mailseek *client, const char *user,
                                                        const struct mailseek_mailbox *mailbox,
                                                        uint32_t highest_uid,
                                                        const struct mailseek_search *search,
                                                        struct mailseek_result **result_r,
                                                        struct mailseek_error *err);

/* LOOKUP, yarilo's search: takes the query's JSON text and gives the result's, which the caller
 * ends with free(). */
MAILSEEK_API enum mailseek_status mailseek_lookup(struct mailseek *client, const char *user,
                                                  const struct mailseek_mailbox *mailbox,
                                                  const char *query_json, char **result_json_r,
                                                  struct mailseek_error *err);

/* ---- Building a query from users' text ----
 *
 * Terms are added left to right, and must all match unless a group says otherwise. Values are any
 * bytes, and never act as syntax; what is not UTF-8 text becomes U+FFFD. The first mistake or
 * failed allocation sticks, so only mailseek_query_finish() needs checking. */

struct mailseek_query;

enum mailseek_group {
    MAILSEEK_ALL_OF,
    MAILSEEK_ANY_OF,
};

/* NULL if memory is short; the other calls accept that. */
MAILSEEK_API struct mailseek_query *mailseek_query_new(void);
MAILSEEK_API void mailseek_query_free(struct mailseek_query **query);

MAILSEEK_API void mailseek_query_body(struct mailseek_query *query, const char *value, size_t len);
MAILSEEK_API void mailseek_query_text(struct mailseek_query *query, const char *value, size_t len);
/* An empty value asks whether the header is present. */
MAILSEEK_API void mailseek_query_header(struct mailseek_query *query, const char *name,
                                        const char *value, size_t len);

enum mailseek_filter {
    MAILSEEK_FILTER_LABEL,
    MAILSEEK_FILTER_BOOST_LABEL, /* only raises the rank; not under a NOT, or alone in an OR */
    MAILSEEK_FILTER_HAS,         /* "attachment" */
    MAILSEEK_FILTER_FILENAME,
    MAILSEEK_FILTER_LANGUAGE,
    MAILSEEK_FILTER_LIST,
    MAILSEEK_FILTER_FOLDER,
    MAILSEEK_FILTER_BEFORE, /* "2026-03-31", or a time as in RFC 3339 */
    MAILSEEK_FILTER_AFTER,
    MAILSEEK_FILTER_LARGER, /* "5000" or "200K" */
    MAILSEEK_FILTER_SMALLER,
    MAILSEEK_FILTER_SAVED,
};

/* The search refuses a value that makes no sense for the filter. */
MAILSEEK_API void mailseek_query_filter(struct mailseek_query *query, enum mailseek_filter filter,
                                        const char *value, size_t len);
/* Negates the next term or group. */
MAILSEEK_API void mailseek_query_not(struct mailseek_query *query);
/* A group holds at least one term. */
MAILSEEK_API void mailseek_query_begin(struct mailseek_query *query, enum mailseek_group group);
MAILSEEK_API void mailseek_query_end(struct mailseek_query *query);

/* The text for mailseek_search.query. The builder owns it, until its next call. */
MAILSEEK_API enum mailseek_status mailseek_query_finish(struct mailseek_query *query,
                                                        const char **text_r,
                                                        struct mailseek_error *err);

#ifdef __cplusplus
}
#endif

#endif
