/* Dovecot's runs of indexing and of expunges, as feeds. */
#include "dovecot/update.h"

#include "dovecot/feed.h"

struct update {
    struct fts_backend_update_context context;
    struct ms_feed *feed; /* of the current mailbox */
};

static struct update *update_from(struct fts_backend_update_context *context)
{
    return container_of(context, struct update, context);
}

struct fts_backend_update_context *ms_update_init(struct fts_backend *backend)
{
    struct update *update = i_new(struct update, 1);
    update->context.backend = backend;
    return &update->context;
}

int ms_update_deinit(struct fts_backend_update_context *context)
{
    struct update *update = update_from(context);
    ms_update_set_mailbox(context, nullptr);
    int ret = context->failed ? -1 : 0;
    i_free(update);
    return ret;
}

void ms_update_set_mailbox(struct fts_backend_update_context *context, struct mailbox *box)
{
    struct update *update = update_from(context);
    if (update->feed != nullptr && ms_feed_finish(&update->feed) < 0)
        context->failed = true;
    if (box != nullptr && box->virtual_vfuncs == nullptr)
        update->feed = ms_feed_new(box);
}

void ms_update_expunge(struct fts_backend_update_context *context, uint32_t uid)
{
    struct update *update = update_from(context);
    if (update->feed != nullptr)
        ms_feed_expunge(update->feed, uid);
}

bool ms_update_set_build_key(struct fts_backend_update_context *context,
                             const struct fts_backend_build_key *key)
{
    struct update *update = update_from(context);
    if (update->feed != nullptr)
        ms_feed_push_up_to(update->feed, key->uid);
    return false;
}
