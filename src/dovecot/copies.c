#include "dovecot/copies.h"

#include <hex-binary.h>
#include <sha2.h>
#include <sys/stat.h>

struct verdict {
    union mailbox_module_context module_ctx;
    const char *dovecots_guid;
    const char *our_guid;
};

static MODULE_CONTEXT_DEFINE_INIT(verdict_module, &mail_storage_module_register);

static bool find_inode(struct mailbox *box, ino_t *inode_r)
{
    const char *path;
    struct stat info;
    if (strcmp(box->storage->name, "maildir") != 0 ||
        mailbox_get_path_to(box, MAILBOX_LIST_PATH_TYPE_MAILBOX, &path) <= 0 ||
        stat(path, &info) < 0)
        return false;
    *inode_r = info.st_ino;
    return true;
}

static const char *guid_of_copy(const char *guid, ino_t inode)
{
    const char *text = t_strdup_printf("%s %ju", guid, (uintmax_t)inode);
    unsigned char digest[SHA256_RESULTLEN];
    sha256_get_digest(text, strlen(text), digest);
    return binary_to_hex(digest, GUID_128_SIZE);
}

/* The name under which the daemon has that GUID, or "". */
static int ask_name(const struct ms_folder *folder, const char *guid, const char **name_r)
{
    struct ms_account *account = folder->account;
    struct mailseek *client = ms_link_client(account->link);
    if (client == nullptr)
        return -1;
    struct mailseek_mailbox id = {nullptr, guid, folder->id.uidvalidity};
    MS_AUTO_RESULT struct mailseek_result *listing = nullptr;
    struct mailseek_error err;
    enum mailseek_status status = mailseek_folders(client, account->owner, &id, &listing, &err);
    /* A daemon with a source refuses a GUID that it does not find there. */
    if (status != MAILSEEK_OK && status != MAILSEEK_REFUSED)
        return ms_link_fail(account->link, "look the folder up", &err);
    const struct mailseek_folder *known =
        status == MAILSEEK_OK ? mailseek_result_folder(listing, 0) : nullptr;
    *name_r = known != nullptr ? t_strdup(known->mailbox.name) : "";
    return 0;
}

static bool is_twin(const struct ms_folder *folder, ino_t inode, const char *vname)
{
    struct mail_namespace *ns = mail_namespace_find(folder->box->storage->user->namespaces, vname);
    struct mailbox *box = mailbox_alloc(ns->list, vname, MAILBOX_FLAG_IGNORE_ACLS);
    ino_t its_inode;
    const char *guid;
    bool found = find_inode(box, &its_inode) && its_inode != inode &&
                 fts_mailbox_get_guid(box, &guid) == 0 && strcmp(guid, folder->id.guid) == 0;
    mailbox_free(&box);
    return found;
}

/* The daemon's name for a folder may lack the prefix of its namespace. */
static bool has_twin(const struct ms_folder *folder, ino_t inode, const char *name)
{
    struct mail_namespace *ns = mailbox_get_namespace(folder->box);
    return is_twin(folder, inode, name) ||
           (ns->prefix_len > 0 && is_twin(folder, inode, t_strconcat(ns->prefix, name, nullptr)));
}

/* Gives NULL while none of the folders is indexed, as any of them may yet be first. */
static int choose_guid(const struct ms_folder *folder, ino_t inode, const char **guid_r)
{
    const char *holder = "";
    if (ask_name(folder, folder->id.guid, &holder) < 0)
        return -1;
    *guid_r = folder->id.guid;
    if (strcmp(holder, folder->id.name) == 0)
        return 0;
    /* A copy keeps its index when the original goes. */
    const char *own_guid = guid_of_copy(folder->id.guid, inode);
    const char *own_name = "";
    if (ask_name(folder, own_guid, &own_name) < 0)
        return -1;
    if (*own_name != '\0' || (*holder != '\0' && has_twin(folder, inode, holder)))
        *guid_r = own_guid;
    else if (*holder == '\0')
        *guid_r = nullptr;
    return 0;
}

int ms_copies_tell_apart(struct ms_folder *folder)
{
    struct mailbox *box = folder->box;
    struct verdict *verdict = MODULE_CONTEXT(box, verdict_module);
    if (verdict == nullptr || strcmp(verdict->dovecots_guid, folder->id.guid) != 0) {
        ino_t inode;
        const char *guid = nullptr;
        if (find_inode(box, &inode) && choose_guid(folder, inode, &guid) < 0)
            return -1;
        if (guid == nullptr)
            return 0;
        verdict = p_new(box->pool, struct verdict, 1);
        verdict->dovecots_guid = p_strdup(box->pool, folder->id.guid);
        verdict->our_guid = p_strdup(box->pool, guid);
        MODULE_CONTEXT_SET(box, verdict_module, verdict);
    }
    folder->id.guid = t_strdup(verdict->our_guid);
    return 0;
}
