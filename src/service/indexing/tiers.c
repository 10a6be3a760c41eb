#include "service/indexing/tiers.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "service/config/exclusions.h"
#include "service/personal/labels.h"

/* Holds an empty file, named by its GUID, for each folder whose content a search has needed. A
 * search must not wait for the catalog's writer to say so. */
#define WANTED_DIR "content"

static char *wanted_path(const struct ms_user *user, const struct ms_mailbox *mailbox)
{
    return g_build_filename(user->paths.index_dir, WANTED_DIR, mailbox->id.guid, nullptr);
}

bool ms_tiers_defers_content(const struct ms_user *user, const struct ms_mailbox *mailbox)
{
    const struct ms_config *config = user->service->config;
    if (!ms_folder_list_matches(config, config->catalog_only_folders, mailbox->name))
        return false;
    g_autofree char *path = wanted_path(user, mailbox);
    return access(path, F_OK) < 0;
}

/* Adds those of the shallow UIDs whose message is in `among` and, unless that is NULL, not in
 * `but`. */
static void pick_shallow(const struct ms_mailbox *mailbox, const GArray *places,
                         const struct ms_bitset *among, const struct ms_bitset *but,
                         struct ms_uids *picked)
{
    for (guint i = 0; i < places->len; i++) {
        const struct ms_place *place = &g_array_index(places, struct ms_place, i);
        if (ms_bitset_has(among, place->message) &&
            (but == nullptr || !ms_bitset_has(but, place->message)) &&
            ms_uids_contains(&mailbox->shallow, place->uid))
            ms_uids_add(picked, place->uid);
    }
}

struct labelled {
    const struct ms_mailbox *mailbox;
    struct ms_uids *due;
};

static enum ms_status find_labelled(struct ms_user *user, const struct ms_snapshot *snapshot,
                                    void *context, struct ms_error *err)
{
    const struct labelled *labelled = context;
    if (!snapshot->usable)
        return MS_OK;
    MS_TRY(ms_labels_update(user, snapshot, nullptr, err));
    MS_AUTO_BITSET struct ms_bitset chosen = ms_bitset_new(snapshot->meta.next_message);
    for (char **name = user->service->config->content_labels; *name != nullptr; name++) {
        const struct ms_bitset *messages;
        MS_TRY(ms_labels_find(user, *name, &messages, err));
        ms_bitset_unite(&chosen, messages);
    }
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(snapshot->txn, labelled->mailbox->number, &places, err));
    pick_shallow(labelled->mailbox, places, &chosen, nullptr, labelled->due);
    return MS_OK;
}

enum ms_status ms_tiers_due(struct ms_user *user, const struct ms_mailbox *mailbox,
                            struct ms_uids *due, struct ms_error *err)
{
    if (mailbox->shallow.count == 0)
        return MS_OK;
    if (!ms_tiers_defers_content(user, mailbox))
        ms_uids_unite(due, &mailbox->shallow);
    else if (user->service->config->content_labels[0] != nullptr)
        return ms_user_read(user, find_labelled, &(struct labelled){mailbox, due}, err);
    return MS_OK;
}

static enum ms_status want_content(const struct ms_user *user, const struct ms_mailbox *mailbox,
                                   struct ms_error *err)
{
    g_autofree char *dir = ms_user_file(user, WANTED_DIR);
    MS_TRY(ms_make_dirs(dir, err));
    g_autofree char *path = wanted_path(user, mailbox);
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? ms_fail_errno(err, "create %s", path) : MS_OK;
}

void ms_tiers_note_search(const struct ms_searching *run)
{
    struct ms_user *user = run->user;
    for (guint i = 0; run->txn != nullptr && user->source != nullptr && i < run->mailboxes->len;
         i++) {
        const struct ms_search_folder *folder = &run->folders[i];
        if (folder->mailbox->shallow.count == 0 || ms_query_needs_only_headers(run->search->query))
            continue;
        MS_AUTO_UIDS struct ms_uids needed = {};
        pick_shallow(folder->mailbox, folder->places, &folder->answer->possible,
                     &folder->answer->definite, &needed);
        if (needed.count == 0)
            continue;
        struct ms_error err;
        if (want_content(user, folder->mailbox, &err) == MS_OK)
            ms_user_request_pass(user, folder->mailbox->name);
        else
            ms_log(MS_LOG_WARN, "cannot ask for a folder's content", "error", err.text, nullptr);
    }
}

enum ms_status ms_tiers_note_labels(struct ms_user *user, struct ms_txn *txn, struct ms_error *err)
{
    if (user->source == nullptr || user->service->config->content_labels[0] == nullptr)
        return MS_OK;
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[i];
        if (mailbox->shallow.count > 0)
            ms_user_request_pass(user, mailbox->name);
    }
    return MS_OK;
}

static enum ms_status supply_folder(struct ms_user *user, struct ms_txn *txn,
                                    GHashTable *successors, struct ms_mailbox *mailbox,
                                    struct ms_error *err)
{
    g_autoptr(GArray) places = nullptr;
    MS_TRY(ms_places_load(txn, mailbox->number, &places, err));
    MS_AUTO_UIDS struct ms_uids supplied = {};
    for (guint i = 0; i < places->len; i++) {
        struct ms_place place = g_array_index(places, struct ms_place, i);
        place.message =
            GPOINTER_TO_UINT(g_hash_table_lookup(successors, GUINT_TO_POINTER(place.message)));
        if (place.message == 0)
            continue;
        MS_AUTO(ms_message_clear) struct ms_message full = {};
        MS_TRY(ms_message_get(txn, place.message, &full, err));
        place.length = full.length;
        MS_TRY(ms_places_add(txn, mailbox->number, &place, 1, err));
        ms_uids_add(&supplied, place.uid);
    }
    /* An engine that indexes each folder apart still has only the headers of these copies. */
    if (user->service->driver->shares_messages)
        ms_uids_subtract(&mailbox->shallow, &supplied);
    return MS_OK;
}

enum ms_status ms_tiers_supply(struct ms_user *user, struct ms_txn *txn, GHashTable *successors,
                               struct ms_mailbox *in_hand, struct ms_error *err)
{
    if (g_hash_table_size(successors) == 0)
        return MS_OK;
    user->service->followup.tidy = true;
    MS_TRY(supply_folder(user, txn, successors, in_hand, err));
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        struct ms_mailbox *mailbox = mailboxes->pdata[i];
        if (mailbox->shallow.count == 0 || mailbox->number == in_hand->number)
            continue;
        MS_TRY(supply_folder(user, txn, successors, mailbox, err));
        if (!ms_mailbox_is_stored(txn, mailbox))
            MS_TRY(ms_mailbox_put(txn, mailbox, err));
    }
    return MS_OK;
}
