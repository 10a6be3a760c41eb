/* A service on the scratch Maildir of one user. A call that cannot do its job fails the test. */
#pragma once

#include "service/search/search.h"
#include "support/maildir.h"

#define USER "user1@example.org"

/* The running test's config, which it may change before fixture_open(), and its service. */
extern struct ms_config *config;
extern struct ms_service *service;

/* Adds the test once for each engine, whose index in ms_engine_drivers it gets as _i. */
void add_engine_test(TCase *tests, const TTest *test);

void fixture_configure(int engine);
/* Opens the service, closing any that is open. */
void fixture_open(void);
/* Both of the above. */
void fixture_start(int engine);

#define FOLDER(name) (&(struct ms_mailbox_ref){(name), "", 0})

/* Stores a message with this subject and body, and returns its file. */
const char *deliver(const char *folder, uint32_t uid, const char *subject, const char *body);

/* Runs a whole pass, and returns how many messages it took on. */
uint32_t index_folder(const char *folder);
uint32_t index_up_to(const char *folder, uint32_t max_uid);
void expunge(const char *folder, uint32_t uid);
void tidy(bool thorough);
/* Does what the daemon would with the followup work. */
void follow_up(void);
uint32_t checkpoint(const struct ms_mailbox_ref *mailbox);

/* Runs `search` with the query of this text. The caller frees the result. */
struct ms_search_result *search_with(struct ms_search search, const char *query);
/* The UIDs of a result's one folder as "1:3,7", and any maybes after " ?". */
const char *uids_of(const struct ms_search_result *result);
/* The same in one call, by SEARCH and by LOOKUP. */
const char *search(const char *folder, const char *query);
const char *lookup(const struct ms_mailbox_ref *mailbox, const char *query);

const char *index_dir(void);
/* The paths of all regular files in the index. The caller owns the array. */
GPtrArray *index_files(void);
