#include "service/details.h"

#include "base/file.h"
#include "service/census.h"
#include "service/resolve.h"

struct request {
    const struct ms_mailbox_ref *ref;
    uint32_t offset;
    uint32_t total;
    GArray *results;
};

/* The notes on the folder's messages that are still in the mail store. */
static enum ms_status load_flaws(struct ms_user *user, const struct ms_snapshot *snapshot,
                                 struct ms_mailbox *mailbox, GArray **flaws_r, struct ms_error *err)
{
    g_autoptr(GArray) stored = nullptr;
    if (snapshot->usable)
        MS_TRY(ms_flaws_load(snapshot->txn, mailbox->number, &stored, err));
    MS_AUTO_CENSUS struct ms_census census = {};
    if (stored != nullptr && stored->len > 0)
        MS_TRY(ms_census_take(user, mailbox, &census, err));
    MS_AUTO_UIDS struct ms_uids vanished = {};
    ms_census_apply(&census, mailbox, &vanished);

    *flaws_r = ms_flaw_array_new();
    for (guint i = 0; stored != nullptr && i < stored->len; i++) {
        struct ms_flaw *flaw = &g_array_index(stored, struct ms_flaw, i);
        if (ms_uids_contains(&vanished, flaw->uid))
            continue;
        g_array_append_val(*flaws_r, *flaw);
        flaw->cause = nullptr;
    }
    return MS_OK;
}

static enum ms_status add_text_bytes(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                                     double *bytes, struct ms_error *err)
{
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox->number, &places, err));
    for (guint i = 0; i < places->len; i++)
        *bytes += g_array_index(places, struct ms_place, i).length;
    return MS_OK;
}

/* Bytes of index for each byte of text. */
static enum ms_status measure_ratio(const struct ms_user *user, struct ms_txn *txn, double *ratio_r,
                                    struct ms_error *err)
{
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    double text_bytes = 0;
    for (guint i = 0; i < mailboxes->len; i++)
        MS_TRY(add_text_bytes(txn, mailboxes->pdata[i], &text_bytes, err));
    *ratio_r = (double)ms_tree_size(user->paths.index_dir) / MAX(text_bytes, 1);
    return MS_OK;
}

static enum ms_status read_details(struct ms_user *user, const struct ms_snapshot *snapshot,
                                   void *context, struct ms_error *err)
{
    const struct request *request = context;
    g_array_set_size(request->results, 0);
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_for_reading(user, snapshot, request->ref, &mailboxes, err));
    double ratio = 0;
    if (snapshot->usable)
        MS_TRY(measure_ratio(user, snapshot->txn, &ratio, err));

    for (guint i = 0; i < mailboxes->len; i++) {
        struct ms_mailbox *mailbox = mailboxes->pdata[i];
        double text_bytes = 0;
        if (snapshot->usable)
            MS_TRY(add_text_bytes(snapshot->txn, mailbox, &text_bytes, err));
        g_autoptr(GArray) flaws = nullptr;
        MS_TRY(load_flaws(user, snapshot, mailbox, &flaws, err));
        struct ms_folder_details details = {.name = g_strdup(mailbox->name),
                                            .index_bytes = (uint64_t)(ratio * text_bytes + 0.5)};
        for (guint k = 0; k < flaws->len; k++)
            details.flaws[g_array_index(flaws, struct ms_flaw, k).kind]++;
        g_array_append_val(request->results, details);
    }
    return MS_OK;
}

static void folder_details_clear(void *element)
{
    g_free(((struct ms_folder_details *)element)->name);
}

enum ms_status ms_service_details(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *mailbox, GArray **folders_r,
                                  struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(struct ms_folder_details));
    g_array_set_clear_func(folders, folder_details_clear);
    MS_TRY(ms_user_read(user, read_details, &(struct request){mailbox, .results = folders}, err));
    *folders_r = g_steal_pointer(&folders);
    return MS_OK;
}

static enum ms_status list_folder(struct ms_user *user, const struct ms_mailbox *mailbox,
                                  GArray *flaws, struct request *request, struct ms_error *err)
{
    struct ms_folder *folder = nullptr;
    for (guint i = 0; i < flaws->len; i++) {
        if (request->total++ < request->offset || request->results->len == MS_FLAWED_PAGE)
            continue;
        /* A file's name changes with its flags, so it is looked up and not stored. */
        if (folder == nullptr && user->source != nullptr) {
            const struct ms_listing *listing;
            MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
            MS_TRY(ms_folder_list(folder, &listing, err));
        }
        struct ms_flaw *flaw = &g_array_index(flaws, struct ms_flaw, i);
        struct ms_flawed_message message = {
            .folder = g_strdup(mailbox->name),
            .flaw = {flaw->uid, flaw->kind, g_steal_pointer(&flaw->cause)},
            .file = folder != nullptr ? ms_folder_describe(folder, flaw->uid) : nullptr,
        };
        g_array_append_val(request->results, message);
    }
    return MS_OK;
}

static enum ms_status read_flawed(struct ms_user *user, const struct ms_snapshot *snapshot,
                                  void *context, struct ms_error *err)
{
    struct request *request = context;
    g_array_set_size(request->results, 0);
    request->total = 0;
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_for_reading(user, snapshot, request->ref, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        g_autoptr(GArray) flaws = nullptr;
        MS_TRY(load_flaws(user, snapshot, mailboxes->pdata[i], &flaws, err));
        MS_TRY(list_folder(user, mailboxes->pdata[i], flaws, request, err));
    }
    return MS_OK;
}

static void flawed_message_clear(void *element)
{
    struct ms_flawed_message *message = element;
    g_free(message->folder);
    ms_flaw_clear(&message->flaw);
    g_free(message->file);
}

enum ms_status ms_service_flawed(struct ms_service *service, const char *user_name,
                                 const struct ms_mailbox_ref *mailbox, uint32_t offset,
                                 GArray **messages_r, uint32_t *total_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(struct ms_flawed_message));
    g_array_set_clear_func(messages, flawed_message_clear);
    struct request request = {mailbox, offset, .results = messages};
    MS_TRY(ms_user_read(user, read_flawed, &request, err));
    *messages_r = g_steal_pointer(&messages);
    *total_r = request.total;
    return MS_OK;
}
