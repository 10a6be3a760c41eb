/* MS_TABLE_MAILBOXES, by number: the name and the GUID, each after its varint length; the varints
 * guid_is_ours, uidvalidity, known_to, last_uid, promised and unnumbered; the u64 stamp; then the
 * six UID sets in the order of struct ms_mailbox. A folder that has had mail pushed or declared
 * goes on with the sets `declared` and `unlisted`, and the varint pushed_at.
 *
 * MS_TABLE_MAILBOX_KEYS finds the number. Its key is 'g' or 'n' and the u64 XXH3 of the GUID or
 * the name, since a name can be longer than an LMDB key. */
#include "engine/mailbox.h"

#include "engine/changes.h"
#include "engine/meta.h"

enum {
    /* Far more than a store needs to commit a delivery. */
    LISTING_GRACE_SECONDS = 60
};

enum key_kind {
    BY_GUID = 'g',
    BY_NAME = 'n',
};

struct key {
    uint8_t bytes[1 + sizeof(uint64_t)];
};

static struct key key_of(enum key_kind kind, const char *text)
{
    struct key key = {{(uint8_t)kind}};
    ms_store_u64(key.bytes + 1, ms_hash(text, strlen(text), 0));
    return key;
}

static struct ms_bytes key_bytes(const struct key *key)
{
    return (struct ms_bytes){key->bytes, sizeof key->bytes};
}

static const char *key_text(const struct ms_mailbox *mailbox, enum key_kind kind)
{
    return kind == BY_GUID ? mailbox->id.guid : mailbox->name;
}

#define SETS_OF(mailbox)                                             \
    {&(mailbox)->indexed, &(mailbox)->expunged, &(mailbox)->pending, \
     &(mailbox)->retry,   &(mailbox)->unread,   &(mailbox)->shallow}

struct ms_mailbox *ms_mailbox_new(const char *name, const struct ms_mailbox_id *id)
{
    struct ms_mailbox *mailbox = g_new0(struct ms_mailbox, 1);
    mailbox->name = g_strdup(name);
    mailbox->id = *id;
    return mailbox;
}

void ms_mailbox_free(struct ms_mailbox **mailbox)
{
    if (*mailbox == nullptr)
        return;
    struct ms_uids *sets[] = SETS_OF(*mailbox);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        ms_uids_clear(sets[i]);
    ms_uids_clear(&(*mailbox)->declared);
    ms_uids_clear(&(*mailbox)->unlisted);
    g_free((*mailbox)->name);
    g_clear_pointer(mailbox, g_free);
}

static void free_element(void *element)
{
    struct ms_mailbox *mailbox = element;
    ms_mailbox_free(&mailbox);
}

GPtrArray *ms_mailbox_array_new(void)
{
    return g_ptr_array_new_with_free_func(free_element);
}

void ms_mailbox_set_name(struct ms_mailbox *mailbox, const char *name)
{
    g_free(mailbox->name);
    mailbox->name = g_strdup(name);
}

static uint64_t now_in_seconds(void)
{
    return (uint64_t)g_get_real_time() / G_USEC_PER_SEC;
}

bool ms_mailbox_awaits_listing(const struct ms_mailbox *mailbox)
{
    /* Either way, as the clock may have been set back. */
    return mailbox->unlisted.count > 0 &&
           ABS((int64_t)(now_in_seconds() - mailbox->pushed_at)) < LISTING_GRACE_SECONDS;
}

void ms_mailbox_note_unlisted(struct ms_mailbox *mailbox, const struct ms_uids *uids)
{
    if (!ms_mailbox_awaits_listing(mailbox))
        ms_uids_clear(&mailbox->unlisted);
    ms_uids_unite(&mailbox->unlisted, uids);
    ms_uids_subtract(&mailbox->unlisted, &mailbox->pending);
    mailbox->pushed_at = now_in_seconds();
}

uint32_t ms_mailbox_checkpoint(const struct ms_mailbox *mailbox)
{
    /* UIDs that follow known_to without a gap leave no room for an unknown message. */
    uint32_t checkpoint = mailbox->known_to;
    for (uint32_t before = ~checkpoint; before != checkpoint;) {
        before = checkpoint;
        checkpoint = ms_uids_run_end(&mailbox->indexed, checkpoint);
        checkpoint = ms_uids_run_end(&mailbox->expunged, checkpoint);
        checkpoint = ms_uids_run_end(&mailbox->declared, checkpoint);
    }
    uint32_t waiting = ms_uids_next(&mailbox->pending, 0);
    return waiting != 0 ? MIN(checkpoint, waiting - 1) : checkpoint;
}

void ms_mailbox_forget(struct ms_mailbox *mailbox, const struct ms_uids *uids)
{
    ms_uids_subtract(&mailbox->indexed, uids);
    ms_uids_subtract(&mailbox->pending, uids);
    ms_uids_subtract(&mailbox->retry, uids);
    ms_uids_subtract(&mailbox->unread, uids);
    ms_uids_subtract(&mailbox->shallow, uids);
}

void ms_mailbox_unindex(struct ms_mailbox *mailbox)
{
    ms_uids_unite(&mailbox->pending, &mailbox->indexed);
    ms_uids_clear(&mailbox->indexed);
    ms_uids_clear(&mailbox->retry);
    ms_uids_clear(&mailbox->unread);
    ms_uids_clear(&mailbox->shallow);
}

static enum ms_status decode(uint32_t number, struct ms_bytes record, struct ms_mailbox **mailbox_r,
                             struct ms_error *err)
{
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = g_new0(struct ms_mailbox, 1);
    struct ms_reader reader = ms_reader_of(record);
    mailbox->number = number;
    mailbox->name = ms_read_string(&reader);
    struct ms_bytes guid = ms_read_bytes(&reader);
    memcpy(mailbox->id.guid, guid.data, MIN(guid.len, MS_GUID_LEN));
    mailbox->id.guid_is_ours = ms_read_varint(&reader) != 0;
    mailbox->id.uidvalidity = (uint32_t)ms_read_varint(&reader);
    mailbox->known_to = (uint32_t)ms_read_varint(&reader);
    mailbox->last_uid = (uint32_t)ms_read_varint(&reader);
    mailbox->promised = (uint32_t)ms_read_varint(&reader);
    mailbox->unnumbered = (uint32_t)ms_read_varint(&reader);
    mailbox->stamp = ms_read_u64(&reader);
    struct ms_uids *sets[] = SETS_OF(mailbox);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        ms_uids_decode(sets[i], &reader);
    if (reader.next < reader.end) {
        ms_uids_decode(&mailbox->declared, &reader);
        ms_uids_decode(&mailbox->unlisted, &reader);
        mailbox->pushed_at = ms_read_varint(&reader);
    }
    if (reader.failed)
        return ms_fail(err, MS_CORRUPT, "the record of mailbox %u is malformed", number);
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}

static GString *encode(const struct ms_mailbox *mailbox)
{
    GString *record = g_string_new(nullptr);
    ms_put_string(record, mailbox->name);
    ms_put_string(record, mailbox->id.guid);
    ms_put_varint(record, mailbox->id.guid_is_ours);
    ms_put_varint(record, mailbox->id.uidvalidity);
    ms_put_varint(record, mailbox->known_to);
    ms_put_varint(record, mailbox->last_uid);
    ms_put_varint(record, mailbox->promised);
    ms_put_varint(record, mailbox->unnumbered);
    ms_put_u64(record, mailbox->stamp);
    const struct ms_uids *sets[] = SETS_OF(mailbox);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        ms_uids_encode(sets[i], record);
    if (mailbox->declared.count > 0 || mailbox->unlisted.count > 0) {
        ms_uids_encode(&mailbox->declared, record);
        ms_uids_encode(&mailbox->unlisted, record);
        ms_put_varint(record, mailbox->pushed_at);
    }
    return record;
}

bool ms_mailbox_is_stored(struct ms_txn *txn, const struct ms_mailbox *mailbox)
{
    struct ms_bytes stored;
    struct ms_error ignored;
    if (ms_txn_get(txn, MS_TABLE_MAILBOXES, MS_KEY(mailbox->number), &stored, &ignored) != MS_OK)
        return false;
    g_autoptr(GString) record = encode(mailbox);
    return stored.len == record->len && memcmp(stored.data, record->str, stored.len) == 0;
}

enum ms_status ms_mailbox_get(struct ms_txn *txn, uint32_t number, struct ms_mailbox **mailbox_r,
                              struct ms_error *err)
{
    struct ms_bytes record;
    MS_TRY(ms_txn_get(txn, MS_TABLE_MAILBOXES, MS_KEY(number), &record, err));
    return decode(number, record, mailbox_r, err);
}

static enum ms_status find(struct ms_txn *txn, enum key_kind kind, const char *text,
                           struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    struct key key = key_of(kind, text);
    struct ms_bytes number;
    MS_TRY(ms_txn_get(txn, MS_TABLE_MAILBOX_KEYS, key_bytes(&key), &number, err));
    MS_AUTO_MAILBOX struct ms_mailbox *mailbox = nullptr;
    MS_TRY(ms_mailbox_get(txn, ms_key_number(number, 0), &mailbox, err));
    if (strcmp(key_text(mailbox, kind), text) != 0)
        return ms_fail(err, MS_NOT_FOUND, "no such mailbox in the catalog");
    *mailbox_r = g_steal_pointer(&mailbox);
    return MS_OK;
}

enum ms_status ms_mailbox_find_guid(struct ms_txn *txn, const char *guid,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    return find(txn, BY_GUID, guid, mailbox_r, err);
}

enum ms_status ms_mailbox_find_name(struct ms_txn *txn, const char *name,
                                    struct ms_mailbox **mailbox_r, struct ms_error *err)
{
    return find(txn, BY_NAME, name, mailbox_r, err);
}

static enum ms_status collect(void *mailboxes, struct ms_bytes key, struct ms_bytes record,
                              struct ms_error *err)
{
    struct ms_mailbox *mailbox;
    MS_TRY(decode(ms_key_number(key, 0), record, &mailbox, err));
    g_ptr_array_add(mailboxes, mailbox);
    return MS_OK;
}

enum ms_status ms_mailbox_list(struct ms_txn *txn, GPtrArray **mailboxes_r, struct ms_error *err)
{
    g_autoptr(GPtrArray) mailboxes = ms_mailbox_array_new();
    MS_TRY(ms_txn_each(txn, MS_TABLE_MAILBOXES, MS_KEY_ALL, collect, mailboxes, err));
    *mailboxes_r = g_steal_pointer(&mailboxes);
    return MS_OK;
}

/* Makes the key lead to the mailbox, or no longer lead to it. Writes nothing if it is so already.
 */
static enum ms_status set_key(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                              enum key_kind kind, bool leads, struct ms_error *err)
{
    struct key key = key_of(kind, key_text(mailbox, kind));
    struct ms_bytes number = {};
    MS_TRY(ms_allow_missing(ms_txn_get(txn, MS_TABLE_MAILBOX_KEYS, key_bytes(&key), &number, err)));
    if ((ms_key_number(number, 0) == mailbox->number) == leads)
        return MS_OK;
    if (leads)
        return ms_txn_put(txn, MS_TABLE_MAILBOX_KEYS, key_bytes(&key), MS_KEY(mailbox->number),
                          err);
    return ms_txn_delete(txn, MS_TABLE_MAILBOX_KEYS, key_bytes(&key), err);
}

enum ms_status ms_mailbox_put(struct ms_txn *txn, struct ms_mailbox *mailbox, struct ms_error *err)
{
    if (mailbox->number == 0) {
        struct ms_meta meta;
        MS_TRY(ms_meta_get(txn, &meta, err));
        mailbox->number = meta.next_mailbox++;
        MS_TRY(ms_meta_put(txn, &meta, err));
    }
    mailbox->promised = MAX(mailbox->promised, ms_mailbox_checkpoint(mailbox));
    MS_TRY(ms_changes_raise(txn, err));
    /* The key of a former name stays behind; find() sees through it. */
    MS_TRY(set_key(txn, mailbox, BY_GUID, true, err));
    MS_TRY(set_key(txn, mailbox, BY_NAME, true, err));
    g_autoptr(GString) record = encode(mailbox);
    return ms_txn_put(txn, MS_TABLE_MAILBOXES, MS_KEY(mailbox->number), ms_bytes_of(record), err);
}

enum ms_status ms_mailbox_delete(struct ms_txn *txn, const struct ms_mailbox *mailbox,
                                 struct ms_error *err)
{
    MS_TRY(set_key(txn, mailbox, BY_GUID, false, err));
    MS_TRY(set_key(txn, mailbox, BY_NAME, false, err));
    MS_TRY(ms_txn_delete_prefix(txn, MS_TABLE_PLACES, MS_KEY(mailbox->number), err));
    MS_TRY(ms_txn_delete_prefix(txn, MS_TABLE_FLAWS, MS_KEY(mailbox->number), err));
    MS_TRY(ms_txn_delete_prefix(txn, MS_TABLE_FLAGS, MS_KEY(mailbox->number), err));
    MS_TRY(ms_changes_raise(txn, err));
    return ms_txn_delete(txn, MS_TABLE_MAILBOXES, MS_KEY(mailbox->number), err);
}
