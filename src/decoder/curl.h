/* One use of libcurl, which resolves names and connects without blocking past a deadline.
 *
 * The library is loaded at its first use: linking it and its thirty dependencies would add 4 ms to
 * the start of every program. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"
#include "decoder/patience.h"

#define MS_CURL_FUNCTIONS(each)                                                                 \
    each(easy_init) each(easy_setopt) each(easy_getinfo) each(easy_strerror) each(easy_cleanup) \
        each(multi_init) each(multi_add_handle) each(multi_perform) each(multi_poll)            \
            each(multi_info_read) each(multi_cleanup) each(slist_append) each(slist_free_all)

/* Each curl_NAME() as a member NAME. */
struct ms_curl {
#define MS_CURL_MEMBER(name)                                             \
    __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) \
                                    */
    MS_CURL_FUNCTIONS(MS_CURL_MEMBER)
};

struct ms_curl_transfer {
    const struct ms_curl *curl;
    CURL *easy; /* the caller sets further options */
    CURLM *multi;
    struct curl_slist *headers;
};

/* HTTP and HTTPS only, with no proxy and no redirects. The caller clears it, also on failure. */
enum ms_status ms_curl_transfer_init(struct ms_curl_transfer *transfer, const char *url,
                                     struct ms_error *err);
void ms_curl_transfer_clear(struct ms_curl_transfer *transfer);

void ms_curl_transfer_add_header(struct ms_curl_transfer *transfer, const char *line);

/* Sets `err` unless the result is CURLE_OK. */
CURLcode ms_curl_transfer_run(struct ms_curl_transfer *transfer, struct ms_patience patience,
                              struct ms_error *err);
