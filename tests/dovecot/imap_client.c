#include "dovecot/imap_client.h"

#include <curl/curl.h>

struct test_imap {
    const struct test_dovecot *dovecot;
    CURL *curl;
    GString *reply;
    bool connected;
};

static size_t collect(char *data, size_t size, size_t count, void *reply)
{
    if (reply != nullptr)
        g_string_append_len(reply, data, (gssize)(size * count));
    return size * count;
}

static void perform(struct test_imap *imap, const char *folder, const char *what)
{
    g_autofree char *path = g_uri_escape_string(folder, "/", FALSE);
    g_autofree char *url =
        g_strdup_printf("imap://127.0.0.1:%u/%s", imap->dovecot->imap_port, path);
    curl_easy_setopt(imap->curl, CURLOPT_URL, url);
    g_string_truncate(imap->reply, 0);
    CURLcode code = curl_easy_perform(imap->curl);
    if (code != CURLE_OK)
        ck_abort_msg("%.200s: %s: %.500s\n%.2000s", what, curl_easy_strerror(code),
                     imap->reply->str, test_dovecot_log(imap->dovecot));
    long connects;
    curl_easy_getinfo(imap->curl, CURLINFO_NUM_CONNECTS, &connects);
    ck_assert_msg(!imap->connected || connects == 0, "the session ended before %.200s", what);
    imap->connected = true;
}

struct test_imap *test_imap_open(const struct test_dovecot *dovecot, const char *user)
{
    struct test_imap *imap = g_new(struct test_imap, 1);
    *imap = (struct test_imap){dovecot, curl_easy_init(), g_string_new(nullptr), false};
    ck_assert_ptr_nonnull(imap->curl);
    curl_easy_setopt(imap->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(imap->curl, CURLOPT_USERNAME, user);
    curl_easy_setopt(imap->curl, CURLOPT_PASSWORD, TEST_PASSWORD);
    /* To libcurl, each line of a reply is a header, and only some lines are data as well. */
    curl_easy_setopt(imap->curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(imap->curl, CURLOPT_HEADERDATA, imap->reply);
    curl_easy_setopt(imap->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(imap->curl, CURLOPT_WRITEDATA, nullptr);
    test_imap(imap, "NOOP");
    return imap;
}

void test_imap_close(struct test_imap **imap)
{
    if (*imap == nullptr)
        return;
    curl_easy_cleanup((*imap)->curl);
    g_string_free((*imap)->reply, TRUE);
    g_clear_pointer(imap, g_free);
}

const char *test_imap(struct test_imap *imap, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *command = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *escaped = g_uri_escape_string(command, nullptr, FALSE);
    curl_easy_setopt(imap->curl, CURLOPT_CUSTOMREQUEST, escaped);
    perform(imap, "", command);
    curl_easy_setopt(imap->curl, CURLOPT_CUSTOMREQUEST, nullptr);
    return test_keep(g_strdup(imap->reply->str));
}

void test_imap_append(struct test_imap *imap, const char *folder, const char *message)
{
    FILE *file = fmemopen((void *)message, strlen(message), "r");
    ck_assert_ptr_nonnull(file);
    curl_easy_setopt(imap->curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(imap->curl, CURLOPT_READDATA, file);
    curl_easy_setopt(imap->curl, CURLOPT_INFILESIZE, (long)strlen(message));
    perform(imap, folder, "APPEND");
    curl_easy_setopt(imap->curl, CURLOPT_UPLOAD, 0L);
    fclose(file);
}

const char *test_imap_search(struct test_imap *imap, const char *keys)
{
    const char *reply = test_imap(imap, "UID SEARCH RETURN (ALL) CHARSET UTF-8 %s", keys);
    const char *line = strstr(reply, "* ESEARCH ");
    ck_assert_msg(line != nullptr, "%s", reply);
    const char *all = g_strstr_len(line, (gssize)strcspn(line, "\r"), " ALL ");
    if (all == nullptr)
        return "";
    all += strlen(" ALL ");
    return test_keep(g_strndup(all, strcspn(all, " \r")));
}
