#include "engine/view.h"

#include "engine/meta.h"

struct ms_view {
    uint64_t version; /* of the snapshot that the places came from; 0 if there are none */
    GArray *numbers;  /* of the mailboxes that they belong to */
    GPtrArray *places;
    GPtrArray *sieves; /* of as many of those as have been asked for */
    struct ms_bitset messages;
    float *lengths;
    struct ms_scope_folder *folders;
    struct ms_scope scope;
};

struct ms_view *ms_view_new(void)
{
    struct ms_view *view = g_new0(struct ms_view, 1);
    view->numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    view->places = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    view->sieves = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return view;
}

static void reset(struct ms_view *view)
{
    view->version = 0;
    g_array_set_size(view->numbers, 0);
    g_ptr_array_set_size(view->places, 0);
    g_ptr_array_set_size(view->sieves, 0);
    ms_bitset_clear(&view->messages);
    g_clear_pointer(&view->lengths, g_free);
    g_clear_pointer(&view->folders, g_free);
}

void ms_view_free(struct ms_view **view)
{
    if (*view == nullptr)
        return;
    reset(*view);
    g_array_unref((*view)->numbers);
    g_ptr_array_unref((*view)->places);
    g_ptr_array_unref((*view)->sieves);
    g_clear_pointer(view, g_free);
}

static bool covers(const struct ms_view *view, const struct ms_txn *txn, const GPtrArray *mailboxes)
{
    bool same = view->version == ms_txn_version(txn) && view->numbers->len == mailboxes->len;
    for (guint i = 0; same && i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[i];
        same = mailbox->number == g_array_index(view->numbers, uint32_t, i);
    }
    return same;
}

static enum ms_status load(struct ms_view *view, struct ms_txn *txn, const GPtrArray *mailboxes,
                           struct ms_error *err)
{
    reset(view);
    struct ms_meta meta;
    MS_TRY(ms_meta_get(txn, &meta, err));
    view->messages = ms_bitset_new(meta.next_message);
    view->folders = g_new0(struct ms_scope_folder, mailboxes->len);
    for (guint i = 0; i < mailboxes->len; i++) {
        const struct ms_mailbox *mailbox = mailboxes->pdata[i];
        GArray *places;
        MS_TRY(ms_places_load_checked(txn, mailbox, &view->messages, &places, err));
        g_ptr_array_add(view->places, places);
        g_array_append_val(view->numbers, mailbox->number);
    }
    view->version = ms_txn_version(txn);
    return MS_OK;
}

enum ms_status ms_view_update(struct ms_view *view, struct ms_txn *txn, const GPtrArray *mailboxes,
                              struct ms_error *err)
{
    if (!covers(view, txn, mailboxes))
        MS_TRY(load(view, txn, mailboxes, err));
    for (guint i = 0; i < mailboxes->len; i++)
        view->folders[i] = (struct ms_scope_folder){mailboxes->pdata[i], view->places->pdata[i]};
    view->scope = (struct ms_scope){txn, view->folders, mailboxes->len, view->messages.limit};
    return MS_OK;
}

const struct ms_scope *ms_view_scope(const struct ms_view *view)
{
    return &view->scope;
}

const struct ms_bitset *ms_view_messages(const struct ms_view *view)
{
    return &view->messages;
}

const GArray *ms_view_sieve(struct ms_view *view, guint folder)
{
    while (view->sieves->len <= folder)
        g_ptr_array_add(view->sieves, ms_sieve_new(view->places->pdata[view->sieves->len]));
    return view->sieves->pdata[folder];
}

const float *ms_view_lengths(struct ms_view *view)
{
    if (view->lengths != nullptr)
        return view->lengths;
    view->lengths = g_new0(float, view->messages.limit);
    for (guint i = 0; i < view->places->len; i++) {
        const GArray *places = view->places->pdata[i];
        for (guint j = 0; j < places->len; j++) {
            const struct ms_place *place = &g_array_index(places, struct ms_place, j);
            view->lengths[place->message] = (float)place->length;
        }
    }
    double total = 1;
    for (uint32_t i = 0; i < view->messages.limit; i++)
        total += view->lengths[i];
    float scale = (float)(ms_bitset_size(&view->messages) / total);
    for (uint32_t i = 0; i < view->messages.limit; i++)
        view->lengths[i] *= scale;
    return view->lengths;
}
