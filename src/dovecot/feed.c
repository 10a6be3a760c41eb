#include "dovecot/feed.h"

#include "dovecot/flags.h"

#include <istream.h>

struct ms_feed {
    struct ms_folder folder;
    pool_t pool;
    struct mailseek_batch *batch;
    struct mailseek_result *declared; /* NULL until the first push */
    size_t wanted_range;              /* the first that is not done */
    uint32_t done_uid;
    struct mailbox_transaction_context *transaction;
    struct mail *mail;
    bool broken; /* nothing more is sent */
};

struct ms_feed *ms_feed_new(struct mailbox *box)
{
    pool_t pool = pool_alloconly_create("mailseek feed", 1024);
    struct ms_feed *feed = p_new(pool, struct ms_feed, 1);
    feed->pool = pool;
    feed->broken = true;
    struct ms_folder *folder = &feed->folder;
    if (ms_folder_identify(box, folder) < 0)
        return feed;
    folder->id.name = p_strdup(pool, folder->id.name);
    folder->id.guid = p_strdup(pool, folder->id.guid);

    struct mailseek *client = ms_link_client(folder->account->link);
    struct mailseek_error err;
    if (client != nullptr && mailseek_batch_new(client, &feed->batch, &err) != MAILSEEK_OK)
        ms_link_fail(folder->account->link, "update the index", &err);
    feed->broken = feed->batch == nullptr;
    return feed;
}

static void check(struct ms_feed *feed, enum mailseek_status status,
                  const struct mailseek_error *err)
{
    if (status == MAILSEEK_OK)
        return;
    ms_link_fail(feed->folder.account->link, "update the index", err);
    feed->broken = true;
}

int ms_feed_finish(struct ms_feed **feed_p)
{
    struct ms_feed *feed = *feed_p;
    *feed_p = nullptr;
    struct mailseek_error err;
    if (!feed->broken)
        check(feed, mailseek_batch_finish(feed->batch, &err), &err);
    int ret = feed->broken ? -1 : 0;
    if (feed->mail != nullptr) {
        mail_free(&feed->mail);
        mailbox_transaction_rollback(&feed->transaction);
    }
    mailseek_batch_free(&feed->batch);
    mailseek_result_free(&feed->declared);
    pool_t pool = feed->pool;
    pool_unref(&pool);
    return ret;
}

void ms_feed_expunge(struct ms_feed *feed, uint32_t uid)
{
    if (feed->broken)
        return;
    const struct ms_folder *folder = &feed->folder;
    struct mailseek_error err;
    check(feed, mailseek_batch_expunge(feed->batch, folder->account->owner, &folder->id, uid, &err),
          &err);
}

/* From the data stack. */
static struct mailseek_uids uids_in(struct mailbox *box, struct mailseek_range range)
{
    ARRAY(struct mailseek_range) ranges;
    t_array_init(&ranges, 16);
    uint32_t first = 0;
    uint32_t last = 0;
    if (range.first <= range.last)
        mailbox_get_seq_range(box, range.first, range.last, &first, &last);
    struct mailseek_range *run = nullptr;
    for (uint32_t seq = first; seq != 0 && seq <= last; seq++) {
        uint32_t uid;
        mail_index_lookup_uid(box->view, seq, &uid);
        if (run == nullptr || run->last + 1 != uid) {
            run = array_append_space(&ranges);
            run->first = uid;
        }
        run->last = uid;
    }
    size_t count = array_count(&ranges);
    return (struct mailseek_uids){count > 0 ? array_front(&ranges) : nullptr, count};
}

/* The gaps between the UIDs are part of it: the checkpoint can pass only those that it knows of. */
static void declare(struct ms_feed *feed, uint32_t first, enum mailseek_declaration declaration)
{
    const struct ms_folder *folder = &feed->folder;
    struct mailseek_range range = {first, folder->last_uid};
    if (range.first > range.last)
        range = (struct mailseek_range){1, 0};
    struct mailseek_uids present = uids_in(folder->box, range);
    struct mailseek *client = ms_link_client(folder->account->link);
    struct mailseek_error err;
    feed->broken = client == nullptr;
    if (!feed->broken)
        check(feed,
              mailseek_declare(client, folder->account->owner, &folder->id, range, &present,
                               declaration, &feed->declared, &err),
              &err);
}

/* Declares the mail above the checkpoint, so that a delivery costs the same in any folder. Only if
 * the index holds more than the folder, which is the trace of a lost expunge, is all compared. */
static void declare_news(struct ms_feed *feed)
{
    MS_AUTO_RESULT struct mailseek_result *listing = nullptr;
    feed->broken = ms_account_list(feed->folder.account, &feed->folder.id, &listing) < 0;
    if (feed->broken)
        return;
    const struct mailseek_folder *known = mailseek_result_folder(listing, 0);
    uint32_t first_seq;
    uint32_t count = 0;
    if (known != nullptr && known->checkpoint > 0)
        mailbox_get_seq_range(feed->folder.box, 1, known->checkpoint, &first_seq, &count);
    if (known == nullptr || known->indexed > count)
        declare(feed, 1, MAILSEEK_DECLARE_RESCAN);
    else
        declare(feed, known->checkpoint + 1, MAILSEEK_DECLARE_PRESENT);
}

static void send_message(struct ms_feed *feed, struct istream *input, uoff_t size)
{
    const struct ms_folder *folder = &feed->folder;
    time_t received;
    if (mail_get_received_date(feed->mail, &received) < 0)
        received = 0;
    const char *flags = ms_flags_of(feed->mail);
    mailseek_batch_next_flags(feed->batch, *flags != '\0' ? flags : nullptr);
    struct mailseek_error err;
    check(feed,
          mailseek_batch_begin(feed->batch, folder->account->owner, &folder->id, feed->mail->uid,
                               received, size, &err),
          &err);
    while (size > 0 && !feed->broken) {
        const unsigned char *data;
        size_t len;
        if (i_stream_read_more(input, &data, &len) <= 0) {
            /* The daemon drops a request that is cut short. */
            e_error(folder->box->event, "fts-mailseek: cannot read UID %u: %s", feed->mail->uid,
                    i_stream_get_error(input));
            feed->broken = true;
            return;
        }
        len = I_MIN(len, size);
        check(feed, mailseek_batch_write(feed->batch, data, len, &err), &err);
        i_stream_skip(input, len);
        size -= len;
    }
}

/* Leaves the stream at its start. The sizes in Dovecot's index and in file names can be wrong. */
static bool measure(struct istream *input, uoff_t *size_r)
{
    int known = i_stream_get_size(input, true, size_r);
    if (known != 0)
        return known > 0;
    /* A message of an mbox ends where the next is found. */
    const unsigned char *data;
    size_t len;
    while (i_stream_read_more(input, &data, &len) > 0)
        i_stream_skip(input, len);
    *size_r = input->v_offset;
    i_stream_seek(input, 0);
    return input->stream_errno == 0;
}

/* A push cannot be taken back halfway, so a fault must show before it starts. */
static bool can_read_all(struct istream *input, uoff_t size)
{
    const unsigned char *data;
    size_t len;
    while (input->v_offset < size && i_stream_read_more(input, &data, &len) > 0)
        i_stream_skip(input, len);
    if (input->v_offset < size)
        return false;
    i_stream_seek(input, 0);
    return true;
}

static void leave_wanted(struct ms_feed *feed, const char *cause)
{
    const struct ms_folder *folder = &feed->folder;
    uint32_t uid = feed->mail->uid;
    e_error(folder->box->event, "fts-mailseek: UID %u will be tried again: %s", uid, cause);
    struct mailseek_error err;
    check(feed,
          mailseek_batch_unreadable(feed->batch, folder->account->owner, &folder->id, uid, &err),
          &err);
}

static void push(struct ms_feed *feed, uint32_t uid)
{
    struct mailbox *box = feed->folder.box;
    if (feed->mail == nullptr) {
        feed->transaction =
            mailbox_transaction_begin(box, MAILBOX_TRANSACTION_FLAG_NO_CACHE_DEC, "fts-mailseek");
        feed->mail = mail_alloc(feed->transaction, 0, nullptr);
    }
    if (!mail_set_uid(feed->mail, uid)) {
        ms_feed_expunge(feed, uid);
        return;
    }
    struct istream *input;
    uoff_t size;
    if (mail_get_stream_because(feed->mail, nullptr, nullptr, "fts-mailseek", &input) < 0) {
        if (feed->mail->expunged)
            ms_feed_expunge(feed, uid);
        else
            leave_wanted(feed, mailbox_get_last_internal_error(box, nullptr));
    } else if (measure(input, &size)) {
        if (can_read_all(input, size))
            send_message(feed, input, size);
        else
            leave_wanted(feed, i_stream_get_error(input));
    } else if (input->stream_errno == EINVAL || input->stream_errno == EPIPE) {
        /* Damage does not pass, so there is no use in trying again. */
        e_error(box->event, "fts-mailseek: UID %u is damaged, and is indexed as empty: %s", uid,
                i_stream_get_error(input));
        send_message(feed, input, 0);
    } else {
        leave_wanted(feed, i_stream_get_error(input));
    }
}

/* Returns 0 if no more is wanted up to the limit. */
static uint32_t next_wanted(struct ms_feed *feed, uint32_t limit)
{
    const struct mailseek_uids *wanted = &mailseek_result_folder(feed->declared, 0)->wanted;
    while (feed->wanted_range < wanted->count &&
           wanted->ranges[feed->wanted_range].last <= feed->done_uid)
        feed->wanted_range++;
    if (feed->wanted_range == wanted->count)
        return 0;
    uint32_t uid = I_MAX(wanted->ranges[feed->wanted_range].first, feed->done_uid + 1);
    return uid <= limit ? uid : 0;
}

void ms_feed_push_up_to(struct ms_feed *feed, uint32_t uid)
{
    if (!feed->broken && feed->declared == nullptr)
        declare_news(feed);
    for (uint32_t next; !feed->broken && (next = next_wanted(feed, uid)) != 0;) {
        MS_WITH_DATA_STACK(push(feed, next));
        feed->done_uid = next;
    }
}

void ms_feed_reconcile(struct ms_feed *feed)
{
    if (!feed->broken)
        declare(feed, 1, MAILSEEK_DECLARE_RESCAN);
    if (!feed->broken) {
        ARRAY_TYPE(seq_range) all;
        t_array_init(&all, 1);
        seq_range_array_add_range(&all, 1, UINT32_MAX - 1);
        ms_flags_send(feed->folder.box, &all);
    }
    ms_feed_push_up_to(feed, feed->folder.last_uid);
}
