#include "handler/push_verbs.h"

#include "handler/reply.h"
#include "proto/line.h"

static void declaration_clear(struct ms_declaration *declaration)
{
    ms_uids_clear(&declaration->range);
    ms_uids_clear(&declaration->present);
}

/* The fields are the first UID, the last, the set and the options. */
static enum ms_status parse_declaration(char *const *fields, struct ms_declaration *declaration,
                                        struct ms_error *err)
{
    uint32_t first;
    uint32_t last;
    if (!ms_number_parse_u32(fields[0], &first) || !ms_number_parse_u32(fields[1], &last) ||
        first == 0 || last < first - 1)
        return ms_fail(err, MS_INVALID, "malformed DECLARE range");
    if (first <= last)
        ms_uids_add_range(&declaration->range, first, last);

    struct ms_uids *present = &declaration->present;
    if (!ms_uids_parse(present, fields[2]))
        return ms_fail(err, MS_INVALID, "malformed DECLARE set; write it ascending, as 1:4,7");
    if (present->count > 0 && (ms_uids_next(present, 0) < first || ms_uids_last(present) > last))
        return ms_fail(err, MS_INVALID, "the DECLARE set reaches outside its range");

    const char *option = fields[3] != NULL ? fields[3] : "rescan=0";
    declaration->rescan = strcmp(option, "rescan=1") == 0;
    if (!declaration->rescan && strcmp(option, "rescan=0") != 0)
        return ms_fail(err, MS_INVALID, "DECLARE takes only the option rescan=0 or 1");
    return MS_OK;
}

static void declared_clear(struct ms_declared *declared)
{
    ms_uids_clear(&declared->wanted);
}

enum ms_status ms_serve_declare(struct ms_service *service, const struct ms_request *request,
                                GString *reply, struct ms_error *err)
{
    MS_AUTO(declaration_clear) struct ms_declaration declaration = {0};
    MS_TRY(parse_declaration(request->options, &declaration, err));
    MS_AUTO(declared_clear) struct ms_declared declared = {0};
    MS_TRY(ms_service_declare(service, request->user, &request->mailbox, &declaration, &declared,
                              err));
    ms_reply_folder(reply, request->mailbox.name, &declared.id, declared.checkpoint);
    ms_reply_key(reply, "wanted");
    ms_uids_format(&declared.wanted, reply);
    return MS_OK;
}

static const char *verb_name(size_t index)
{
    return ms_verb_name((enum ms_verb)index);
}

static const char *engine_name(size_t index)
{
    return ms_engine_drivers[index] != NULL ? ms_engine_drivers[index]->name : NULL;
}

static void reply_names(GString *reply, const char *key, const char *(*name_at)(size_t index))
{
    ms_reply_key(reply, key);
    for (size_t i = 0; name_at(i) != NULL; i++)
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
