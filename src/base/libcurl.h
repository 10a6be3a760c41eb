/* libcurl, loaded at its first use: linking it and its thirty dependencies would add 4 ms to the
 * start of every program. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

/* clang-format off */
#define MS_CURL_FUNCTIONS(each)                                                                 \
    each(easy_init) each(easy_setopt) each(easy_getinfo) each(easy_strerror) each(easy_cleanup) \
    each(easy_perform) each(easy_send) each(easy_recv)                                          \
    each(multi_init) each(multi_add_handle) each(multi_perform) each(multi_poll)                \
    each(multi_info_read) each(multi_cleanup) each(slist_append) each(slist_free_all)

/* Each curl_NAME() as a member NAME. */
struct ms_curl {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define MS_CURL_MEMBER(name) typeof(curl_##name) *name;
    MS_CURL_FUNCTIONS(MS_CURL_MEMBER)
};
/* clang-format on */

/* The table lasts as long as the process. */
enum ms_status ms_curl_load(const struct ms_curl **curl_r, struct ms_error *err);
