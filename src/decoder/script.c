/* The `script` driver: a line protocol on a socket, with a new connection for each part. */
#include "decoder/script.h"

#include <fcntl.h>
#include <sys/un.h>

#include "base/scope.h"
#include "decoder/curl.h"
#include "decoder/driver.h"
#include "decoder/link.h"

enum {
    MAX_WANTED = 10000 /* types and extensions; a longer list counts as none */
};

/* A decoder that does not know TYPES may say nothing at all. */
constexpr GTimeSpan TYPES_TIME = 2 * G_TIME_SPAN_SECOND;

const char *ms_script_socket_path(const char *address)
{
    if (g_str_has_prefix(address, "unix://"))
        address += strlen("unix://");
    else if (g_str_has_prefix(address, "unix:"))
        address += strlen("unix:");
    bool fits = strlen(address) < sizeof((struct sockaddr_un){}).sun_path;
    return g_path_is_absolute(address) && fits ? address : nullptr;
}

static bool is_host_and_port(const char *address)
{
    g_autofree char *text = g_strconcat("http://", address, nullptr);
    g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_NONE, nullptr);
    return url != nullptr && *g_uri_get_host(url) != '\0' && g_uri_get_port(url) > 0 &&
           strchr(address, '/') == nullptr;
}

static enum ms_status script_check(const struct ms_decoder_settings *settings, struct ms_error *err)
{
    const char *address = settings->script_addr;
    if (address == nullptr ||
        (ms_script_socket_path(address) == nullptr && !is_host_and_port(address)))
        return ms_fail(
            err, MS_INVALID,
            "script needs fts_decoder_script_addr in the form unix:///PATH or HOST:PORT");
    return MS_OK;
}

static enum ms_status dial(const char *address, struct ms_link *link, struct ms_error *err)
{
    const char *path = ms_script_socket_path(address);
    g_autofree char *url = g_strconcat("http://", path != nullptr ? "localhost" : address, nullptr);
    MS_AUTO(ms_curl_transfer_clear) struct ms_curl_transfer transfer = {};
    MS_TRY(ms_curl_transfer_init(&transfer, url, err));
    transfer.curl->easy_setopt(transfer.easy, CURLOPT_CONNECT_ONLY, 1L);
    transfer.curl->easy_setopt(transfer.easy, CURLOPT_UNIX_SOCKET_PATH, path);
    if (ms_curl_transfer_run(&transfer, link->patience, err) != CURLE_OK)
        return MS_FAILED;
    curl_socket_t connected = CURL_SOCKET_BAD;
    transfer.curl->easy_getinfo(transfer.easy, CURLINFO_ACTIVESOCKET, &connected);
    link->fd = fcntl(connected, F_DUPFD_CLOEXEC, 0);
    return link->fd < 0 ? ms_fail_errno(err, "keep the connection") : MS_OK;
}

static enum ms_status open_link(struct ms_decode_job *job, struct ms_link *link)
{
    link->patience = job->patience;
    MS_TRY(dial(job->settings->script_addr, link, &job->err));
    MS_TRY(ms_link_printf(link, &job->err, MS_SCRIPT_HELLO "\n"));
    const char *line;
    MS_TRY(ms_link_read_line(link, &line, &job->err));
    if (strcmp(line, MS_SCRIPT_WELCOME) != 0)
        return ms_fail(&job->err, MS_FAILED, "it does not speak version 1 of the script protocol");
    return MS_OK;
}

/* False unless a whole list came. */
static bool read_types(struct ms_link *link, GHashTable *wanted)
{
    struct ms_error ignored;
    if (ms_link_printf(link, &ignored, "TYPES\n") != MS_OK)
        return false;
    for (const char *line; ms_link_read_line(link, &line, &ignored) == MS_OK;) {
        if (*line == '\0')
            return true;
        if (g_str_has_prefix(line, "ERROR") || g_hash_table_size(wanted) > MAX_WANTED)
            return false;
        g_auto(GStrv) items = g_strsplit(line, "\t", -1);
        for (char **item = items; *item != nullptr; item++)
            g_hash_table_add(wanted, g_ascii_strdown(*item, -1));
    }
    return false;
}

static enum ms_status learn_types(struct ms_decode_job *job)
{
    MS_AUTO(ms_link_close) struct ms_link link = {.fd = -1};
    MS_TRY(open_link(job, &link));
    link.patience = ms_patience_within(job->patience, TYPES_TIME);
    *job->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (!read_types(&link, *job->wanted))
        g_hash_table_remove_all(*job->wanted);
    return MS_OK;
}

static bool script_accepts(const struct ms_attachment *part, GHashTable *wanted)
{
    if (wanted == nullptr || g_hash_table_size(wanted) == 0)
        return true;
    g_autofree char *extension = ms_attachment_extension(part);
    return g_hash_table_contains(wanted, part->type) ||
           (*extension != '\0' && g_hash_table_contains(wanted, extension));
}

/* MS_INVALID stands for the reply ERROR, whose text may quote the mail and is dropped. */
static enum ms_status exchange(struct ms_decode_job *job, struct ms_link *link)
{
    const struct ms_attachment *part = &job->part;
    struct ms_error *err = &job->err;
    MS_TRY(
        ms_link_printf(link, err, "DECODE\t%s\t%s\t%zu\n", part->type, part->name, part->data.len));
    /* A decoder may answer and close without reading it all, so the reply decides. */
    (void)ms_link_write(link, part->data, err);
    const char *line;
    MS_TRY(ms_link_read_line(link, &line, err));
    if (strcmp(line, "SKIP") == 0)
        return MS_OK;
    if (g_str_has_prefix(line, "ERROR"))
        return ms_fail(err, MS_INVALID, "it answered ERROR");
    guint64 len;
    if (!g_str_has_prefix(line, "OK\t") ||
        !g_ascii_string_to_unsigned(line + strlen("OK\t"), 10, 0, G_MAXUINT64, &len, nullptr))
        return ms_fail(err, MS_FAILED, "its reply is malformed");
    return ms_link_read(link, MIN(len, MS_DECODER_MAX_TEXT), job->text, err);
}

static enum ms_decoded script_decode(struct ms_decode_job *job)
{
    if (*job->wanted == nullptr) {
        if (learn_types(job) != MS_OK)
            return MS_DECODED_DOWN;
        if (!script_accepts(&job->part, *job->wanted))
            return MS_DECODED_TEXT;
    }
    MS_AUTO(ms_link_close) struct ms_link link = {.fd = -1};
    if (open_link(job, &link) != MS_OK)
        return MS_DECODED_DOWN;
    enum ms_status status = exchange(job, &link);
    if (status == MS_OK)
        return MS_DECODED_TEXT;
    return status == MS_INVALID ? MS_DECODED_REFUSED : MS_DECODED_FAILED;
}

const struct ms_decoder_driver ms_script_driver = {
    .name = "script",
    .check = script_check,
    .accepts = script_accepts,
    .decode = script_decode,
};
