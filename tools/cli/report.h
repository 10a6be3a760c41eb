/* Asking for what has no call of its own in libmailseek, and reading the "key=value" reply. */
#pragma once

#include "base/scope.h"
#include "session.h"

/* A request's fields, and the three that name the session's folder, or all folders. */
#define REQUEST(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define NO_FOLDER_FIELDS "", "", "0"
#define FOLDER_FIELDS(session) \
    ((session)->mailbox != nullptr ? (session)->mailbox->name : ""), "", "0"

/* On MS_OK the caller ends *report_r with report_free(). It may be NULL, to drop the reply. */
enum ms_status report_ask(const struct session *session, const char *const *request,
                          char ***report_r, struct ms_error *err);
void report_free(char ***report);
#define MS_AUTO_REPORT MS_AUTO(report_free)

/* A stretch of a report's fields, which it borrows. */
struct record {
    char **first;
    char **end;
    const char *opener; /* the key that starts each record */
};

/* The fields before the first record. */
struct record report_head(char **report, const char *opener);
/* Moves on to the next record, if there is one. */
bool record_next(struct record *record);

/* Valid UTF-8, or NULL if the record has no such key. */
const char *record_find(const struct record *record, const char *key);
/* These give "" and 0 instead. */
const char *record_text(const struct record *record, const char *key);
int64_t record_number(const struct record *record, const char *key);
bool record_has(const struct record *record, const char *key, const char *value);

/* The record as a JSON object, which the caller owns. `numbers` names the keys whose values are
 * numbers, and ends with NULL. */
struct json_t *record_json(const struct record *record, const char *const *numbers);
#define KEYS REQUEST
