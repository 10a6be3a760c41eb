/* Each of the library's allocations fails in turn. The linker routes them through this file. */
#include "client/mock.h"

#include <stdlib.h>

#include "client/transport.h"

#define REPLY                                                         \
    "OK\tfolder=INBOX\tcheckpoint=5\tdefinite=1\tmaybe=2\tscores=1:9" \
    "\thit=9\tplaces=0:1\tsnippet=a\thighlights=0:1"

/* The allocation that brings this to 0 fails. */
static _Thread_local int countdown;

#define WRAP(name, parameters, arguments)                            \
    void *__real_##name parameters;                                  \
    void *__wrap_##name parameters;                                  \
    void *__wrap_##name parameters                                   \
    {                                                                \
        return --countdown == 0 ? nullptr : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(strndup, (const char *text, size_t len), (text, len))

static char *transport(void *context [[maybe_unused]], const char *request [[maybe_unused]],
                       size_t len [[maybe_unused]])
{
    return strndup(REPLY, sizeof REPLY);
}

/* With no mock it runs on the transport. */
static enum mailseek_status run_search(const struct mock *mock, const char *value)
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_add_missing = false;
    struct mailseek_error err = {};
    AUTO_CLIENT struct mailseek *client = nullptr;
    if ((mock != nullptr
             ? mailseek_open(mock_address(mock), &options, &client, &err)
             : ms_client_open_transport(transport, nullptr, &options, &client, &err)) != 0)
        return err.status;

    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    MS_AUTO(mailseek_query_free) struct mailseek_query *query = mailseek_query_new();
    mailseek_query_not(query);
    mailseek_query_begin(query, MAILSEEK_ANY_OF);
    mailseek_query_header(query, "subject", value, strlen(value));
    mailseek_query_end(query);
    AUTO_RESULT struct mailseek_result *result = nullptr;
    if (mailseek_query_finish(query, &search.query, &err) == MAILSEEK_OK)
        mailseek_imap_search(client, USER, INBOX, 9, &search, &result, &err);
    return result != nullptr ? MAILSEEK_OK : err.status;
}

START_TEST(a_failed_allocation_is_reported)
{
    AUTO_MOCK struct mock *mock = _i == 0 ? MOCK(REPLY "\n") : nullptr;
    g_autofree char *value = g_strnfill(1000, 'v');
    int failures = 0;
    for (;; failures++) {
        countdown = failures + 1;
        enum mailseek_status status = run_search(mock, value);
        bool failed = countdown <= 0;
        countdown = 0;
        ck_assert_int_eq(status, failed ? MAILSEEK_NO_MEMORY : MAILSEEK_OK);
        if (!failed)
            break;
    }
    ck_assert_int_gt(failures, 15);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, a_failed_allocation_is_reported, 0, 2);
}
