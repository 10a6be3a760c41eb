/* STATUS, FOLDERS and CHECK: what the index holds, and whether it is sound. */
#include "base/file.h"
#include "engine/message.h"
#include "service/census.h"
#include "service/personal/personal.h"
#include "service/resolve.h"

struct checkpoint_request {
    const struct ms_mailbox_ref *ref;
    uint32_t checkpoint;
    uint32_t checksum;
};

static enum ms_status read_checkpoint(struct ms_user *user, const struct ms_snapshot *snapshot,
                                      void *context, struct ms_error *err)
{
    struct checkpoint_request *request = context;
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_resolve_mailbox(user, snapshot->txn, request->ref, &mailbox, err));
    if (snapshot->usable && mailbox->number != 0) {
        request->checkpoint = ms_mailbox_checkpoint(mailbox);
        request->checksum = snapshot->meta.settings;
    }
    return MS_OK;
}

enum ms_status ms_service_checkpoint(struct ms_service *service, const char *user_name,
                                     const struct ms_mailbox_ref *mailbox, uint32_t *checkpoint_r,
                                     uint32_t *checksum_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    struct checkpoint_request request = {.ref = mailbox};
    MS_TRY(ms_allow_missing(ms_user_read(user, read_checkpoint, &request, err)));
    *checkpoint_r = request.checkpoint;
    *checksum_r = request.checksum;
    return MS_OK;
}

struct status_request {
    const struct ms_mailbox_ref *ref;
    GArray *folders;
};

static void folder_status_clear(void *element)
{
    g_free(((struct ms_folder_status *)element)->name);
}

static enum ms_status read_status(struct ms_user *user, const struct ms_snapshot *snapshot,
                                  void *context, struct ms_error *err)
{
    const struct status_request *request = context;
    g_array_set_size(request->folders, 0);
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_resolve_for_reading(user, snapshot, request->ref, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        struct ms_mailbox *mailbox = mailboxes->pdata[i];
        MS_AUTO_CENSUS struct ms_census census = {};
        MS_TRY(ms_census_take(user, mailbox, &census, err));
        MS_AUTO_UIDS struct ms_uids vanished = {};
        ms_census_apply(&census, mailbox, &vanished);
        struct ms_folder_status status = {
            .name = g_strdup(mailbox->name),
            .id = mailbox->id,
            .checkpoint = ms_mailbox_checkpoint(mailbox),
            .last_uid = MAX(mailbox->last_uid, ms_uids_last(&mailbox->indexed)),
            .indexed = ms_uids_size(&mailbox->indexed) - ms_uids_size(&mailbox->unread),
            .pending = ms_uids_size(&mailbox->pending) + ms_uids_size(&mailbox->unread),
        };
        g_array_append_val(request->folders, status);
    }
    return MS_OK;
}

enum ms_status ms_service_status(struct ms_service *service, const char *user_name,
                                 const struct ms_mailbox_ref *mailbox,
                                 struct ms_user_status *status_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(struct ms_folder_status));
    g_array_set_clear_func(folders, folder_status_clear);
    MS_TRY(ms_user_read(user, read_status, &(struct status_request){mailbox, folders}, err));
    status_r->folders = g_steal_pointer(&folders);
    status_r->index_bytes = ms_tree_size(user->paths.index_dir);
    return MS_OK;
}

static enum ms_status check_index(struct ms_user *user, struct ms_txn *txn, struct ms_error *err)
{
    /* Visiting a record verifies its checksum. */
    for (enum ms_table table = 0; table < MS_TABLE_COUNT; table++)
        MS_TRY(ms_txn_each(txn, table, MS_KEY_ALL, ms_record_accept, nullptr, err));
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    /* A new view, so that the places are read and not remembered. */
    MS_AUTO(ms_view_free) struct ms_view *view = ms_view_new();
    MS_TRY(ms_view_update(view, txn, mailboxes, err));
    const struct ms_bitset *placed = ms_view_messages(view);
    for (uint32_t number = 0; (number = ms_bitset_next(placed, number)) < placed->limit; number++) {
        MS_AUTO(ms_message_clear) struct ms_message message = {};
        MS_TRY(ms_message_get(txn, number, &message, err));
    }
    return user->service->driver->check(user->engine, ms_view_scope(view), err);
}

static enum ms_status read_check(struct ms_user *user, const struct ms_snapshot *snapshot, void *,
                                 struct ms_error *err)
{
    if (snapshot->damage != nullptr)
        return ms_fail(err, MS_CORRUPT, "%s", snapshot->damage);
    return snapshot->usable ? check_index(user, snapshot->txn, err) : MS_OK;
}

enum ms_status ms_service_check(struct ms_service *service, const char *user_name,
                                struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    enum ms_status status = ms_user_read(user, read_check, nullptr, err);
    MS_TRY(status == MS_CORRUPT ? ms_error_prefix(err, "the index is damaged") : status);
    return ms_personal_check(user->personal, err);
}
