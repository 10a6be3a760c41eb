/* The FTS backend "mailseek" for Dovecot 2.3 and 2.4: what Dovecot finds in the module.
 *
 * The plugin pushes raw messages to the daemon and passes searches on; it holds no state of its
 * own. Whenever a call fails, Dovecot scans, and the daemon's checkpoint later tells it where to go
 * on indexing. */
#include "dovecot/hooks.h"
#include "dovecot/lookup.h"
#include "dovecot/update.h"

MS_EXPORT void fts_mailseek_plugin_init(struct module *module);
MS_EXPORT void fts_mailseek_plugin_deinit(void);
MS_EXPORT const char *fts_mailseek_plugin_version = DOVECOT_ABI_VERSION;
MS_EXPORT const char *fts_mailseek_plugin_dependencies[] = {"fts", nullptr};

static struct fts_backend *backend_alloc(void);

/* Nothing is cached. */
static int backend_refresh(struct fts_backend *)
{
    return 0;
}

static const struct fts_backend backend_class = {
    .name = MS_BACKEND_NAME,
    .flags = FTS_BACKEND_FLAG_FUZZY_SEARCH,
    .v.alloc = backend_alloc,
    .v.init = ms_account_init,
    .v.deinit = ms_account_deinit,
    .v.get_last_uid = ms_lookup_last_uid,
    .v.update_init = ms_update_init,
    .v.update_deinit = ms_update_deinit,
    .v.update_set_mailbox = ms_update_set_mailbox,
    .v.update_expunge = ms_update_expunge,
    .v.update_set_build_key = ms_update_set_build_key,
    .v.refresh = backend_refresh,
    .v.rescan = ms_rescan,
    .v.optimize = ms_account_optimize,
    .v.can_lookup = fts_backend_default_can_lookup,
    .v.lookup = ms_lookup,
    .v.lookup_multi = ms_lookup_multi,
};

/* The backend's flag comes too late: IMAP lists its capabilities before namespaces are set up. */
static void advertise_fuzzy(struct mail_user *user)
{
    user->fuzzy_search = true;
}

static const struct mail_storage_hooks hooks = {
    .mail_user_created = advertise_fuzzy,
    .mailbox_allocated = ms_hook_mailbox,
    .mail_allocated = ms_hook_mail,
};

static struct fts_backend *backend_alloc(void)
{
    struct ms_account *account = i_new(struct ms_account, 1);
    account->backend = backend_class;
    return &account->backend;
}

void fts_mailseek_plugin_init(struct module *module)
{
    fts_backend_register(&backend_class);
    mail_storage_hooks_add(module, &hooks);
}

void fts_mailseek_plugin_deinit(void)
{
    mail_storage_hooks_remove(&hooks);
    fts_backend_unregister(backend_class.name);
    ms_links_close();
}
