#include "decoder/curl.h"

enum ms_status ms_curl_transfer_init(struct ms_curl_transfer *transfer, const char *url,
                                     struct ms_error *err)
{
    *transfer = (struct ms_curl_transfer){};
    const struct ms_curl *curl;
    MS_TRY(ms_curl_load(&curl, err));
    CURL *easy = curl->easy_init();
    *transfer = (struct ms_curl_transfer){curl, easy, curl->multi_init(), nullptr};
    if (easy == nullptr || transfer->multi == nullptr)
        return ms_fail(err, MS_FAILED, "libcurl cannot start a transfer");
    curl->easy_setopt(easy, CURLOPT_URL, url);
    curl->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Mail goes where the config says, whatever http_proxy says. */
    curl->easy_setopt(easy, CURLOPT_PROXY, "");
    /* Otherwise the cleanup waits for a name server that does not answer. */
    curl->easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    return MS_OK;
}

void ms_curl_transfer_clear(struct ms_curl_transfer *transfer)
{
    if (transfer->curl == nullptr)
        return;
    transfer->curl->easy_cleanup(transfer->easy);
    transfer->curl->multi_cleanup(transfer->multi);
    transfer->curl->slist_free_all(transfer->headers);
    *transfer = (struct ms_curl_transfer){};
}

void ms_curl_transfer_add_header(struct ms_curl_transfer *transfer, const char *line)
{
    transfer->headers = transfer->curl->slist_append(transfer->headers, line);
    transfer->curl->easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->headers);
}

static CURLcode perform(struct ms_curl_transfer *transfer, struct ms_patience patience)
{
    const struct ms_curl *curl = transfer->curl;
    curl->multi_add_handle(transfer->multi, transfer->easy);
    for (int count; !ms_patience_is_over(patience);) {
        if (curl->multi_perform(transfer->multi, &count) != CURLM_OK)
            return CURLE_FAILED_INIT;
        const CURLMsg *done = curl->multi_info_read(transfer->multi, &count);
        if (done != nullptr)
            return done->data.result;
        curl->multi_poll(transfer->multi, nullptr, 0, ms_patience_step_ms(patience), nullptr);
    }
    return CURLE_OPERATION_TIMEDOUT;
}

CURLcode ms_curl_transfer_run(struct ms_curl_transfer *transfer, struct ms_patience patience,
                              struct ms_error *err)
{
    CURLcode code = perform(transfer, patience);
    if (code != CURLE_OK)
        ms_error_set(err, MS_FAILED, "%s", transfer->curl->easy_strerror(code));
    return code;
}
