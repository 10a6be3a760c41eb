/* A cursor is 16 hex digits that name a subscription, and 16 that are the hash of a standing: what
 * matches at one time. That is kept in watches/SUBSCRIPTION/HASH. Its data is, for each folder with
 * matches or maybes: name, GUID, varint UIDVALIDITY, and the two UID sets. It names no part of the
 * index, and so outlasts OPTIMIZE and rebuilds. */
#include "service/personal/watch.h"

#include <inttypes.h>

#include "query/parse.h"
#include "service/personal/kept.h"

#define WATCHES_DIR "watches"

enum {
    ID_LEN = MS_CURSOR_LEN / 2,
    SUBSCRIPTIONS_MAX = 256,
    STANDINGS_MAX = 8, /* of one subscription, which may not have got its last replies */
};

static void folder_clear(void *element)
{
    struct ms_watch_folder *folder = element;
    g_free(folder->name);
    ms_uids_clear(&folder->removed);
    ms_uids_clear(&folder->added);
    ms_uids_clear(&folder->maybe);
}

void ms_watch_clear(struct ms_watch *watch)
{
    g_clear_pointer(&watch->changes, g_array_unref);
}

/* Starts the changes as the removal of all that matched. */
static void decode_past(const GString *past, GArray *changes)
{
    struct ms_reader reader = ms_reader_of(ms_bytes_of(past));
    while (reader.next < reader.end && !reader.failed) {
        struct ms_watch_folder folder = {.name = ms_read_string(&reader)};
        g_autofree char *guid = ms_read_string(&reader);
        g_strlcpy(folder.id.guid, guid, sizeof folder.id.guid);
        folder.id.uidvalidity = (uint32_t)ms_read_varint(&reader);
        ms_uids_decode(&folder.removed, &reader);
        MS_AUTO_UIDS struct ms_uids maybe = {}; /* stored so that a change in them is news */
        ms_uids_decode(&maybe, &reader);
        g_array_append_val(changes, folder);
    }
}

/* Takes the folder's past matches out of the changes. The caller clears them. */
static struct ms_uids take_past(GArray *changes, const struct ms_folder_result *found)
{
    for (guint i = 0; i < changes->len; i++) {
        struct ms_watch_folder *folder = &g_array_index(changes, struct ms_watch_folder, i);
        if (ms_mailbox_id_equal(&folder->id, &found->id) &&
            strcmp(folder->name, found->name) == 0) {
            struct ms_uids past = ms_uids_copy(&folder->removed);
            g_array_remove_index(changes, i);
            return past;
        }
    }
    return (struct ms_uids){};
}

/* Adds the folder to the present standing, and how it differs from the past to the changes. */
static void compare_folder(const struct ms_folder_result *found, GArray *changes, GString *standing)
{
    if (found->definite.count == 0 && found->maybe.count == 0)
        return;
    struct ms_watch_folder change = {g_strdup(found->name), found->id, take_past(changes, found),
                                     ms_uids_copy(&found->definite), ms_uids_copy(&found->maybe)};
    MS_AUTO_UIDS struct ms_uids matches = ms_uids_copy(&found->maybe);
    ms_uids_intersect(&matches, &change.removed);
    ms_uids_unite(&matches, &found->definite);
    ms_put_string(standing, found->name);
    ms_put_string(standing, found->id.guid);
    ms_put_varint(standing, found->id.uidvalidity);
    ms_uids_encode(&matches, standing);
    ms_uids_encode(&found->maybe, standing);

    ms_uids_subtract(&change.added, &change.removed);
    ms_uids_subtract(&change.removed, &matches);
    if (change.added.count > 0 || change.removed.count > 0 || change.maybe.count > 0)
        g_array_append_val(changes, change);
    else
        folder_clear(&change);
}

static enum ms_status compare(struct ms_service *service, const char *user, struct ms_watch *watch,
                              GString *standing, struct ms_error *err)
{
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    MS_TRY(ms_query_parse(watch->query, &query, err));
    struct ms_search search = {.mailbox = watch->mailbox, .query = query, .strict = watch->strict};
    MS_AUTO(ms_search_result_free) struct ms_search_result *result = nullptr;
    MS_TRY(ms_service_search(service, user, &search, &result, err));
    for (guint i = 0; i < result->folders->len; i++)
        compare_folder(result->folders->pdata[i], watch->changes, standing);
    return MS_OK;
}

/* The user's state, bound to the question: a cursor may come back with another. */
static enum ms_status take_state(struct ms_user *user, const struct ms_watch *watch,
                                 uint64_t *state_r, struct ms_error *err)
{
    MS_TRY(ms_user_state(user, state_r, err));
    g_autoptr(GString) question = g_string_new(nullptr);
    ms_put_string(question, watch->query);
    ms_put_varint(question, watch->strict);
    if (watch->mailbox != nullptr) {
        ms_put_string(question, watch->mailbox->name);
        ms_put_string(question, watch->mailbox->guid);
        ms_put_varint(question, watch->mailbox->uidvalidity);
    }
    if (*state_r != 0)
        *state_r = ms_hash(question->str, question->len, *state_r);
    return MS_OK;
}

/* The caller frees it. */
static char *subscription_dir(const char *watches, const char *cursor)
{
    return g_strdup_printf("%s/%.*s", watches, ID_LEN, cursor);
}

/* Gives the watch its new cursor. */
static enum ms_status keep_standing(const char *watches, struct ms_watch *watch, uint64_t state,
                                    const GString *standing, struct ms_error *err)
{
    if (watch->is_reset) {
        /* Seeded anew, as forked workers would share the global generator's state. */
        g_autoptr(GRand) random = g_rand_new();
        g_snprintf(watch->cursor, ID_LEN + 1, "%08x%08x", g_rand_int(random), g_rand_int(random));
    }
    g_snprintf(watch->cursor + ID_LEN, ID_LEN + 1, "%016" PRIx64,
               ms_hash(standing->str, standing->len, 0));
    g_autofree char *dir = subscription_dir(watches, watch->cursor);
    MS_TRY(ms_kept_store(dir, watch->cursor + ID_LEN, state, standing, err));
    ms_kept_trim(dir, STANDINGS_MAX);
    if (watch->is_reset)
        ms_kept_trim(watches, SUBSCRIPTIONS_MAX);
    return MS_OK;
}

/* Nobody else may have asked for the pass that settles them. */
static enum ms_status request_passes(struct ms_service *service, const char *user_name,
                                     const GArray *changes, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    for (guint i = 0; user->source != nullptr && i < changes->len; i++) {
        const struct ms_watch_folder *folder = &g_array_index(changes, struct ms_watch_folder, i);
        if (folder->maybe.count > 0)
            ms_user_request_pass(user, folder->name);
    }
    return MS_OK;
}

enum ms_status ms_service_watch(struct ms_service *service, const char *user_name,
                                struct ms_watch *watch, struct ms_error *err)
{
    watch->changes = g_array_new(FALSE, FALSE, sizeof(struct ms_watch_folder));
    g_array_set_clear_func(watch->changes, folder_clear);
    size_t len = strspn(watch->since, "0123456789abcdef");
    if (watch->since[len] != '\0' || (len != 0 && len != MS_CURSOR_LEN))
        return ms_fail(err, MS_INVALID, "that is no cursor; pass one on as it came, or none");
    g_strlcpy(watch->cursor, watch->since, sizeof watch->cursor);
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    uint64_t state;
    MS_TRY(take_state(user, watch, &state, err));

    g_autofree char *watches = ms_user_file(user, WATCHES_DIR);
    g_autofree char *dir = subscription_dir(watches, watch->since);
    uint64_t past_state = 0;
    g_autoptr(GString) past =
        len > 0 ? ms_kept_load(dir, watch->since + ID_LEN, &past_state) : nullptr;
    watch->is_reset = past == nullptr;
    if (past != nullptr && state != 0 && state == past_state)
        return MS_OK;
    if (past != nullptr)
        decode_past(past, watch->changes);
    g_autoptr(GString) standing = g_string_new(nullptr);
    MS_TRY(compare(service, user_name, watch, standing, err));

    if (past == nullptr || !g_string_equal(past, standing)) {
        MS_TRY(keep_standing(watches, watch, state, standing, err));
        return request_passes(service, user_name, watch->changes, err);
    }
    /* No news. The new state spares the next call its search. */
    g_array_set_size(watch->changes, 0);
    return state != 0 ? keep_standing(watches, watch, state, standing, err) : MS_OK;
}
