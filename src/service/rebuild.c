#include "service/rebuild.h"

#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/random.h"
#include "engine/blob.h"
#include "engine/changes.h"
#include "service/personal/personal.h"

/* People's labels know messages under their own key. A store that cannot be read must not stop
 * indexing: once it can, a search notices another key and starts a rebuild. */
static void adopt_key(const struct ms_user *user, struct ms_meta *meta)
{
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    struct ms_error ignored;
    if (ms_personal_read(user->personal, &personal, &ignored) == MS_OK && personal.has_key)
        memcpy(meta->identity_key, personal.key, sizeof personal.key);
}

static enum ms_status unindex_mailboxes(struct ms_user *user, struct ms_txn *txn,
                                        struct ms_error *err)
{
    g_autoptr(GPtrArray) mailboxes = nullptr;
    MS_TRY(ms_mailbox_list(txn, &mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++) {
        struct ms_mailbox *mailbox = mailboxes->pdata[i];
        if (mailbox->indexed.count > 0 && user->source != nullptr)
            ms_user_request_pass(user, mailbox->name);
        ms_mailbox_unindex(mailbox);
        MS_TRY(ms_mailbox_put(txn, mailbox, err));
    }
    return MS_OK;
}

/* Sets *held_mail_r if there was anything to empty. */
static enum ms_status empty_catalog(struct ms_user *user, bool recovered, bool *held_mail_r,
                                    struct ms_error *err)
{
    static const enum ms_table derived[] = {MS_TABLE_PLACES, MS_TABLE_MESSAGES, MS_TABLE_IDENTITIES,
                                            MS_TABLE_BLOBS,  MS_TABLE_ENGINE,   MS_TABLE_FLAWS,
                                            MS_TABLE_TRAITS};
    MS_AUTO_TXN struct ms_txn *txn = nullptr;
    MS_TRY(ms_txn_begin_write(user->catalog, &txn, err));
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    *held_mail_r = meta.next_message > 1;
    if (*held_mail_r && meta.settings != user->service->settings) {
        ms_metric_count(MS_METRIC_REBUILDS_SETTINGS);
        ms_log(MS_LOG_INFO, "index has other settings and will be rebuilt", "user", user->name,
               nullptr);
    }
    meta.settings = user->service->settings;
    meta.next_message = 1;
    meta.recovered |= recovered;
    meta.build = ms_random_u64();
    adopt_key(user, &meta);
    MS_TRY(ms_meta_put(txn, &meta, err));
    MS_TRY(ms_changes_raise(txn, err));
    MS_TRY(unindex_mailboxes(user, txn, err));
    for (size_t i = 0; i < G_N_ELEMENTS(derived); i++)
        MS_TRY(ms_txn_delete_prefix(txn, derived[i], MS_KEY_ALL, err));
    return ms_txn_commit(&txn, err);
}

static enum ms_status salvage_catalog(struct ms_user *user, bool damaged, struct ms_error *err)
{
    /* The mark of damage keeps readers off the copy until it has been emptied. */
    enum ms_status status = damaged ? ms_catalog_salvage(user->catalog, err) : MS_OK;
    if (status == MS_NOT_FOUND)
        return ms_fail(err, MS_CORRUPT, "the catalog is gone");
    MS_TRY(status);
    bool held_mail;
    MS_TRY(empty_catalog(user, false, &held_mail, err));
    /* A new file gives the space back. */
    return held_mail && !damaged ? ms_catalog_rewrite(user->catalog, err) : MS_OK;
}

static enum ms_status replace_catalog(struct ms_user *user, struct ms_error *err)
{
    ms_log(MS_LOG_ERROR, "catalog is set aside", "user", user->name, "error", err->text, nullptr);
    ms_metric_count(MS_METRIC_RECOVERY_OPENING);
    MS_TRY(ms_catalog_set_aside(user->catalog, err));
    bool held_mail;
    MS_TRY(empty_catalog(user, true, &held_mail, err));
    g_autoptr(GPtrArray) names = nullptr;
    if (user->source != nullptr)
        MS_TRY(ms_source_list_folders(user->source, &names, err));
    for (guint i = 0; names != nullptr && i < names->len; i++)
        ms_user_request_pass(user, names->pdata[i]);
    return MS_OK;
}

enum ms_status ms_user_start_rebuild(struct ms_user *user, bool damaged, struct ms_error *err)
{
    enum ms_status status = salvage_catalog(user, damaged, err);
    if (status == MS_CORRUPT)
        status = replace_catalog(user, err);
    MS_TRY(status);
    ms_metric_add(MS_METRIC_REBUILDS_DAMAGE, damaged);

    for (const struct ms_engine_driver *const *driver = ms_engine_drivers; *driver; driver++) {
        g_autofree char *dir = ms_user_file(user, (*driver)->name);
        MS_TRY(ms_remove_tree(dir, err));
    }
    return ms_blobs_sweep(user->catalog, err);
}
