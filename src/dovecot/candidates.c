#include "dovecot/candidates.h"

struct ms_candidates {
    struct mailbox *box;
    uint32_t message_count;
    ARRAY_TYPE(seq_range) uids;
    unsigned int next_range; /* the first that the walk has not passed */
};

struct ms_candidates *ms_candidates_new(struct mailbox *box, const struct mailseek_uids *definite,
                                        const ARRAY_TYPE(seq_range) * maybes)
{
    struct ms_candidates *candidates = i_new(struct ms_candidates, 1);
    candidates->box = box;
    candidates->message_count = mail_index_view_get_messages_count(box->view);
    i_array_init(&candidates->uids, definite->count + 1);
    for (size_t i = 0; i < definite->count; i++) {
        struct seq_range range = {definite->ranges[i].first, definite->ranges[i].last};
        array_push_back(&candidates->uids, &range);
    }
    seq_range_array_merge(&candidates->uids, maybes);
    return candidates;
}

void ms_candidates_free(struct ms_candidates **candidates)
{
    if (*candidates == nullptr)
        return;
    array_free(&(*candidates)->uids);
    i_free(*candidates);
}

static uint32_t uid_at(const struct ms_candidates *candidates, uint32_t seq)
{
    uint32_t uid;
    mail_index_lookup_uid(candidates->box->view, seq, &uid);
    return uid;
}

/* From the message with `seq` and `uid` to the first whose UID is `wanted` or more; 0 if none is.
 */
static uint32_t step_to(const struct ms_candidates *candidates, uint32_t seq, uint32_t uid,
                        uint32_t wanted)
{
    /* Where no mail between the two was expunged, that spares a binary search. */
    uint32_t distance = wanted - uid;
    if (distance <= candidates->message_count - seq && uid_at(candidates, seq + distance) == wanted)
        return seq + distance;
    uint32_t last;
    mailbox_get_seq_range(candidates->box, wanted, UINT32_MAX, &seq, &last);
    return seq;
}

uint32_t ms_candidates_next(struct ms_candidates *candidates, uint32_t seq)
{
    unsigned int count;
    const struct seq_range *ranges = array_get(&candidates->uids, &count);
    while (seq != 0 && seq <= candidates->message_count) {
        uint32_t uid = uid_at(candidates, seq);
        while (candidates->next_range < count && ranges[candidates->next_range].seq2 < uid)
            candidates->next_range++;
        if (candidates->next_range == count)
            break;
        uint32_t wanted = ranges[candidates->next_range].seq1;
        if (uid >= wanted)
            return seq;
        seq = step_to(candidates, seq, uid, wanted);
    }
    return 0;
}
