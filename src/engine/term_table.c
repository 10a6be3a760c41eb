/* An open-addressed hash table over one buffer of term texts.
 *
 * Most terms have at most 8 bytes and are their own key, so finding one touches a single slot and
 * no text. A longer term's key is a hash whose first byte is 0, as that of no term is. */
#include "engine/term_table.h"

#include <stdlib.h>

#include "base/cpu.h"
#include "base/huge_pages.h"
#include "base/random.h"
#include "base/sort.h"

enum {
    FIRST_SLOT_BITS = 10,
    KEY_BYTES = sizeof(uint64_t),
    KEYS_AT_ONCE = 64,
};

/* Packed, so that a third more of them stay in the cache. */
struct __attribute__((packed, aligned(4))) slot {
    uint64_t key; /* 0 in a free slot */
    uint32_t number;
};

struct ms_term_table {
    struct slot *slots;
    unsigned slot_bits; /* there are at least twice as many slots as terms */
    uint32_t count;
    uint32_t *starts; /* in `text`: of each term, then of the next one */
    GString *text;
    uint64_t seed; /* random and odd, so that no sender can prepare words that collide */
};

static uint32_t slot_count(const struct ms_term_table *table)
{
    return UINT32_C(1) << table->slot_bits;
}

struct ms_term_table *ms_term_table_new(void)
{
    struct ms_term_table *table = g_new(struct ms_term_table, 1);
    *table = (struct ms_term_table){
        .slot_bits = FIRST_SLOT_BITS, .text = g_string_new(NULL), .seed = ms_random_u64() | 1};
    table->slots = g_new0(struct slot, slot_count(table));
    table->starts = g_new0(uint32_t, slot_count(table) / 2 + 1);
    return table;
}

void ms_term_table_free(struct ms_term_table **table)
{
    g_autofree struct ms_term_table *old = g_steal_pointer(table);
    if (old == NULL)
        return;
    g_free(old->slots);
    g_free(old->starts);
    g_string_free(old->text, TRUE);
}

uint32_t ms_term_table_count(const struct ms_term_table *table)
{
    return table->count;
}

size_t ms_term_table_bytes(const struct ms_term_table *table)
{
    return table->text->len;
}

struct ms_word ms_term_table_get(const struct ms_term_table *table, uint32_t number)
{
    size_t start = table->starts[number];
    return (struct ms_word){table->text->str + start, table->starts[number + 1] - start, number};
}

/* The first bytes of the text, little-endian and padded with zeros. Reads nothing from `end` on. */
static inline uint64_t first_bytes(const char *text, size_t len, const char *end)
{
    len = MIN(len, KEY_BYTES);
    if (G_LIKELY(end - text >= KEY_BYTES))
        return ms_load_u64(text) & UINT64_MAX >> (KEY_BYTES - len) * 8;
    uint64_t bytes = 0;
    while (len-- > 0)
        bytes = bytes << 8 | (uint8_t)text[len];
    return bytes;
}

static inline uint64_t key_of(const struct ms_term_table *table, const char *text, size_t len,
                              const char *end)
{
    if (len <= KEY_BYTES)
        return first_bytes(text, len, end);
    return (ms_hash(text, len, table->seed) | 1) << 8;
}

static inline uint32_t home_of(const struct ms_term_table *table, uint64_t key)
{
    uint64_t mixed = key * table->seed;
    return (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - table->slot_bits));
}

static void place(struct ms_term_table *table, struct slot slot)
{
    uint32_t at = home_of(table, slot.key);
    while (table->slots[at].key != 0)
        at = (at + 1) & (slot_count(table) - 1);
    table->slots[at] = slot;
}

static void grow(struct ms_term_table *table)
{
    g_autofree struct slot *old = table->slots;
    uint32_t old_count = slot_count(table);
    table->slot_bits++;
    table->slots = g_new0(struct slot, slot_count(table));
    ms_prefer_huge_pages(table->slots, slot_count(table) * sizeof *table->slots);
    table->starts = g_renew(uint32_t, table->starts, slot_count(table) / 2 + 1);
    /* Early terms are the frequent ones, and placing them first keeps them in their home slots. */
    g_autofree uint64_t *keys = g_new0(uint64_t, table->count + 1);
    for (uint32_t i = 0; i < old_count; i++)
        keys[old[i].key != 0 ? old[i].number : table->count] = old[i].key;
    for (uint32_t number = 0; number < table->count; number++)
        place(table, (struct slot){keys[number], number});
}

static uint32_t add(struct ms_term_table *table, uint64_t key, const char *text, size_t len)
{
    if (table->count == slot_count(table) / 2)
        grow(table);
    place(table, (struct slot){key, table->count});
    g_string_append_len(table->text, text, (gssize)len);
    table->starts[table->count + 1] = (uint32_t)table->text->len;
    return table->count++;
}

static bool has_text(const struct ms_term_table *table, uint32_t number, const char *text,
                     size_t len)
{
    struct ms_word term = ms_term_table_get(table, number);
    return term.len == len && memcmp(term.text, text, len) == 0;
}

static inline uint32_t intern(struct ms_term_table *table, uint64_t key, const char *text,
                              size_t len)
{
    for (uint32_t at = home_of(table, key);; at = (at + 1) & (slot_count(table) - 1)) {
        struct slot slot = table->slots[at];
        if (G_LIKELY(slot.key == key) &&
            (len <= KEY_BYTES || has_text(table, slot.number, text, len)))
            return slot.number;
        if (slot.key == 0)
            return add(table, key, text, len);
    }
}

uint32_t ms_term_table_intern(struct ms_term_table *table, const char *text, size_t len)
{
    return intern(table, key_of(table, text, len, text + len), text, len);
}

/* At most 64 tokens. Most are short and sit in their home slot, but which ones cannot be predicted,
 * so they are all tried without a branch, and the others are done afterwards. */
static void intern_some(struct ms_term_table *table, const struct ms_token *tokens, size_t count,
                        const char *end, uint32_t *numbers)
{
    const struct ms_term_table before = *table;
    uint64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = first_bytes(tokens[i].text, tokens[i].len, end);
        struct slot slot = before.slots[home_of(&before, key)];
        numbers[i] = slot.number;
        others |= (uint64_t)((slot.key != key) | (tokens[i].len > KEY_BYTES)) << i;
    }
    uint64_t keys[KEYS_AT_ONCE];
    for (uint64_t left = others; left != 0; left &= left - 1) {
        int i = __builtin_ctzll(left);
        keys[i] = key_of(table, tokens[i].text, tokens[i].len, end);
        __builtin_prefetch(&table->slots[home_of(table, keys[i])]);
    }
    for (; others != 0; others &= others - 1) {
        int i = __builtin_ctzll(others);
        numbers[i] = intern(table, keys[i], tokens[i].text, tokens[i].len);
    }
}

MS_HOT_LOOP
void ms_term_table_intern_tokens(struct ms_term_table *table, const struct ms_token *tokens,
                                 size_t count, const char *end, uint32_t *numbers)
{
    for (size_t done = 0; done < count; done += KEYS_AT_ONCE)
        intern_some(table, tokens + done, MIN(count - done, KEYS_AT_ONCE), end, numbers + done);
}

static int compare_numbers(const void *left, const void *right, void *table)
{
    struct ms_word a = ms_term_table_get(table, *(const uint32_t *)left);
    struct ms_word b = ms_term_table_get(table, *(const uint32_t *)right);
    return ms_word_compare(a.text, a.len, b.text, b.len);
}

uint32_t *ms_term_table_sort(const struct ms_term_table *table)
{
    g_autofree struct ms_sortable *terms = g_new(struct ms_sortable, table->count + 1);
    for (uint32_t i = 0; i < table->count; i++) {
        struct ms_word term = ms_term_table_get(table, i);
        uint64_t start = first_bytes(term.text, term.len, table->text->str + table->text->len);
        terms[i] = (struct ms_sortable){GUINT64_SWAP_LE_BE(start), i};
    }
    ms_sort_by_key(terms, table->count);

    uint32_t *numbers = g_new(uint32_t, table->count + 1);
    for (uint32_t first = 0, end = 0; first < table->count; first = end) {
        for (; end < table->count && terms[end].key == terms[first].key; end++)
            numbers[end] = terms[end].value;
        if (end - first > 1)
            qsort_r(numbers + first, end - first, sizeof *numbers, compare_numbers, (void *)table);
    }
    return numbers;
}
