#include "handler/capability.h"

#include "handler/reply.h"
#include "handler/request.h"
#include "proto/line.h"
#include "source/source.h"

static const char *verb_name(size_t index)
{
    return ms_verb_name((enum ms_verb)index);
}

static const char *engine_name(size_t index)
{
    return ms_engine_drivers[index] != nullptr ? ms_engine_drivers[index]->name : nullptr;
}

static void reply_names(GString *reply, const char *key, const char *(*name_at)(size_t index))
{
    ms_reply_key(reply, key);
    for (size_t i = 0; name_at(i) != nullptr; i++)
        g_string_append_printf(reply, "%s%s", i > 0 ? "," : "", name_at(i));
}

void ms_reply_pushed_only(const struct ms_config *config, GString *reply)
{
    if (!ms_config_has_source(config))
        ms_reply_number(reply, "pushed_only", 1);
}

void ms_serve_capability(const struct ms_config *config, GString *reply)
{
    ms_reply_text(reply, "version", MS_VERSION);
    reply_names(reply, "verbs", verb_name);
    reply_names(reply, "engines", engine_name);
    reply_names(reply, "sources", ms_source_driver_name);
    reply_names(reply, "decoders", ms_decoder_name);
    ms_reply_text(reply, "engine", config->engine);
    ms_reply_pushed_only(config, reply);
    ms_reply_number(reply, "max_line_bytes", MS_REQUEST_LINE_MAX);
    ms_reply_number(reply, "max_message_bytes", MS_PUSH_MAX_BYTES);
    ms_reply_number(reply, "max_wait_ms", MS_WAIT_MAX_MS);
    ms_reply_number(reply, "window_bytes", MS_PUSH_WINDOW_BYTES);
    ms_reply_number(reply, "window_requests", MS_PUSH_WINDOW_REQUESTS);
}
