#include "daemon/telemetry.h"

#include <event2/buffer.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/metrics_text.h"
#include "daemon/call_metrics.h"
#include "daemon/http.h"
#include "daemon/log_setup.h"
#include "daemon/timer.h"
#include "service/config/config_text.h"

#define LISTEN_VARIABLE "TELEMETRY_LISTEN"
#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    CODE_FORBIDDEN = 403,
    TTL_MAX_MS = 24 * 60 * 60 * 1000,
};

struct ms_telemetry {
    const struct ms_config *config;
    struct ms_telemetry_hooks hooks;
    struct ms_http *http;
    struct event *level_expiry;
};

/* Takes over the value. */
static void reply_json(struct evhttp_request *request, int code, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    ms_http_reply(request, code, "application/json", text != nullptr ? text : "{}");
    free(text);
    json_decref(value);
}

static void reply_error(struct evhttp_request *request, int code, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    reply_json(request, code, json_pack("{ss}", "error", valid));
}

static void serve_metrics(struct ms_telemetry *telemetry, struct evhttp_request *request)
{
    g_autofree struct ms_metrics *total = g_new0(struct ms_metrics, 1);
    telemetry->hooks.collect(telemetry->hooks.context, total);
    g_autoptr(GString) text = g_string_new(nullptr);
    ms_metrics_write(text, total);
    ms_call_metrics_write(text);
    ms_metrics_write_head(text, "yarilo_log_level", MS_METRIC_GAUGE, "1 for the level in force.");
    for (enum ms_log_level level = 0; level < MS_LOG_OFF; level++)
        g_string_append_printf(text, "yarilo_log_level{level=\"%s\"} %d\n",
                               ms_log_level_name(level), level == ms_log_level());
    ms_http_reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text->str);
}

static void serve_health(struct ms_telemetry *, struct evhttp_request *request)
{
    ms_http_reply(request, HTTP_OK, PLAIN_TEXT, "ok");
}

static void serve_readiness(struct ms_telemetry *telemetry, struct evhttp_request *request)
{
    struct ms_readiness checks = telemetry->hooks.readiness(telemetry->hooks.context);
    bool ready = checks.listening && checks.workers;
    reply_json(request, ready ? HTTP_OK : HTTP_SERVUNAVAIL,
               json_pack("{sbs{sbsb}}", "ready", ready, "checks", "listening", checks.listening,
                         "workers", checks.workers));
}

static void serve_level(struct ms_telemetry *, struct evhttp_request *request)
{
    reply_json(request, HTTP_OK, json_pack("{ss}", "level", ms_log_level_name(ms_log_level())));
}

static enum ms_status parse_level_change(struct evbuffer *body, enum ms_log_level *level_r,
                                         uint64_t *ttl_ms_r, struct ms_error *err)
{
    json_auto_t *object =
        json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, nullptr);
    const char *level = nullptr;
    const char *ttl = "";
    if (json_unpack(object, "{sss?s}", "level", &level, "ttl", &ttl) != 0)
        return ms_fail(err, MS_INVALID, "expected JSON such as %s",
                       "{\"level\":\"debug\",\"ttl\":\"30s\"}");
    MS_TRY(ms_log_parse_level(level, level_r, err));
    if (ttl[0] != '\0')
        MS_TRY(ms_config_parse_duration(ttl, 1000, ttl_ms_r, err));
    return *ttl_ms_r <= TTL_MAX_MS ? MS_OK : ms_fail(err, MS_LIMIT, "ttl is longer than a day");
}

static void change_level(struct ms_telemetry *telemetry, struct evhttp_request *request)
{
    /* The port is open to whoever scrapes it, and a raised level would hide errors. A browser on
     * this host, which any page can send here, gives itself away by its Origin. */
    if (!ms_http_is_local(request) ||
        evhttp_find_header(evhttp_request_get_input_headers(request), "Origin") != nullptr) {
        reply_error(request, CODE_FORBIDDEN, "only a program on this host may change the level");
        return;
    }
    enum ms_log_level level;
    uint64_t ttl_ms = 0;
    struct ms_error err;
    if (parse_level_change(evhttp_request_get_input_buffer(request), &level, &ttl_ms, &err) !=
        MS_OK) {
        reply_error(request, HTTP_BADREQUEST, err.text);
        return;
    }
    ms_log(MS_LOG_WARN, "log level changed", "to", ms_log_level_name(level), nullptr);
    ms_log_set_level(level);
    evtimer_del(telemetry->level_expiry);
    if (ttl_ms > 0)
        ms_timer_set(telemetry->level_expiry, (int64_t)ttl_ms * G_TIME_SPAN_MILLISECOND);
    serve_level(telemetry, request);
}

static void on_level_expiry(int, short, void *context)
{
    const struct ms_telemetry *telemetry = context;
    ms_log_configure(telemetry->config);
}

static const struct page {
    const char *path;
    void (*read)(struct ms_telemetry *telemetry, struct evhttp_request *request);
    void (*write)(struct ms_telemetry *telemetry, struct evhttp_request *request);
} pages[] = {
    {"/metrics", serve_metrics, nullptr},
    {"/healthz", serve_health, nullptr},
    {"/readyz", serve_readiness, nullptr},
    {"/debug/loglevel", serve_level, change_level},
};

static const struct page *find_page(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        if (g_strcmp0(pages[i].path, path) == 0)
            return &pages[i];
    }
    return nullptr;
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct page *page =
        find_page(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)));
    if (page == nullptr) {
        reply_error(request, HTTP_NOTFOUND, "try /metrics, /healthz, /readyz or /debug/loglevel");
    } else if (evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)) {
        page->read(context, request);
    } else if (page->write != nullptr) {
        page->write(context, request);
    } else {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
        reply_error(request, HTTP_BADMETHOD, "this page can only be read");
    }
}

enum ms_status ms_telemetry_open(struct event_base *base, const struct ms_config *config,
                                 const struct ms_telemetry_hooks *hooks,
                                 struct ms_telemetry **telemetry_r, struct ms_error *err)
{
    *telemetry_r = nullptr;
    const char *variable = g_getenv(LISTEN_VARIABLE);
    bool overridden = variable != nullptr && variable[0] != '\0';
    const char *address = overridden ? variable : config->telemetry_listen;
    if (address == nullptr)
        return MS_OK;

    g_autofree struct ms_telemetry *telemetry = g_new(struct ms_telemetry, 1);
    *telemetry = (struct ms_telemetry){.config = config, .hooks = *hooks};
    if (ms_http_open(base, address, on_request, telemetry, &telemetry->http, err) != MS_OK)
        return ms_error_prefix(err, overridden ? "$" LISTEN_VARIABLE : "telemetry.listen");
    telemetry->level_expiry = evtimer_new(base, on_level_expiry, telemetry);
    ms_log(MS_LOG_INFO, "serving telemetry", "address", address, "port",
           MS_LOG_NUMBER(ms_http_port(telemetry->http)), nullptr);
    *telemetry_r = g_steal_pointer(&telemetry);
    return MS_OK;
}

void ms_telemetry_close(struct ms_telemetry **telemetry)
{
    if (*telemetry == nullptr)
        return;
    ms_http_close(&(*telemetry)->http);
    event_free((*telemetry)->level_expiry);
    g_clear_pointer(telemetry, g_free);
}
