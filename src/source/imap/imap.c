/* Mail on an IMAP server, read with EXAMINE and BODY.PEEK so that no flag changes. */
#include "source/driver.h"
#include "source/identity.h"
#include "source/imap/account.h"
#include "source/imap/fetch.h"
#include "source/imap/mailbox.h"

struct imap_folder {
    struct ms_folder base;
    struct ms_imap_fetcher fetcher;
};

struct reading {
    struct ms_folder *folder;
    uint32_t uid;
};

static struct ms_imap_fetcher *fetcher_of(struct ms_folder *folder)
{
    return &((struct imap_folder *)folder)->fetcher;
}

static enum ms_status imap_reach(struct ms_store *store, struct ms_error *err)
{
    if (store->account == nullptr)
        return ms_fail(err, MS_INVALID, "there are no settings to log in to an IMAP server with");
    return MS_OK;
}

static enum ms_status discover_job(struct ms_imap_session *session, void *table_r,
                                   struct ms_error *err)
{
    return ms_imap_list_folders(session, table_r, err);
}

static enum ms_status imap_discover(struct ms_store *store, struct ms_folder_table **table_r,
                                    struct ms_error *err)
{
    return ms_imap_account_run(store->account, discover_job, table_r, err);
}

static void imap_init(struct ms_folder *folder)
{
    ms_imap_fetcher_init(fetcher_of(folder));
}

static void imap_clear(struct ms_folder *folder)
{
    ms_imap_fetcher_clear(fetcher_of(folder));
}

static void imap_rest(struct ms_folder *folder)
{
    ms_imap_fetcher_reset(fetcher_of(folder));
}

/* UIDs mean nothing on another host or in another account, so those are part of the identity. */
static void identify(struct ms_folder *folder, uint32_t uidvalidity)
{
    if (uidvalidity == folder->id.uidvalidity)
        return;
    const struct ms_imap_address *address = &folder->store->location.imap;
    g_autofree char *path = g_strjoin("/", address->host, address->user, folder->place, nullptr);
    folder->id.uidvalidity = uidvalidity;
    ms_identity_derive_guid(&folder->id, path);
    ms_imap_fetcher_reset(fetcher_of(folder));
}

static enum ms_status refresh_job(struct ms_imap_session *session, void *context,
                                  struct ms_error *err)
{
    struct ms_folder *folder = context;
    struct ms_imap_state state;
    MS_TRY(ms_imap_ask_state(session, folder->place, &state, err));
    identify(folder, state.uidvalidity);
    /* A new message raises UIDNEXT, and while that stays, an expunge lowers the count. */
    folder->stamp = (struct ms_stamp){ms_hash(&state, sizeof state, 0), state.uidnext == 0};
    return MS_OK;
}

static enum ms_status imap_refresh(struct ms_folder *folder, struct ms_error *err)
{
    return ms_imap_account_run(folder->store->account, refresh_job, folder, err);
}

struct listing_request {
    struct ms_folder *folder;
    struct ms_listing *listing;
};

static enum ms_status list_job(struct ms_imap_session *session, void *context, struct ms_error *err)
{
    const struct listing_request *request = context;
    MS_TRY(ms_imap_list_uids(session, request->folder->place, request->listing, err));
    identify(request->folder, session->uidvalidity);
    return MS_OK;
}

static enum ms_status imap_list(struct ms_folder *folder, struct ms_listing *listing,
                                struct ms_error *err)
{
    return ms_imap_account_run(folder->store->account, list_job,
                               &(struct listing_request){folder, listing}, err);
}

static void imap_expect(struct ms_folder *folder, const struct ms_uids *uids)
{
    struct ms_imap_fetcher *fetcher = fetcher_of(folder);
    ms_uids_clear(&fetcher->expected);
    fetcher->expected = ms_uids_copy(uids);
}

static enum ms_status read_job(struct ms_imap_session *session, void *context, struct ms_error *err)
{
    const struct reading *reading = context;
    struct ms_folder *folder = reading->folder;
    if (ms_imap_open(session, folder->place, err) != MS_OK)
        return err->status = MS_FAILED;
    if (session->uidvalidity != folder->id.uidvalidity)
        return ms_fail(err, MS_FAILED, "the folder has a new UIDVALIDITY");
    enum ms_status status = ms_imap_fetcher_fetch(fetcher_of(folder), session, reading->uid, err);
    folder->cut_off = ms_imap_stream_timed_out(session->stream);
    return status;
}

static char *imap_describe(struct ms_folder *folder, uint32_t uid)
{
    g_autofree char *place = g_uri_escape_string(folder->name, "/", TRUE);
    return g_strdup_printf("%s/%s/;UID=%u", folder->store->location.imap.server, place, uid);
}

static enum ms_status imap_read(struct ms_folder *folder, uint32_t uid,
                                struct ms_stored_message *message_r, struct ms_error *err)
{
    struct ms_store *store = folder->store;
    GString *text = ms_imap_fetcher_take(fetcher_of(folder), uid, &message_r->received);
    if (text == nullptr) {
        folder->cut_off = true; /* unless the job gets as far as the message */
        MS_TRY(ms_imap_account_run(store->account, read_job, &(struct reading){folder, uid}, err));
        text = ms_imap_fetcher_take(fetcher_of(folder), uid, &message_r->received);
    }
    g_string_free(store->message, TRUE);
    store->message = text;
    message_r->data = text->str;
    message_r->len = text->len;
    return MS_OK;
}

const struct ms_driver ms_imap_driver = {
    .name = "imap",
    .folder_size = sizeof(struct imap_folder),
    .reach = imap_reach,
    .discover = imap_discover,
    .init = imap_init,
    .clear = imap_clear,
    .rest = imap_rest,
    .refresh = imap_refresh,
    .list = imap_list,
    .expect = imap_expect,
    .read = imap_read,
    .describe = imap_describe,
};
