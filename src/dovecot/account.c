#include "dovecot/account.h"

#include <hex-binary.h>
#include <sha2.h>

#include "dovecot/copies.h"

enum {
    PUBLIC_DIGEST_BYTES = 8
};

struct ms_account *ms_account_of(struct mailbox_list *list)
{
    struct fts_backend *backend = fts_list_backend(list);
    if (backend == nullptr || strcmp(backend->name, MS_BACKEND_NAME) != 0)
        return nullptr;
    return ms_account_from(backend);
}

/* A public namespace belongs to nobody, so its readers share an index that is named for its path.
 */
static const char *owner_of(struct mail_namespace *ns)
{
    if (ns->owner != nullptr)
        return ns->owner->username;
    const char *root;
    if (!mailbox_list_get_root_path(ns->list, MAILBOX_LIST_PATH_TYPE_MAILBOX, &root))
        root = ns->prefix;
    unsigned char digest[SHA256_RESULTLEN];
    sha256_get_digest(root, strlen(root), digest);
    return t_strdup_printf("public-%s@public.invalid", binary_to_hex(digest, PUBLIC_DIGEST_BYTES));
}

int ms_account_init(struct fts_backend *backend, const char **error_r)
{
    struct ms_account *account = ms_account_from(backend);
    struct ms_options options;
    if (ms_options_read(backend, &options, error_r) < 0)
        return -1;
    if (ms_user_has_plugin(backend->ns->user, "mail_crypt") && !options.index_encrypted) {
        *error_r =
            "an index would reveal the text that mail_crypt hides; set "
            "fts_mailseek_index_encrypted = yes to accept that, or turn fts off for the user";
        return -1;
    }
    if (ms_link_get(&options, &account->link, error_r) < 0 ||
        ms_fts_user_init(backend, error_r) < 0)
        return -1;
    account->strict = options.strict;
    account->owner = i_strdup(owner_of(backend->ns));
    return 0;
}

void ms_account_deinit(struct fts_backend *backend)
{
    struct ms_account *account = ms_account_from(backend);
    if (account->owner != nullptr)
        ms_fts_user_deinit(backend);
    i_free(account->owner);
    i_free(account);
}

const char *ms_folder_name(struct mailbox *box)
{
    /* Without the prefix, a shared folder has the name that its owner knows. A user's further
     * private namespaces keep theirs, as they share one index. */
    const struct mail_namespace *ns = mailbox_get_namespace(box);
    const char *name = mailbox_get_vname(box);
    bool keeps_prefix =
        ns->type == MAIL_NAMESPACE_TYPE_PRIVATE && (ns->flags & NAMESPACE_FLAG_INBOX_USER) == 0;
    if (!keeps_prefix && strncmp(name, ns->prefix, ns->prefix_len) == 0 &&
        name[ns->prefix_len] != '\0')
        name += ns->prefix_len;
    else if (box->inbox_any)
        name = "INBOX";
    return t_str_replace(t_str_replace(t_strdup(name), '\t', ' '), '\n', ' ');
}

int ms_folder_identify(struct mailbox *box, struct ms_folder *folder_r)
{
    const char *guid;
    struct mailbox_status status;
    if (fts_mailbox_get_guid(box, &guid) < 0 ||
        mailbox_get_status(box, STATUS_UIDVALIDITY | STATUS_UIDNEXT, &status) < 0) {
        e_error(box->event, "fts-mailseek: cannot identify the mailbox: %s",
                mailbox_get_last_internal_error(box, nullptr));
        return -1;
    }
    *folder_r = (struct ms_folder){
        .account = ms_account_of(box->list),
        .box = box,
        .id = {ms_folder_name(box), guid, status.uidvalidity},
        .last_uid = status.uidnext > 0 ? status.uidnext - 1 : 0,
    };
    return ms_copies_tell_apart(folder_r);
}

const struct mailseek_folder *ms_folder_find(const struct ms_folder *folder,
                                             const struct mailseek_result *result)
{
    const struct mailseek_folder *part;
    for (size_t i = 0; (part = mailseek_result_folder(result, i)) != nullptr; i++) {
        if (part->mailbox.uidvalidity == folder->id.uidvalidity &&
            null_strcmp(part->mailbox.guid, folder->id.guid) == 0)
            break;
    }
    return part;
}

int ms_account_list(struct ms_account *account, const struct mailseek_mailbox *id,
                    struct mailseek_result **result_r)
{
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    if (mailseek_folders(client, account->owner, id, result_r, &err) != MAILSEEK_OK)
        return ms_link_fail(account->link, "list what is indexed", &err);
    return 0;
}

int ms_account_delete_folder(struct ms_account *account, const struct mailseek_mailbox *id)
{
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    if (mailseek_delete_folder(client, account->owner, id, &err) != MAILSEEK_OK)
        return ms_link_fail(account->link, "delete a folder's index", &err);
    return 0;
}

static int rename_one(struct ms_account *account, const struct mailseek_mailbox *id,
                      const char *name)
{
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    if (mailseek_rename_folder(client, account->owner, id, name, &err) != MAILSEEK_OK)
        return ms_link_fail(account->link, "rename a folder's index", &err);
    return 0;
}

int ms_account_rename_folder(struct ms_account *account, const char *from, const char *to)
{
    MS_AUTO_RESULT struct mailseek_result *indexed = nullptr;
    if (ms_account_list(account, nullptr, &indexed) < 0)
        return -1;
    char separator = mail_namespace_get_sep(account->backend.ns);
    size_t len = strlen(from);
    const struct mailseek_folder *part;
    for (size_t i = 0; (part = mailseek_result_folder(indexed, i)) != nullptr; i++) {
        const char *name = part->mailbox.name;
        if (strncmp(name, from, len) != 0 || (name[len] != '\0' && name[len] != separator))
            continue;
        if (rename_one(account, &part->mailbox, t_strconcat(to, name + len, nullptr)) < 0)
            return -1;
    }
    return 0;
}

int ms_account_optimize(struct fts_backend *backend)
{
    struct ms_account *account = ms_account_from(backend);
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    /* OPTIMIZE may take an hour, so a short call first finds out whether the daemon hangs. */
    if (mailseek_ping(client, &err) != MAILSEEK_OK ||
        mailseek_optimize(client, account->owner, &err) != MAILSEEK_OK)
        return ms_link_fail(account->link, "optimize", &err);
    return 0;
}
