#include "dovecot/flags.h"

#include <hash.h>
#include <imap-util.h>
#include <str.h>

/* The messages that have one combination of flags, and so share a request. */
struct group {
    const char *flags;
    ARRAY_TYPE(seq_range) uids;
};

HASH_TABLE_DEFINE_TYPE(groups, const char *, struct group *);

const char *ms_flags_of(struct mail *mail)
{
    /* The index is the owner's, and private flags are the reader's. */
    enum mail_flags left_out = MAIL_RECENT | mailbox_get_private_flags_mask(mail->box);
    string_t *flags = t_str_new(64);
    imap_write_flags(flags, mail_get_flags(mail) & ~left_out, mail_get_keywords(mail));
    return str_c(flags);
}

static void add_mail(HASH_TABLE_TYPE(groups) groups, pool_t pool, struct mail *mail)
{
    const char *flags = ms_flags_of(mail);
    struct group *group = hash_table_lookup(groups, flags);
    if (group == nullptr) {
        group = p_new(pool, struct group, 1);
        group->flags = p_strdup(pool, flags);
        p_array_init(&group->uids, pool, 8);
        hash_table_insert(groups, group->flags, group);
    }
    seq_range_array_add(&group->uids, mail->uid);
}

static void collect(struct mailbox *box, const ARRAY_TYPE(seq_range) * uids,
                    HASH_TABLE_TYPE(groups) groups, pool_t pool)
{
    struct mailbox_transaction_context *transaction =
        mailbox_transaction_begin(box, 0, "fts-mailseek flags");
    struct mail *mail = mail_alloc(transaction, MAIL_FETCH_FLAGS, nullptr);
    for (unsigned i = 0; i < array_count(uids); i++) {
        const struct seq_range *range = array_idx(uids, i);
        uint32_t first;
        uint32_t last;
        mailbox_get_seq_range(box, range->seq1, range->seq2, &first, &last);
        for (uint32_t seq = first; seq != 0 && seq <= last; seq++) {
            mail_set_seq(mail, seq);
            MS_WITH_DATA_STACK(add_mail(groups, pool, mail));
        }
    }
    mail_free(&mail);
    mailbox_transaction_rollback(&transaction);
}

static int send_group(const struct ms_folder *folder, const struct group *group)
{
    struct mailseek *client = ms_link_client(folder->account->link);
    if (client == nullptr)
        return -1;
    size_t count = array_count(&group->uids);
    struct mailseek_range *ranges = t_new(struct mailseek_range, count);
    for (unsigned i = 0; i < count; i++) {
        const struct seq_range *range = array_idx(&group->uids, i);
        ranges[i] = (struct mailseek_range){range->seq1, range->seq2};
    }
    struct mailseek_error err;
    if (mailseek_flags(client, folder->account->owner, &folder->id, MAILSEEK_FLAGS_SET,
                       &(struct mailseek_uids){ranges, count}, group->flags, &err) != MAILSEEK_OK)
        return ms_link_fail(folder->account->link, "update flags", &err);
    return 0;
}

void ms_flags_send(struct mailbox *box, const ARRAY_TYPE(seq_range) * uids)
{
    struct ms_folder folder;
    if (ms_folder_identify(box, &folder) < 0)
        return;
    pool_t pool = pool_alloconly_create("mailseek flags", 4096);
    HASH_TABLE_TYPE(groups) groups;
    hash_table_create(&groups, pool, 0, str_hash, strcmp);
    collect(box, uids, groups, pool);

    struct hash_iterate_context *iter = hash_table_iterate_init(groups);
    const char *flags;
    struct group *group;
    for (int ret = 0; ret == 0 && hash_table_iterate(iter, groups, &flags, &group);)
        ret = send_group(&folder, group);
    hash_table_iterate_deinit(&iter);
    hash_table_destroy(&groups);
    pool_unref(&pool);
}
