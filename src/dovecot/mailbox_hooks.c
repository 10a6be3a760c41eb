/* Mailboxes: their deletion and renaming, their commits of flags, and the course of a search. */
#include "dovecot/flags.h"
#include "dovecot/hooks.h"
#include "dovecot/search.h"

struct hooked_box {
    union mailbox_module_context module_ctx;
    ARRAY_TYPE(seq_range) changed_flags; /* UIDs */
};

static MODULE_CONTEXT_DEFINE_INIT(box_module, &mail_storage_module_register);

static struct hooked_box *hooked_of(struct mailbox *box)
{
    return MODULE_CONTEXT_REQUIRE(box, box_module);
}

static struct mailbox_vfuncs *super_of(struct mailbox *box)
{
    return &hooked_of(box)->module_ctx.super;
}

void ms_note_flags(struct mailbox *box, uint32_t uid)
{
    seq_range_array_add(&hooked_of(box)->changed_flags, uid);
}

static int transaction_commit(struct mailbox_transaction_context *transaction,
                              struct mail_transaction_commit_changes *changes_r)
{
    struct mailbox *box = transaction->box;
    struct hooked_box *hooked = hooked_of(box);
    if (super_of(box)->transaction_commit(transaction, changes_r) < 0)
        return -1;
    if (array_count(&hooked->changed_flags) > 0) {
        MS_WITH_DATA_STACK(ms_flags_send(box, &hooked->changed_flags));
        /* Another transaction may be open, with changes that were not yet to be seen. */
        if (box->transaction_count <= 1)
            array_clear(&hooked->changed_flags);
    }
    return 0;
}

/* If the daemon cannot be told, the folder's index stays until a rescan. */
static int delete_box(struct mailbox *box)
{
    struct ms_folder folder;
    bool has_index = box->opened && !box->mailbox_deleted && box->virtual_vfuncs == nullptr &&
                     ms_folder_identify(box, &folder) == 0;
    if (super_of(box)->delete_box(box) < 0)
        return -1;
    if (has_index)
        ms_account_delete_folder(folder.account, &folder.id);
    return 0;
}

/* If the daemon cannot be told, it learns the name with the folder's next message. */
static int rename_box(struct mailbox *from, struct mailbox *to)
{
    if (super_of(from)->rename_box(from, to) < 0)
        return -1;
    if (from->virtual_vfuncs == nullptr)
        ms_account_rename_folder(ms_account_of(from->list), ms_folder_name(from),
                                 ms_folder_name(to));
    return 0;
}

static struct mail_search_context *search_init(struct mailbox_transaction_context *transaction,
                                               struct mail_search_args *args,
                                               const enum mail_sort_type *sort,
                                               enum mail_fetch_field fields,
                                               struct mailbox_header_lookup_ctx *headers)
{
    struct mail_search_context *context =
        super_of(transaction->box)->search_init(transaction, args, sort, fields, headers);
    if (fts_backend_default_can_lookup(fts_list_backend(transaction->box->list), args->args))
        ms_search_begin(context);
    return context;
}

static int search_deinit(struct mail_search_context *context)
{
    ms_search_end(context);
    return super_of(context->transaction->box)->search_deinit(context);
}

/* Dovecot would visit every message, only to be told that it does not match. Stepping over those
 * makes a search cost by its hits, and not by the folder's size. */
static bool search_next_update_seq(struct mail_search_context *context)
{
    const struct mailbox_vfuncs *super = super_of(context->transaction->box);
    struct ms_search *search = ms_search_of(context);
    if (search == nullptr || search->candidates == nullptr)
        return super->search_next_update_seq(context);
    /* Dovecot goes on to the next message that its own index allows, such as by flags. */
    while (super->search_next_update_seq(context)) {
        uint32_t seq = ms_candidates_next(search->candidates, context->seq);
        if (seq == context->seq)
            return true;
        if (seq == 0)
            break;
        context->seq = seq - 1;
        mail_search_args_reset(context->args->args, false);
    }
    return false;
}

/* Where the daemon's answer is the whole result, Dovecot's loop would check each hit for nothing.
 */
static bool search_next_nonblock(struct mail_search_context *context, struct mail **mail_r,
                                 bool *try_again_r)
{
    struct ms_search *search = ms_search_of(context);
    if (search == nullptr || !search->is_settled)
        return super_of(context->transaction->box)
            ->search_next_nonblock(context, mail_r, try_again_r);
    *try_again_r = false;
    *mail_r = ms_search_next_hit(search);
    return *mail_r != nullptr;
}

void ms_hook_mailbox(struct mailbox *box)
{
    if (ms_account_of(box->list) == nullptr)
        return;
    struct mailbox_vfuncs *functions = box->vlast;
    struct hooked_box *hooked = p_new(box->pool, struct hooked_box, 1);
    p_array_init(&hooked->changed_flags, box->pool, 4);
    hooked->module_ctx.super = *functions;
    box->vlast = &hooked->module_ctx.super;
    functions->transaction_commit = transaction_commit;
    functions->delete_box = delete_box;
    functions->rename_box = rename_box;
    functions->search_init = search_init;
    functions->search_deinit = search_deinit;
    functions->search_next_nonblock = search_next_nonblock;
    functions->search_next_update_seq = search_next_update_seq;
    MODULE_CONTEXT_SET(box, box_module, hooked);
}
