#include "service/claim.h"

#include <inttypes.h>

#include "base/random.h"
#include "service/resolve.h"

bool ms_claim_suffices(const struct ms_user *user, const struct ms_mailbox_ref *ref)
{
    return user->source == nullptr || (ref->guid[0] != '\0' && ref->uidvalidity != 0);
}

enum ms_status ms_claim_open_user(struct ms_service *service, const char *user_name,
                                  const struct ms_mailbox_ref *ref, struct ms_user **user_r,
                                  struct ms_error *err)
{
    MS_TRY(ms_user_paths_expect_pushes(service->config, service->userdb, user_name, err));
    MS_TRY(ms_user_open(service, user_name, user_r, err));
    /* First, so that a request for no user or no folder leaves nothing on disk. */
    struct ms_folder *folder;
    if (!ms_claim_suffices(*user_r, ref))
        MS_TRY(ms_resolve_folder(*user_r, ref, &folder, err));
    return MS_OK;
}

/* Whatever its UIDVALIDITY. Leaves *mailbox_r NULL if there is none. */
static enum ms_status find_record(struct ms_txn *txn, const struct ms_mailbox_ref *ref,
                                  struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    bool has_guid = ref->guid[0] != '\0';
    MS_AUTO_MAILBOX struct ms_mailbox *found = nullptr;
    if (ref->name[0] != '\0')
        MS_TRY(ms_allow_missing(ms_mailbox_find_name(txn, ref->name, &found, err)));
    if (has_guid && (found == nullptr || strcmp(found->id.guid, ref->guid) != 0)) {
        enum ms_status status = ms_mailbox_find_guid(txn, ref->guid, mailbox_r, err);
        if (status != MS_NOT_FOUND || found == nullptr || !found->id.guid_is_ours)
            return ms_allow_missing(status);
    }
    *mailbox_r = g_steal_pointer(&found);
    return MS_OK;
}

static bool has_other_uidvalidity(const struct ms_mailbox *mailbox,
                                  const struct ms_mailbox_ref *ref)
{
    return ref->uidvalidity != 0 && mailbox->id.uidvalidity != 0 &&
           ref->uidvalidity != mailbox->id.uidvalidity;
}

static enum ms_status fail_missing(const struct ms_mailbox_ref *ref, struct ms_error *err)
{
    return ms_fail(err, MS_NOT_FOUND, "folder \"%s\" has no index with that GUID and UIDVALIDITY",
                   ref->name);
}

enum ms_status ms_claim_find(struct ms_txn *txn, const struct ms_mailbox_ref *ref,
                             struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(find_record(txn, ref, &mailbox, err));
    if (mailbox == nullptr || has_other_uidvalidity(mailbox, ref))
        return fail_missing(ref, err);
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}

static struct ms_mailbox *record_new(const struct ms_mailbox_ref *ref, const char *name)
{
    struct ms_mailbox_id id = {.uidvalidity = ref->uidvalidity};
    g_strlcpy(id.guid, ref->guid, sizeof id.guid);
    return ms_mailbox_new(name, &id);
}

enum ms_status ms_claim_for_reading(struct ms_txn *txn, const struct ms_mailbox_ref *ref,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    struct ms_mailbox *mailbox = nullptr;
    if (txn != nullptr)
        MS_TRY(ms_allow_missing(ms_claim_find(txn, ref, &mailbox, err)));
    if (mailbox == nullptr)
        mailbox = record_new(ref, ref->name);
    else if (ref->name[0] != '\0')
        ms_mailbox_set_name(mailbox, ref->name);
    *mailbox_r = mailbox;
    return MS_OK;
}

enum ms_status ms_claim_name(struct ms_txn *txn, struct ms_mailbox *mailbox, const char *name,
                             struct ms_error *err)
{
    if (strcmp(mailbox->name, name) == 0)
        return MS_OK;
    ms_mailbox_set_name(mailbox, name);
    MS_AUTO_MAILBOX struct ms_mailbox *owner = nullptr;
    MS_TRY(ms_allow_missing(ms_mailbox_find_name(txn, name, &owner, err)));
    if (owner == nullptr)
        return MS_OK;
    ms_mailbox_set_name(owner, "");
    return ms_mailbox_put(txn, owner, err);
}

/* A record that was made by name alone takes what a write first brings. */
static void adopt_identity(const struct ms_user *user, const struct ms_mailbox_ref *ref,
                           struct ms_mailbox_id *id)
{
    if (id->uidvalidity == 0)
        id->uidvalidity = ref->uidvalidity;
    /* A source goes on knowing the folder by the GUID that we gave it. */
    if (user->source == nullptr && ref->guid[0] != '\0' && strcmp(id->guid, ref->guid) != 0) {
        g_strlcpy(id->guid, ref->guid, sizeof id->guid);
        id->guid_is_ours = false;
    }
    if (id->guid[0] == '\0') {
        g_snprintf(id->guid, sizeof id->guid, "%016" PRIx64 "%016" PRIx64, ms_random_u64(),
                   ms_random_u64());
        id->guid_is_ours = true;
    }
}

/* Replaces *mailbox, which find_record() gave, with a record that has the request's identity. A
 * new one has no name yet. */
static enum ms_status take_identity(struct ms_user *user, struct ms_txn *txn,
                                    const struct ms_mailbox_ref *ref, struct ms_mailbox **mailbox,
                                    struct ms_error *err)
{
    if (*mailbox != nullptr && has_other_uidvalidity(*mailbox, ref)) {
        MS_TRY(ms_mailbox_delete(txn, *mailbox, err));
        ms_mailbox_free(mailbox);
        user->service->followup.tidy = true;
    }
    if (*mailbox == nullptr)
        *mailbox = record_new(ref, "");
    adopt_identity(user, ref, &(*mailbox)->id);
    return MS_OK;
}

enum ms_status ms_claim_for_writing(struct ms_user *user, struct ms_txn *txn,
                                    const struct ms_mailbox_ref *ref, struct ms_mailbox **mailbox_r,
                                    struct ms_error *err)
{
    if (!ms_claim_suffices(user, ref))
        return ms_resolve_mailbox(user, txn, ref, mailbox_r, err);
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(find_record(txn, ref, &mailbox, err));
    MS_TRY(take_identity(user, txn, ref, &mailbox, err));
    /* A source's name stands: the client may know the folder under a namespace prefix. */
    if (user->source == nullptr || ms_mailbox_is_nameless(mailbox))
        MS_TRY(ms_claim_name(txn, mailbox, ref->name, err));
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}

enum ms_status ms_claim_for_expunge(struct ms_user *user, const struct ms_mailbox_ref *ref,
                                    struct ms_txn **txn_r, struct ms_mailbox **mailbox_r,
                                    struct ms_error *err)
{
    /* First, so that a request for no user or no folder leaves nothing on disk. */
    struct ms_folder *folder;
    if (user->source != nullptr)
        MS_TRY(ms_resolve_folder(user, ref, &folder, err));
    MS_TRY(ms_txn_begin_write(user->catalog, txn_r, err));
    struct ms_txn *txn = *txn_r;
    if (user->source != nullptr)
        return ms_resolve_mailbox(user, txn, ref, mailbox_r, err);
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(find_record(txn, ref, &mailbox, err));
    if (mailbox != nullptr && ref->uidvalidity != 0 && ref->uidvalidity < mailbox->id.uidvalidity)
        return fail_missing(ref, err);
    MS_TRY(take_identity(user, txn, ref, &mailbox, err));
    if (mailbox->number == 0) {
        MS_AUTO_MAILBOX struct ms_mailbox *owner = nullptr;
        MS_TRY(ms_allow_missing(ms_mailbox_find_name(txn, ref->name, &owner, err)));
        ms_mailbox_set_name(mailbox, owner == nullptr ? ref->name : "");
    }
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}
