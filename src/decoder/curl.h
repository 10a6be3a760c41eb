/* One use of libcurl, which resolves names and connects without blocking past a deadline. */
#pragma once

#include "base/libcurl.h"
#include "decoder/patience.h"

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
