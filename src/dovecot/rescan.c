/* doveadm fts rescan: brings an index into line with the folders that exist. */
#include "dovecot/feed.h"
#include "dovecot/update.h"

#include <mailbox-list-iter.h>

struct rescan {
    struct mailseek_result *indexed; /* from before the listing, so that no new folder is in it */
    pool_t pool;
    ARRAY_TYPE(const_string) guids; /* of the folders that exist */
    bool failed;
};

static int reconcile_box(struct rescan *rescan, struct mailbox *box)
{
    if (box->virtual_vfuncs != nullptr)
        return 0;
    if (mailbox_sync(box, MAILBOX_SYNC_FLAG_FULL_READ) < 0) {
        enum mail_error error;
        const char *cause = mailbox_get_last_internal_error(box, &error);
        if (error == MAIL_ERROR_NOTFOUND)
            return 0;
        e_error(box->event, "fts-mailseek: cannot rescan: %s", cause);
        return -1;
    }
    struct ms_folder folder;
    if (ms_folder_identify(box, &folder) < 0)
        return -1;
    const char *guid = p_strdup(rescan->pool, folder.id.guid);
    array_push_back(&rescan->guids, &guid);
    struct ms_feed *feed = ms_feed_new(box);
    ms_feed_reconcile(feed);
    return ms_feed_finish(&feed);
}

static void reconcile_namespace(struct rescan *rescan, struct mail_namespace *ns)
{
    struct mailbox_list_iterate_context *iterator = mailbox_list_iter_init(
        ns->list, "*", MAILBOX_LIST_ITER_RAW_LIST | MAILBOX_LIST_ITER_NO_AUTO_BOXES);
    for (const struct mailbox_info *info; (info = mailbox_list_iter_next(iterator)) != nullptr;) {
        if ((info->flags & (MAILBOX_NONEXISTENT | MAILBOX_NOSELECT)) != 0)
            continue;
        struct mailbox *box = mailbox_alloc(ns->list, info->vname, MAILBOX_FLAG_IGNORE_ACLS);
        MS_WITH_DATA_STACK(rescan->failed |= reconcile_box(rescan, box) < 0);
        mailbox_free(&box);
    }
    if (mailbox_list_iter_deinit(&iterator) < 0) {
        i_error("fts-mailseek: cannot list the folders: %s",
                mailbox_list_get_last_internal_error(ns->list, nullptr));
        rescan->failed = true;
    }
}

static int drop_deleted_folders(struct rescan *rescan, struct ms_account *account)
{
    array_sort(&rescan->guids, i_strcmp_p);
    const struct mailseek_folder *part;
    for (size_t i = 0; (part = mailseek_result_folder(rescan->indexed, i)) != nullptr; i++) {
        if (array_bsearch(&rescan->guids, &part->mailbox.guid, i_strcmp_p) == nullptr &&
            ms_account_delete_folder(account, &part->mailbox) < 0)
            return -1;
    }
    return 0;
}

int ms_rescan(struct fts_backend *backend)
{
    struct ms_account *account = ms_account_from(backend);
    struct rescan rescan = {};
    if (ms_account_list(account, nullptr, &rescan.indexed) < 0)
        return -1;
    rescan.pool = pool_alloconly_create(MEMPOOL_GROWING "mailseek rescan", 4096);
    p_array_init(&rescan.guids, rescan.pool, 32);
    for (struct mail_namespace *ns = backend->ns->user->namespaces; ns != nullptr; ns = ns->next) {
        const struct ms_account *other = ms_account_of(ns->list);
        if (other != nullptr && ns->alias_for == nullptr &&
            strcmp(other->owner, account->owner) == 0)
            reconcile_namespace(&rescan, ns);
    }
    /* Of another user's namespaces we see only one. */
    bool saw_all = !rescan.failed && backend->ns->type != MAIL_NAMESPACE_TYPE_SHARED;
    if (saw_all && drop_deleted_folders(&rescan, account) < 0)
        rescan.failed = true;
    pool_unref(&rescan.pool);
    mailseek_result_free(&rescan.indexed);
    return rescan.failed ? -1 : 0;
}
