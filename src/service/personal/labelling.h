/* The verbs for labels: a mail server's flags, people's labels, and their export and import. */
#pragma once

#include "query/query.h"
#include "service/service.h"

#define MS_FOLDER_FLAGS_MAX 1000

enum ms_flag_change {
    MS_FLAGS_SET,
    MS_FLAGS_ADD,
    MS_FLAGS_REMOVE,
};

/* FLAGS: one short catalog commit. `names` are parted by spaces. The UIDs need not be indexed. */
enum ms_status ms_service_flags(struct ms_service *service, const char *user,
                                const struct ms_mailbox_ref *mailbox, enum ms_flag_change change,
                                const struct ms_uids *uids, const char *names,
                                struct ms_error *err);

struct ms_labelling {
    const char *name; /* as it was typed */
    bool remove;
    const struct ms_mailbox_ref *mailbox; /* these three as in struct ms_search */
    struct ms_query *query;
    bool strict;
    /* Filled in, counting copies of a message once: */
    uint32_t matched;
    uint32_t changed;
};

/* Gives a label to all that a search finds, or takes it away. Takes the user's write lock. A search
 * that leaves maybes changes nothing. */
enum ms_status ms_service_label(struct ms_service *service, const char *user,
                                struct ms_labelling *labelling, struct ms_error *err);

/* What the functions of label_names.h do. Deleting takes no second name. */
enum ms_vocabulary_change {
    MS_LABEL_RENAME,
    MS_LABEL_ALIAS,
    MS_LABEL_DELETE,
};

enum ms_status ms_service_change_label(struct ms_service *service, const char *user,
                                       enum ms_vocabulary_change change, const char *name,
                                       const char *other, struct ms_error *err);

struct ms_label_report {
    char *name;
    char *alias_of;    /* or NULL */
    uint32_t messages; /* indexed ones, with those of the labels below it */
};

/* Labels and flags by name, then aliases. The caller owns the array, which owns its strings. */
enum ms_status ms_service_list_labels(struct ms_service *service, const char *user,
                                      GArray **reports_r, struct ms_error *err);

/* Appends the user's labels and saved searches, in the lines that export.h describes. */
enum ms_status ms_service_export(struct ms_service *service, const char *user, GString *lines,
                                 struct ms_error *err);
/* Adds what such lines hold: the first of an export, and any of the others. Takes the user's write
 * lock. If their messages are known by another key, the index is rebuilt with it. */
enum ms_status ms_service_import(struct ms_service *service, const char *user, const char *lines,
                                 struct ms_error *err);
/* Removes the user's labels and saved searches, for good. */
enum ms_status ms_service_delete_personal(struct ms_service *service, const char *user,
                                          struct ms_error *err);
