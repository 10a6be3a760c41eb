#include "dovecot/lookup.h"

#include <net.h>
#include <strescape.h>
#include <write-full.h>

#include "dovecot/feed.h"
#include "dovecot/question.h"
#include "dovecot/search.h"

enum {
    /* A search pushes this many messages itself. Dovecot would hand them to its indexer, and wait
     * for that in steps of 250 ms. */
    SHORT_BACKLOG = 32,
    /* Up to this many maybes are opened ahead of the scan, to see that they can be. */
    FEW_MAYBES = 32,
};

static int ask_checkpoint(const struct ms_folder *folder, uint32_t *checkpoint_r)
{
    struct ms_account *account = folder->account;
    struct mailseek *client = ms_link_client(account->link);
    struct mailseek_error err;
    if (client == nullptr)
        return -1;
    if (mailseek_checkpoint(client, account->owner, &folder->id, checkpoint_r, nullptr, &err) !=
        MAILSEEK_OK)
        return ms_link_fail(account->link, "read the checkpoint", &err);
    return 0;
}

static int answer_early(struct ms_search *search, const struct ms_folder *folder,
                        uint32_t *checkpoint_r)
{
    mailseek_result_free(&search->early_answer);
    MS_AUTO(ms_question_clear)
    struct ms_question question = ms_question_matches(search->context->args->args, MAILSEEK_ALL_OF);
    if (question.query == nullptr)
        return ask_checkpoint(folder, checkpoint_r);
    if (ms_question_ask(&question, folder->account, &folder->id, &search->early_answer) < 0)
        return -1;
    *checkpoint_r = mailseek_result_folder(search->early_answer, 0)->checkpoint;
    return 0;
}

static bool lags_a_little(const struct ms_folder *folder, uint32_t checkpoint)
{
    if (checkpoint >= folder->last_uid)
        return false;
    uint32_t first;
    uint32_t last;
    mailbox_get_seq_range(folder->box, checkpoint + 1, folder->last_uid, &first, &last);
    return last - first < SHORT_BACKLOG;
}

/* Dovecot wants the checkpoint twice before it looks anything up. The answer to a search carries
 * it, so asking early makes one round trip of the three. */
static int prepare(struct ms_search *search, const struct ms_folder *folder)
{
    if (search->prepared && search->checkpoint >= folder->last_uid)
        return 0;
    if (answer_early(search, folder, &search->checkpoint) < 0)
        return -1;
    bool is_first = !search->prepared;
    search->prepared = true;
    if (!is_first || !lags_a_little(folder, search->checkpoint))
        return 0;
    /* What this fails to push is left to the indexer and the scan. */
    struct ms_feed *feed = ms_feed_new(folder->box);
    ms_feed_push_up_to(feed, folder->last_uid);
    ms_feed_finish(&feed);
    return answer_early(search, folder, &search->checkpoint);
}

int ms_lookup_last_uid(struct fts_backend *, struct mailbox *box, uint32_t *last_uid_r)
{
    struct ms_folder folder;
    if (ms_folder_identify(box, &folder) < 0)
        return -1;
    struct ms_search *search = ms_search_in(box);
    if (search == nullptr || search->looked_up)
        return ask_checkpoint(&folder, last_uid_r);
    if (prepare(search, &folder) < 0)
        return -1;
    *last_uid_r = search->checkpoint;
    return 0;
}

/* Dovecot asks about the top list of keys, and then about each group. Marks the keys that the
 * question is about. *state is Dovecot's memory between these calls, and holds the top list. */
static struct ms_question take_level(struct mail_search_arg *keys, enum fts_lookup_flags flags,
                                     struct fts_search_state **state)
{
    if (*state == nullptr)
        *state = (void *)keys;
    bool answered_above = (void *)*state != keys && ms_keys_are_ours(keys);
    if (answered_above)
        return (struct ms_question){};

    for (struct mail_search_arg *key = keys; key != nullptr; key = key->next)
        key->match_always = ms_key_is_ours(key);
    return ms_question_matches(keys, (flags & FTS_LOOKUP_FLAG_AND_ARGS) != 0 ? MAILSEEK_ALL_OF
                                                                             : MAILSEEK_ANY_OF);
}

static void add_uids(ARRAY_TYPE(seq_range) * set, const struct mailseek_uids *uids)
{
    for (size_t i = 0; i < uids->count; i++)
        seq_range_array_add_range(set, uids->ranges[i].first, uids->ranges[i].last);
}

/* Dovecot fails the whole search if its scan cannot open a message. It has logged the cause. */
static void drop_unreadable(struct mailbox *box, ARRAY_TYPE(seq_range) * maybes)
{
    unsigned int count = seq_range_count(maybes);
    if (count == 0 || count > FEW_MAYBES || !box->opened)
        return;
    uint32_t uids[FEW_MAYBES];
    struct seq_range_iter iter;
    seq_range_array_iter_init(&iter, maybes);
    for (unsigned int i = 0; i < count; i++)
        seq_range_array_iter_nth(&iter, i, &uids[i]);

    struct mailbox_transaction_context *transaction =
        mailbox_transaction_begin(box, MAILBOX_TRANSACTION_FLAG_NO_CACHE_DEC, "fts-mailseek");
    struct mail *mail = mail_alloc(transaction, 0, nullptr);
    for (unsigned int i = 0; i < count; i++) {
        struct istream *input;
        if (mail_set_uid(mail, uids[i]) &&
            mail_get_stream_because(mail, nullptr, nullptr, "fts-mailseek", &input) < 0)
            seq_range_array_remove(maybes, uids[i]);
    }
    mail_free(&mail);
    mailbox_transaction_rollback(&transaction);
}

/* Dovecot may believe more to be indexed than is, so all above the checkpoint is a maybe. */
static void add_maybes(ARRAY_TYPE(seq_range) * maybes, const struct ms_folder *folder,
                       const struct mailseek_folder *answer)
{
    add_uids(maybes, &answer->maybe);
    drop_unreadable(folder->box, maybes);
    if (answer->checkpoint < folder->last_uid)
        seq_range_array_add_range(maybes, answer->checkpoint + 1, folder->last_uid);
}

/* `search` is NULL for all but the top level of keys in a real mailbox. */
static void fill_result(struct fts_result *result, const struct ms_folder *folder,
                        const struct mailseek_folder *answer, struct ms_search *search)
{
    add_maybes(&result->maybe_uids, folder, answer);
    if (search == nullptr || !ms_search_narrow(search, &answer->definite, &result->maybe_uids)) {
        add_uids(&result->definite_uids, &answer->definite);
        return;
    }
    /* Dovecot now sees the candidates alone, of which all but the maybes are definite. Told just
     * that, it is spared several binary searches for each of them. */
    seq_range_array_add_range(&result->definite_uids, 1, UINT32_MAX - 1);
    seq_range_array_remove_seq_range(&result->definite_uids, &result->maybe_uids);
}

int ms_lookup(struct fts_backend *backend, struct mailbox *box, struct mail_search_arg *keys,
              enum fts_lookup_flags flags, struct fts_result *result)
{
    MS_AUTO(ms_question_clear)
    struct ms_question question = take_level(keys, flags, &result->search_state);
    if (question.query == nullptr)
        return 0;
    struct ms_folder folder;
    if (box->virtual_vfuncs != nullptr || ms_folder_identify(box, &folder) < 0)
        return -1;

    MS_AUTO_RESULT struct mailseek_result *answer = nullptr;
    struct ms_search *search = ms_search_in(box);
    bool is_top = search != nullptr && !search->looked_up && search->context->args->args == keys;
    if (is_top) {
        search->looked_up = true;
        answer = search->early_answer;
        search->early_answer = nullptr;
    }
    if (answer == nullptr &&
        ms_question_ask(&question, ms_account_from(backend), &folder.id, &answer) < 0)
        return -1;
    fill_result(result, &folder, mailseek_result_folder(answer, 0), is_top ? search : nullptr);
    return 0;
}

/* Dovecot 2.3 keeps its own mark for a virtual mailbox, and would never refill a lost index. */
static void queue_indexing([[maybe_unused]] struct mailbox *box)
{
#if !MS_DOVECOT_2_4
    struct mail_user *user = box->storage->user;
    const char *path = t_strconcat(user->set->base_dir, "/indexer", nullptr);
    /* fts_indexer_cmd() would do, but in 2.3.19 the indexer refuses its handshake. */
    const char *request = t_strdup_printf("VERSION\tindexer\t1\t0\nAPPEND\t0\t%s\t%s\n",
                                          str_tabescape(user->username), str_tabescape(box->vname));
    int fd = net_connect_unix(path);
    if (fd < 0 || write_full(fd, request, strlen(request)) < 0)
        e_error(box->event, "fts-mailseek: cannot write to %s: %m", path);
    i_close_fd(&fd);
#endif
}

static int fill_box_result(struct fts_result *result, const struct ms_question *question,
                           const struct mailseek_result *all_folders)
{
    struct ms_folder folder;
    if (ms_folder_identify(result->box, &folder) < 0)
        return -1;
    const struct mailseek_folder *part = ms_folder_find(&folder, all_folders);
    /* A folder that has lost its name to another is found only by its GUID. */
    MS_AUTO_RESULT struct mailseek_result *own = nullptr;
    if (part == nullptr) {
        if (ms_question_ask(question, folder.account, &folder.id, &own) < 0)
            return -1;
        part = mailseek_result_folder(own, 0);
    }
    p_array_init(&result->definite_uids, result->pool, part->definite.count + 1);
    p_array_init(&result->maybe_uids, result->pool, part->maybe.count + 1);
    fill_result(result, &folder, part, nullptr);
    if (part->checkpoint < folder.last_uid)
        queue_indexing(result->box);
    return 0;
}

int ms_lookup_multi(struct fts_backend *backend, struct mailbox *const boxes[],
                    struct mail_search_arg *keys, enum fts_lookup_flags flags,
                    struct fts_multi_result *result)
{
    size_t count = 0;
    while (boxes[count] != nullptr)
        count++;
    result->box_results = p_new(result->pool, struct fts_result, count + 1);
    MS_AUTO(ms_question_clear)
    struct ms_question question = take_level(keys, flags, &result->search_state);
    if (question.query == nullptr)
        return 0;
    MS_AUTO_RESULT struct mailseek_result *answer = nullptr;
    int ret = ms_question_ask(&question, ms_account_from(backend), nullptr, &answer);
    for (size_t i = 0; i < count && ret == 0; i++) {
        result->box_results[i] = (struct fts_result){.pool = result->pool, .box = boxes[i]};
        MS_WITH_DATA_STACK(ret = fill_box_result(&result->box_results[i], &question, answer));
    }
    return ret;
}
