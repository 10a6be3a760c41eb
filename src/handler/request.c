#include "handler/request.h"

#include "handler/option.h"
#include "handler/push_request.h"
#include "proto/line.h"

enum {
    FIELD_USER = 1,
    FIELD_FOLDER,
    FIELD_GUID,
    FIELD_UIDVALIDITY,
    FIELD_ARGUMENT,
};

enum {
    /* A line is split no further: the last field then holds the rest. */
    FIELDS_MAX = 64,
    QUOTED_MAX = 40,
};

struct verb {
    const char *name;
    enum ms_route route;
    /* The verb counts as a field. Past the user, the three of a mailbox come together. */
    unsigned min_fields;
    unsigned max_fields;
    bool escaped; /* yarilo's verbs know no escapes */
    /* Reads the fields after the mailbox; NULL if there are none. */
    enum ms_status (*parse)(struct ms_request *request, char **arguments, struct ms_error *err);
};

static enum ms_status parse_index(struct ms_request *request, char **arguments,
                                  struct ms_error *err)
{
    if (!ms_number_parse_u32(arguments[0], &request->uid) ||
        !ms_number_parse_signed(arguments[1], &request->max_recent))
        return ms_fail(err, MS_INVALID, "malformed INDEX numbers");
    return MS_OK;
}

static enum ms_status parse_uid(struct ms_request *request, char **arguments, struct ms_error *err)
{
    if (!ms_number_parse_u32(arguments[0], &request->uid))
        return ms_fail(err, MS_INVALID, "malformed %s uid", ms_verb_name(request->verb));
    return MS_OK;
}

static enum ms_status parse_query(struct ms_request *request, char **arguments,
                                  struct ms_error *err [[maybe_unused]])
{
    request->query = arguments[0];
    request->options = arguments + 1;
    return MS_OK;
}

/* Leaves them to the worker. */
static enum ms_status keep_arguments(struct ms_request *request, char **arguments,
                                     struct ms_error *err [[maybe_unused]])
{
    request->options = arguments;
    return MS_OK;
}

static enum ms_status parse_offset(struct ms_request *request, char **arguments,
                                   struct ms_error *err)
{
    if (!ms_number_parse_u32(arguments[0], &request->offset))
        return ms_fail(err, MS_INVALID, "malformed SKIPPED offset");
    return MS_OK;
}

static enum ms_status parse_show(struct ms_request *request, char **arguments, struct ms_error *err)
{
    request->options = arguments + 1;
    return parse_uid(request, arguments, err);
}

static enum ms_status parse_why(struct ms_request *request, char **arguments, struct ms_error *err)
{
    MS_TRY(parse_uid(request, arguments, err));
    return parse_query(request, arguments + 1, err);
}

/* Its one field is no user's name. */
static enum ms_status parse_replicas(struct ms_request *request, char **arguments [[maybe_unused]],
                                     struct ms_error *err [[maybe_unused]])
{
    request->options = request->fields + FIELD_USER;
    request->user = nullptr;
    return MS_OK;
}

static enum ms_status parse_watch(struct ms_request *request, char **arguments,
                                  struct ms_error *err)
{
    MS_TRY(parse_query(request, arguments, err));
    return ms_parse_wait(request, request->options, err);
}

/* For a verb about a whole user, whose one option follows an empty mailbox. */
static enum ms_status parse_switch(const struct ms_request *request, const char *name, bool *on,
                                   struct ms_error *err)
{
    if (request->fields[FIELD_FOLDER] == nullptr)
        return MS_OK;
    if (ms_request_folder(request) != nullptr ||
        !ms_option_switch(request->fields[FIELD_ARGUMENT], name, on))
        return ms_fail(err, MS_INVALID, "malformed %s", ms_verb_name(request->verb));
    return MS_OK;
}

static enum ms_status parse_deletion(struct ms_request *request, char **arguments [[maybe_unused]],
                                     struct ms_error *err)
{
    request->personal = request->verb == MS_VERB_DELETEUSER;
    return parse_switch(request, "personal", &request->personal, err);
}

static enum ms_status parse_export(struct ms_request *request, char **arguments [[maybe_unused]],
                                   struct ms_error *err)
{
    return parse_switch(request, "here", &request->here, err);
}

static const struct verb verbs[] = {
    [MS_VERB_VERSION] = {"VERSION", MS_ROUTE_SUPERVISOR, 2, 2, false, nullptr},
    [MS_VERB_INDEX] = {"INDEX", MS_ROUTE_SUPERVISOR, 7, 7, false, parse_index},
    [MS_VERB_PREPEND] = {"PREPEND", MS_ROUTE_SUPERVISOR, 6, 6, false, parse_uid},
    [MS_VERB_STATUS] = {"STATUS", MS_ROUTE_SEARCH, 5, FIELDS_MAX, false, ms_parse_wait},
    [MS_VERB_LOOKUP] = {"LOOKUP", MS_ROUTE_SEARCH, 6, 6, false, parse_query},
    [MS_VERB_EXPUNGE] = {"EXPUNGE", MS_ROUTE_CATALOG, 6, 6, false, parse_uid},
    [MS_VERB_RESCAN] = {"RESCAN", MS_ROUTE_INDEX, 5, FIELDS_MAX, false, nullptr},
    [MS_VERB_OPTIMIZE] = {"OPTIMIZE", MS_ROUTE_INDEX, 2, 2, false, nullptr},
    [MS_VERB_SEARCH] = {"SEARCH", MS_ROUTE_SEARCH, 6, FIELDS_MAX - 1, true, parse_query},
    [MS_VERB_FOLDERS] = {"FOLDERS", MS_ROUTE_SEARCH, 2, 5, true, nullptr},
    [MS_VERB_CHECK] = {"CHECK", MS_ROUTE_INDEX, 2, 2, true, nullptr},
    [MS_VERB_PUSH] = {"PUSH", MS_ROUTE_PUSH, 7, FIELDS_MAX - 1, true, ms_parse_push},
    [MS_VERB_DECLARE] = {"DECLARE", MS_ROUTE_CATALOG, 8, 9, true, keep_arguments},
    [MS_VERB_DELETEFOLDER] = {"DELETEFOLDER", MS_ROUTE_CATALOG, 5, 5, true, nullptr},
    [MS_VERB_RENAMEFOLDER] = {"RENAMEFOLDER", MS_ROUTE_CATALOG, 6, 6, true, keep_arguments},
    [MS_VERB_DELETEUSER] = {"DELETEUSER", MS_ROUTE_INDEX, 2, 6, true, parse_deletion},
    [MS_VERB_CAPABILITY] = {"CAPABILITY", MS_ROUTE_SUPERVISOR, 1, 1, true, nullptr},
    [MS_VERB_REBUILD] = {"REBUILD", MS_ROUTE_INDEX, 2, 5, true, nullptr},
    [MS_VERB_COMPACT] = {"COMPACT", MS_ROUTE_INDEX, 5, 5, true, nullptr},
    [MS_VERB_DETAILS] = {"DETAILS", MS_ROUTE_SEARCH, 2, 5, true, nullptr},
    [MS_VERB_SKIPPED] = {"SKIPPED", MS_ROUTE_SEARCH, 6, 6, true, parse_offset},
    [MS_VERB_QUEUE] = {"QUEUE", MS_ROUTE_SUPERVISOR, 1, 2, true, nullptr},
    [MS_VERB_SHOW] = {"SHOW", MS_ROUTE_SEARCH, 6, 7, true, parse_show},
    [MS_VERB_WHY] = {"WHY", MS_ROUTE_SEARCH, 7, 8, true, parse_why},
    [MS_VERB_REPLICAS] = {"REPLICAS", MS_ROUTE_SUPERVISOR, 1, 2, true, parse_replicas},
    [MS_VERB_PRUNE] = {"PRUNE", MS_ROUTE_INDEX, 2, 6, true, parse_deletion},
    [MS_VERB_FLAGS] = {"FLAGS", MS_ROUTE_CATALOG, 8, 8, true, keep_arguments},
    [MS_VERB_LABEL] = {"LABEL", MS_ROUTE_INDEX, 8, 9, true, keep_arguments},
    [MS_VERB_LABELS] = {"LABELS", MS_ROUTE_SEARCH, 2, 2, true, nullptr},
    [MS_VERB_EXPORT] = {"EXPORT", MS_ROUTE_SEARCH, 2, 6, true, parse_export},
    [MS_VERB_IMPORT] = {"IMPORT", MS_ROUTE_INDEX, 6, 6, true, keep_arguments},
    [MS_VERB_SAVE] = {"SAVE", MS_ROUTE_CATALOG, 7, FIELDS_MAX - 1, true, parse_query},
    [MS_VERB_UNSAVE] = {"UNSAVE", MS_ROUTE_CATALOG, 6, 6, true, keep_arguments},
    [MS_VERB_SAVED] = {"SAVED", MS_ROUTE_SEARCH, 2, 2, true, nullptr},
    [MS_VERB_WATCH] = {"WATCH", MS_ROUTE_SEARCH, 6, FIELDS_MAX - 1, true, parse_watch},
};

const char *ms_verb_name(enum ms_verb verb)
{
    return verb < G_N_ELEMENTS(verbs) ? verbs[verb].name : nullptr;
}

/* Quotes the field only up to a space or a few bytes: in a line whose TABs went astray, the rest
 * may be a query. */
static enum ms_status fail_quoting(struct ms_error *err, const char *complaint, const char *field)
{
    size_t len = MIN(strcspn(field, " "), QUOTED_MAX);
    if (field[len] == ' ')
        len++;
    g_autofree char *start = g_strndup(field, len);
    g_autofree char *quoted = g_strescape(start, nullptr);
    return ms_fail(err, MS_INVALID, "%s \"%s%s\"", complaint, quoted, field[len] ? "..." : "");
}

static enum ms_status check_line(const char *line, size_t len, struct ms_error *err)
{
    if (len > MS_REQUEST_LINE_MAX)
        return ms_fail(err, MS_LIMIT, "request is longer than %zu bytes", MS_REQUEST_LINE_MAX);
    const char *damage;
    if (g_utf8_validate_len(line, len, &damage))
        return MS_OK;
    return ms_fail(err, MS_INVALID, "request holds %s at byte %td",
                   *damage == '\0' ? "a NUL" : "invalid UTF-8", damage - line);
}

static enum ms_status find_verb(struct ms_request *request, struct ms_error *err)
{
    const char *name = request->fields[0] != nullptr ? request->fields[0] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (strcmp(verbs[i].name, name) == 0) {
            request->verb = (enum ms_verb)i;
            request->route = verbs[i].route;
            return MS_OK;
        }
    }
    return fail_quoting(err, "unknown command", name);
}

static enum ms_status unescape_fields(char **fields, struct ms_error *err)
{
    for (size_t i = 0; fields[i] != nullptr; i++) {
        size_t len;
        if (!ms_unescape(fields[i], &len))
            return ms_fail(err, MS_INVALID, "bad escape in field %zu; write a backslash as \\\\",
                           i + 1);
        if (strlen(fields[i]) != len)
            return ms_fail(err, MS_INVALID, "field %zu holds a NUL", i + 1);
    }
    return MS_OK;
}

static enum ms_status parse_mailbox(char **fields, struct ms_mailbox_ref *mailbox_r,
                                    struct ms_error *err)
{
    if (!ms_number_parse_u32(fields[FIELD_UIDVALIDITY], &mailbox_r->uidvalidity))
        return fail_quoting(err, "ftsproto: bad uidvalidity", fields[FIELD_UIDVALIDITY]);
    char *guid = fields[FIELD_GUID];
    size_t len = strspn(guid, "0123456789abcdefABCDEF");
    if (guid[len] != '\0' || (len != 0 && len != MS_GUID_LEN))
        return fail_quoting(err, "ftsproto: bad guid", guid);
    for (size_t i = 0; i < len; i++)
        guid[i] = g_ascii_tolower(guid[i]);
    mailbox_r->name = fields[FIELD_FOLDER];
    mailbox_r->guid = guid;
    return MS_OK;
}

/* An empty name means all folders to some verbs, so no folder may get it. */
static bool lacks_a_name(const struct ms_request *request)
{
    if (request->verb == MS_VERB_RENAMEFOLDER)
        return request->fields[FIELD_ARGUMENT][0] == '\0';
    return (request->verb == MS_VERB_PUSH || request->verb == MS_VERB_DECLARE ||
            request->verb == MS_VERB_FLAGS) &&
           request->mailbox.name[0] == '\0';
}

static enum ms_status parse_fields(struct ms_request *request, struct ms_error *err)
{
    MS_TRY(find_verb(request, err));
    const struct verb *verb = &verbs[request->verb];
    char **fields = request->fields;
    unsigned count = g_strv_length(fields);
    bool has_mailbox = count > FIELD_FOLDER;
    bool well_formed = count >= verb->min_fields && count <= verb->max_fields &&
                       (!has_mailbox || count >= FIELD_ARGUMENT);
    request->options = fields + count;

    if (request->verb == MS_VERB_VERSION) {
        if (!well_formed || strcmp(fields[1], MS_PROTOCOL_VERSION) != 0)
            return ms_fail(err, MS_INVALID, "unsupported protocol version");
        return MS_OK;
    }
    if (!well_formed)
        return ms_fail(err, MS_INVALID, "malformed %s", verb->name);
    if (request->bulk && request->verb != MS_VERB_PREPEND && verb->route != MS_ROUTE_INDEX)
        return ms_fail(err, MS_INVALID, "%s cannot be bulk work", verb->name);
    if (verb->escaped || request->bulk)
        MS_TRY(unescape_fields(fields, err));
    request->user = fields[FIELD_USER];
    if (has_mailbox)
        MS_TRY(parse_mailbox(fields, &request->mailbox, err));
    if (lacks_a_name(request))
        return ms_fail(err, MS_INVALID, "%s needs a folder's name", verb->name);
    return verb->parse != nullptr ? verb->parse(request, fields + MIN(count, FIELD_ARGUMENT), err)
                                  : MS_OK;
}

enum ms_status ms_request_parse(const char *line, size_t len, struct ms_request *request_r,
                                struct ms_error *err)
{
    *request_r = (struct ms_request){.mailbox = {.name = "", .guid = ""}};
    MS_TRY(check_line(line, len, err));
    g_autofree char *text = g_strndup(line, len);
    request_r->bulk = g_str_has_prefix(text, MS_BULK_PREFIX);
    request_r->fields =
        g_strsplit(text + (request_r->bulk ? strlen(MS_BULK_PREFIX) : 0), "\t", FIELDS_MAX);
    enum ms_status status = parse_fields(request_r, err);
    if (status != MS_OK)
        ms_request_clear(request_r);
    return status;
}

void ms_request_clear(struct ms_request *request)
{
    g_strfreev(request->fields);
    *request = (struct ms_request){};
}

const struct ms_mailbox_ref *ms_request_folder(const struct ms_request *request)
{
    const struct ms_mailbox_ref *mailbox = &request->mailbox;
    return mailbox->name[0] != '\0' || mailbox->guid[0] != '\0' ? mailbox : nullptr;
}
