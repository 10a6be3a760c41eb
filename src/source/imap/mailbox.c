#include "source/imap/mailbox.h"

#include "source/walk.h"

enum {
    /* Without ESEARCH, this is room for ten million UIDs. */
    SEARCH_MAX_BYTES = 128 << 20,
    LISTING_ATTEMPTS = 3,
};

struct folder_list {
    GPtrArray *places;
    char separator; /* of the first folder that has one, or 0 */
};

static bool on_list(struct ms_imap_cursor *response, void *context)
{
    struct folder_list *list = context;
    if (!ms_imap_take_word(response, "LIST"))
        return true;
    if (!ms_imap_take_char(response, '('))
        return false;
    bool can_be_opened = true;
    while (!ms_imap_take_char(response, ')')) {
        if (ms_imap_take_word(response, "\\Noselect") ||
            ms_imap_take_word(response, "\\NonExistent"))
            can_be_opened = false;
        else if (!ms_imap_skip_value(response))
            return false;
    }
    g_autoptr(GString) separator = ms_imap_take_string(response);
    g_autoptr(GString) place = ms_imap_take_string(response);
    if (separator == nullptr || place == nullptr || strlen(place->str) != place->len)
        return false;
    if (list->separator == '\0' && separator->len == 1 && g_ascii_isgraph(separator->str[0]))
        list->separator = separator->str[0];
    if (can_be_opened && place->len > 0)
        g_ptr_array_add(list->places, g_strdup(place->str));
    return true;
}

static enum ms_status list_places(struct ms_imap_session *session, struct folder_list *list,
                                  struct ms_error *err)
{
    struct ms_imap_command command = {"LIST", {"", "*"}, .on_response = on_list, .context = list};
    MS_TRY(ms_imap_session_run(session, &command, err));
    if (list->places->len == 0)
        return ms_fail(err, MS_FAILED, "the server lists no folder, not even INBOX");
    return MS_OK;
}

enum ms_status ms_imap_list_folders(struct ms_imap_session *session,
                                    struct ms_folder_table **table_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    struct folder_list list = {.places = places};
    MS_TRY(list_places(session, &list, err));
    *table_r = ms_folder_table_new(MS_NAMING(list.separator != '\0' ? list.separator : '/'));
    for (guint i = 0; i < places->len; i++) {
        g_autofree char *name = ms_walk_decode(places->pdata[i], false);
        ms_folder_table_add(*table_r, name, places->pdata[i]);
    }
    return MS_OK;
}

/* A bare NO can also be a passing fault, which must not cost the folder its index. */
static bool is_gone(struct ms_imap_session *session, const char *place)
{
    if (strcmp(session->code, "NONEXISTENT") == 0 || strcmp(session->code, "NOPERM") == 0)
        return true;
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    struct ms_error ignored;
    return list_places(session, &(struct folder_list){.places = places}, &ignored) == MS_OK &&
           !g_ptr_array_find_with_equal_func(places, place, g_str_equal, nullptr);
}

struct report {
    struct ms_imap_state state;
    bool has_messages;
};

static bool take_state_item(struct ms_imap_cursor *response, struct report *report)
{
    if (ms_imap_take_word(response, "UIDVALIDITY"))
        return ms_imap_take_number(response, &report->state.uidvalidity);
    if (ms_imap_take_word(response, "UIDNEXT"))
        return ms_imap_take_number(response, &report->state.uidnext);
    if (!ms_imap_take_word(response, "MESSAGES"))
        return ms_imap_skip_value(response);
    report->has_messages = true;
    return ms_imap_take_number(response, &report->state.messages);
}

static bool on_status(struct ms_imap_cursor *response, void *report)
{
    if (!ms_imap_take_word(response, "STATUS"))
        return true;
    bool valid = ms_imap_skip_value(response) && ms_imap_take_char(response, '(');
    while (valid && !ms_imap_take_char(response, ')'))
        valid = take_state_item(response, report);
    return valid;
}

static bool on_examine(struct ms_imap_cursor *response, void *context)
{
    struct report *report = context;
    if (ms_imap_take_word(response, "OK"))
        return !ms_imap_take_char(response, '[') || take_state_item(response, report);
    uint32_t count;
    if (ms_imap_take_number(response, &count) && ms_imap_take_word(response, "EXISTS")) {
        report->state.messages = count;
        report->has_messages = true;
    }
    return true;
}

static enum ms_status ask(struct ms_imap_session *session, struct ms_imap_command command,
                          struct ms_imap_state *state_r, struct ms_error *err)
{
    struct report report = {};
    command.context = &report;
    enum ms_status status = ms_imap_session_run(session, &command, err);
    if (session->refused && is_gone(session, command.strings[0]))
        return ms_fail(err, MS_NOT_FOUND, "no such folder");
    MS_TRY(status);
    if (report.state.uidvalidity == 0 || !report.has_messages)
        return ms_fail(err, MS_FAILED, "the server's answer to %s lacks UIDVALIDITY or a count",
                       command.verb);
    *state_r = report.state;
    return MS_OK;
}

static enum ms_status examine(struct ms_imap_session *session, const char *place,
                              struct ms_imap_state *state_r, struct ms_error *err)
{
    g_clear_pointer(&session->examined, g_free);
    MS_TRY(ask(session, (struct ms_imap_command){"EXAMINE", {place}, .on_response = on_examine},
               state_r, err));
    session->examined = g_strdup(place);
    session->uidvalidity = state_r->uidvalidity;
    return MS_OK;
}

static bool is_open(const struct ms_imap_session *session, const char *place)
{
    return g_strcmp0(session->examined, place) == 0;
}

enum ms_status ms_imap_ask_state(struct ms_imap_session *session, const char *place,
                                 struct ms_imap_state *state_r, struct ms_error *err)
{
    /* STATUS of the open folder may tell of the past (RFC 3501, section 6.3.10). */
    if (is_open(session, place))
        return examine(session, place, state_r, err);
    struct ms_imap_command status = {
        "STATUS", {place}, "(UIDVALIDITY UIDNEXT MESSAGES)", .on_response = on_status};
    return ask(session, status, state_r, err);
}

enum ms_status ms_imap_open(struct ms_imap_session *session, const char *place,
                            struct ms_error *err)
{
    struct ms_imap_state state;
    return is_open(session, place) ? MS_OK : examine(session, place, &state, err);
}

struct search {
    GArray *ranges; /* in any order */
    /* The folder's count of messages, and its extremes since the search was sent: */
    uint32_t count;
    uint32_t fewest;
    uint32_t most;
};

/* Takes "1:4,7" as well as "1 2 3 4 7". */
static bool take_ranges(struct ms_imap_cursor *response, GArray *ranges)
{
    for (uint32_t one; ms_imap_take_number(response, &one); ms_imap_take_char(response, ',')) {
        uint32_t other = one;
        if ((ms_imap_take_char(response, ':') && !ms_imap_take_number(response, &other)) ||
            MIN(one, other) == 0)
            return false;
        g_array_append_val(ranges, ((struct ms_uid_range){MIN(one, other), MAX(one, other)}));
    }
    return true;
}

static bool on_search(struct ms_imap_cursor *response, void *context)
{
    struct search *search = context;
    if (ms_imap_take_word(response, "SEARCH"))
        return take_ranges(response, search->ranges);
    if (ms_imap_take_word(response, "ESEARCH")) {
        while (!ms_imap_take_word(response, "ALL") && ms_imap_skip_value(response))
            continue;
        return take_ranges(response, search->ranges);
    }
    uint32_t number;
    if (!ms_imap_take_number(response, &number))
        return true;
    if (ms_imap_take_word(response, "EXISTS"))
        search->count = number;
    else if (ms_imap_take_word(response, "EXPUNGE") && search->count > 0)
        search->count--;
    search->fewest = MIN(search->fewest, search->count);
    search->most = MAX(search->most, search->count);
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    uint32_t a = ((const struct ms_uid_range *)left)->first;
    uint32_t b = ((const struct ms_uid_range *)right)->first;
    return (a > b) - (a < b);
}

/* MS_STALE if the UIDs are more or fewer than the folder's messages. */
static enum ms_status try_listing(struct ms_imap_session *session, const char *place,
                                  struct ms_listing *listing, struct ms_error *err)
{
    struct ms_imap_state state;
    MS_TRY(examine(session, place, &state, err));
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct ms_uid_range));
    struct search search = {ranges, state.messages, state.messages, state.messages};
    struct ms_imap_command command = {
        "UID SEARCH",
        .rest = session->offers_esearch ? "RETURN (ALL) ALL" : "ALL",
        .max_bytes = SEARCH_MAX_BYTES,
        .on_response = on_search,
        .context = &search,
    };
    MS_TRY(ms_imap_session_run(session, &command, err));

    g_array_sort(ranges, compare_ranges);
    ms_uids_clear(&listing->uids);
    for (guint i = 0; i < ranges->len; i++) {
        struct ms_uid_range range = g_array_index(ranges, struct ms_uid_range, i);
        ms_uids_add_range(&listing->uids, range.first, range.last);
    }
    listing->last_uid = MAX(ms_uids_last(&listing->uids), MAX(state.uidnext, 1) - 1);
    uint32_t size = ms_uids_size(&listing->uids);
    if (size < search.fewest || size > search.most)
        return ms_fail(err, MS_STALE, "the server lists %u UIDs for %u messages", size,
                       search.count);
    return MS_OK;
}

enum ms_status ms_imap_list_uids(struct ms_imap_session *session, const char *place,
                                 struct ms_listing *listing, struct ms_error *err)
{
    for (int i = 0; i < LISTING_ATTEMPTS; i++) {
        enum ms_status status = try_listing(session, place, listing, err);
        if (status != MS_STALE)
            return status;
    }
    return err->status = MS_FAILED;
}
