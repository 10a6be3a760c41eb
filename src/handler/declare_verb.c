#include "handler/declare_verb.h"

#include "handler/option.h"
#include "handler/reply.h"
#include "proto/line.h"
#include "service/indexing/push.h"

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

    if (fields[3] != nullptr && !ms_option_switch(fields[3], "rescan", &declaration->rescan))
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
    MS_AUTO(declaration_clear) struct ms_declaration declaration = {};
    MS_TRY(parse_declaration(request->options, &declaration, err));
    MS_AUTO(declared_clear) struct ms_declared declared = {};
    MS_TRY(ms_service_declare(service, request->user, &request->mailbox, &declaration, &declared,
                              err));
    ms_reply_folder(reply, request->mailbox.name, &declared.id, declared.checkpoint);
    ms_reply_uids(reply, "wanted", &declared.wanted);
    return MS_OK;
}
