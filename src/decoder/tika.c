/* The `tika` driver: PUT URL/tika, and the reply is the text. */
#include "base/scope.h"
#include "decoder/curl.h"
#include "decoder/driver.h"

static enum ms_status tika_check(const struct ms_decoder_settings *settings, struct ms_error *err)
{
    g_autoptr(GUri) url = nullptr;
    if (settings->tika_url != nullptr)
        url = g_uri_parse(settings->tika_url, G_URI_FLAGS_NONE, nullptr);
    if (url == nullptr || g_uri_get_host(url) == nullptr || *g_uri_get_host(url) == '\0' ||
        !g_strv_contains((const char *[]){"http", "https", nullptr}, g_uri_get_scheme(url)))
        return ms_fail(err, MS_INVALID,
                       "tika needs fts_decoder_tika_url in the form http://HOST:PORT");
    return MS_OK;
}

static void describe_part(struct ms_curl_transfer *transfer, const struct ms_attachment *part)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "Content-Type: %s", part->type);
    ms_curl_transfer_add_header(transfer, line->str);
    if (*part->name == '\0')
        return;
    g_string_assign(line, "Content-Disposition: attachment; filename");
    if (g_str_is_ascii(part->name) && strpbrk(part->name, "\"\\") == nullptr)
        g_string_append_printf(line, "=\"%s\"", part->name);
    else
        g_string_append_uri_escaped(g_string_append(line, "*=utf-8''"), part->name, nullptr, FALSE);
    ms_curl_transfer_add_header(transfer, line->str);
}

/* Taking less than is offered ends the transfer with CURLE_WRITE_ERROR. */
static size_t collect(char *data, size_t size, size_t count, void *context)
{
    GString *text = context;
    size_t taken = MIN(size * count, MS_DECODER_MAX_TEXT - text->len);
    g_string_append_len(text, data, (gssize)taken);
    return taken;
}

static enum ms_decoded judge_status(struct ms_decode_job *job, long status)
{
    if (status / 100 == 2)
        return MS_DECODED_TEXT;
    g_string_truncate(job->text, 0);
    ms_error_set(&job->err, MS_FAILED, "HTTP status %ld", status);
    switch (status) {
    case 415: /* Unsupported Media Type */
    case 422: /* Unprocessable Content, as for an encrypted document */
        return MS_DECODED_TEXT;
    case 400: /* Bad Request */
    case 413: /* Content Too Large */
        return MS_DECODED_REFUSED;
    case 429: /* Too Many Requests */
        return MS_DECODED_DOWN;
    default: /* a wrong URL or missing credentials will fail the probe as well */
        return MS_DECODED_FAILED;
    }
}

static enum ms_decoded tika_decode(struct ms_decode_job *job)
{
    g_autofree char *url = g_build_path("/", job->settings->tika_url, "tika", nullptr);
    MS_AUTO(ms_curl_transfer_clear) struct ms_curl_transfer transfer = {};
    if (ms_curl_transfer_init(&transfer, url, &job->err) != MS_OK)
        return MS_DECODED_DOWN;
    const struct ms_curl *curl = transfer.curl;
    curl->easy_setopt(transfer.easy, CURLOPT_CUSTOMREQUEST, "PUT");
    curl->easy_setopt(transfer.easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)job->part.data.len);
    curl->easy_setopt(transfer.easy, CURLOPT_POSTFIELDS, job->part.data.data);
    curl->easy_setopt(transfer.easy, CURLOPT_WRITEFUNCTION, collect);
    curl->easy_setopt(transfer.easy, CURLOPT_WRITEDATA, job->text);
    ms_curl_transfer_add_header(&transfer, "Accept: text/plain");
    ms_curl_transfer_add_header(&transfer, "Expect:"); /* spares a round trip */
    describe_part(&transfer, &job->part);

    CURLcode code = ms_curl_transfer_run(&transfer, job->patience, &job->err);
    long answer = 0;
    if (code == CURLE_OK || code == CURLE_WRITE_ERROR) {
        curl->easy_getinfo(transfer.easy, CURLINFO_RESPONSE_CODE, &answer);
        return judge_status(job, answer);
    }
    curl->easy_getinfo(transfer.easy, CURLINFO_REQUEST_SIZE, &answer);
    return answer > 0 ? MS_DECODED_FAILED : MS_DECODED_DOWN;
}

const struct ms_decoder_driver ms_tika_driver = {
    .name = "tika",
    .retries = true,
    .check = tika_check,
    .decode = tika_decode,
};
