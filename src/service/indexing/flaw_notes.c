#include "service/indexing/flaw_notes.h"

struct ms_flaw_notes {
    GArray *flaws;
    GHashTable *by_message; /* from a message's number to its index in `flaws` */
};

struct ms_flaw_notes *ms_flaw_notes_new(void)
{
    struct ms_flaw_notes *notes = g_new(struct ms_flaw_notes, 1);
    *notes = (struct ms_flaw_notes){ms_flaw_array_new(), g_hash_table_new(nullptr, nullptr)};
    return notes;
}

void ms_flaw_notes_free(struct ms_flaw_notes **notes)
{
    if (*notes == nullptr)
        return;
    g_array_unref((*notes)->flaws);
    g_hash_table_unref((*notes)->by_message);
    g_clear_pointer(notes, g_free);
}

void ms_flaw_notes_add(struct ms_flaw_notes *notes, uint32_t uid, enum ms_flaw_kind kind,
                       const char *cause)
{
    struct ms_flaw flaw = {uid, kind, g_utf8_make_valid(cause, -1)};
    g_array_append_val(notes->flaws, flaw);
}

void ms_flaw_notes_add_mail(struct ms_flaw_notes *notes, const struct ms_place *place,
                            const struct ms_mail *mail)
{
    if (mail->incomplete) {
        ms_flaw_notes_add(notes, place->uid, MS_FLAW_WAITING, mail->cause);
    } else if (mail->damage != MS_DAMAGE_NONE) {
        g_hash_table_insert(notes->by_message, GUINT_TO_POINTER(place->message),
                            GUINT_TO_POINTER(notes->flaws->len));
        ms_flaw_notes_add(notes, place->uid,
                          mail->damage == MS_DAMAGE_EMPTY ? MS_FLAW_SKIPPED : MS_FLAW_DEGRADED,
                          mail->cause);
    }
}

static struct ms_flaw flaw_at(const struct ms_flaw_notes *notes, guint index)
{
    return g_array_index(notes->flaws, struct ms_flaw, index);
}

enum ms_status ms_flaw_notes_add_copy(struct ms_flaw_notes *notes, struct ms_txn *txn,
                                      const struct ms_place *place, struct ms_error *err)
{
    void *index;
    if (g_hash_table_lookup_extended(notes->by_message, GUINT_TO_POINTER(place->message), nullptr,
                                     &index)) {
        struct ms_flaw fresh = flaw_at(notes, GPOINTER_TO_UINT(index));
        ms_flaw_notes_add(notes, place->uid, fresh.kind, fresh.cause);
        return MS_OK;
    }
    MS_AUTO(ms_flaw_clear) struct ms_flaw stored = {};
    enum ms_status status = ms_flaw_get(txn, MS_FLAWS_BY_MESSAGE, place->message, &stored, err);
    if (status == MS_OK)
        ms_flaw_notes_add(notes, place->uid, stored.kind, stored.cause);
    return ms_allow_missing(status);
}

void ms_flaw_notes_renumber(struct ms_flaw_notes *notes, uint32_t first, uint32_t shift)
{
    g_autoptr(GHashTable) before = g_steal_pointer(&notes->by_message);
    notes->by_message = g_hash_table_new(nullptr, nullptr);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, before);
    for (void *key, *index; g_hash_table_iter_next(&iter, &key, &index);) {
        uint32_t number = GPOINTER_TO_UINT(key);
        g_hash_table_insert(notes->by_message,
                            GUINT_TO_POINTER(number + (number >= first ? shift : 0)), index);
    }
}

enum ms_status ms_flaw_notes_publish(const struct ms_flaw_notes *notes, struct ms_txn *txn,
                                     uint32_t mailbox, const struct ms_uids *taken,
                                     struct ms_error *err)
{
    MS_TRY(ms_flaws_remove(txn, mailbox, taken, err));
    for (guint i = 0; i < notes->flaws->len; i++)
        MS_TRY(ms_flaw_put(txn, mailbox, &g_array_index(notes->flaws, struct ms_flaw, i), err));

    GHashTableIter iter;
    void *number;
    void *index;
    g_hash_table_iter_init(&iter, notes->by_message);
    while (g_hash_table_iter_next(&iter, &number, &index)) {
        struct ms_flaw flaw = flaw_at(notes, GPOINTER_TO_UINT(index));
        flaw.uid = GPOINTER_TO_UINT(number);
        MS_TRY(ms_flaw_put(txn, MS_FLAWS_BY_MESSAGE, &flaw, err));
    }
    return MS_OK;
}
