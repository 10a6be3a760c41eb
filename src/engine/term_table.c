/* An open-addressed hash table of term numbers, over an array of keys.
 *
 * Nearly every term fits in its key, so finding it reads no other text. The keys are in order of
 * arrival, which keeps those of the frequent terms together in the cache. */
#include "engine/term_table.h"

#include <stdlib.h>

#include "base/block.h"
#include "base/cpu.h"
#include "base/random.h"
#include "base/sort.h"

enum {
    FIRST_SLOT_BITS = 10,
    KEY_BYTES = MS_BLOCK_BYTES,
    KEYS_AT_ONCE = 64,
};

union key {
    char text[KEY_BYTES]; /* padded with NULs */
    uint64_t halves[2];
    struct {
        uint64_t hash;  /* with a first byte of 0, as no term has */
        uint32_t start; /* in the table's `long_text` */
        uint32_t len;
    } long_term;
};

struct ms_term_table {
    uint32_t *slots;    /* an index in `keys`, or 0 if free */
    unsigned slot_bits; /* there are at least twice as many slots as terms */
    uint32_t count;
    union key *keys; /* one of zeros, then those of the terms */
    GString *long_text;
    uint64_t seeds[2]; /* random and odd, so that no sender can prepare words that collide */
};

static uint32_t slot_count(const struct ms_term_table *table)
{
    return UINT32_C(1) << table->slot_bits;
}

struct ms_term_table *ms_term_table_new(void)
{
    struct ms_term_table *table = g_new(struct ms_term_table, 1);
    *table = (struct ms_term_table){.slot_bits = FIRST_SLOT_BITS,
                                    .long_text = g_string_new(nullptr),
                                    .seeds = {ms_random_u64() | 1, ms_random_u64() | 1}};
    table->slots = g_new0(uint32_t, slot_count(table));
    table->keys = g_new(union key, slot_count(table) / 2 + 1);
    table->keys[0] = (union key){};
    return table;
}

void ms_term_table_free(struct ms_term_table **table)
{
    g_autofree struct ms_term_table *old = g_steal_pointer(table);
    if (old == nullptr)
        return;
    g_free(old->slots);
    g_free(old->keys);
    g_string_free(old->long_text, TRUE);
}

uint32_t ms_term_table_count(const struct ms_term_table *table)
{
    return table->count;
}

size_t ms_term_table_bytes(const struct ms_term_table *table)
{
    return table->count * sizeof(union key) + table->long_text->len;
}

static bool is_long(const union key *key)
{
    return key->text[0] == '\0';
}

struct ms_word ms_term_table_get(const struct ms_term_table *table, uint32_t number)
{
    const union key *key = &table->keys[number + 1];
    if (is_long(key))
        return (struct ms_word){table->long_text->str + key->long_term.start, key->long_term.len,
                                number};
    uint32_t padding = ms_block_bits(ms_block_load(key->text, KEY_BYTES) == 0) | 1U << KEY_BYTES;
    return (struct ms_word){key->text, (size_t)__builtin_ctz(padding), number};
}

void ms_term_table_announce(const struct ms_term_table *table, uint32_t number)
{
    __builtin_prefetch(&table->keys[number + 1]);
}

/* As much of the text as a key holds. Reads nothing from `end` on. */
static inline union key short_key(const char *text, size_t len, const char *end)
{
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    union key key;
    union key mask;
    ms_block block = ms_block_load(text, (size_t)(end - text));
    memcpy(&key, &block, sizeof key);
    memcpy(&mask, (const char *)masks + KEY_BYTES - MIN(len, KEY_BYTES), sizeof mask);
    return (union key){.halves = {key.halves[0] & mask.halves[0], key.halves[1] & mask.halves[1]}};
}

static inline union key key_of(const struct ms_term_table *table, const char *text, size_t len,
                               const char *end)
{
    if (G_LIKELY(len <= KEY_BYTES))
        return short_key(text, len, end);
    return (union key){.long_term.hash = GUINT64_TO_LE(ms_hash(text, len, table->seeds[0]) << 8)};
}

/* Of a long term's key, only the hash may be set. */
static inline uint32_t home_of(const struct ms_term_table *table, union key key)
{
    uint64_t mixed =
        key.halves[0] * table->seeds[0] + GUINT64_SWAP_LE_BE(key.halves[1] * table->seeds[1]);
    return (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - table->slot_bits));
}

static void place(struct ms_term_table *table, uint32_t index)
{
    union key key = table->keys[index];
    if (is_long(&key))
        key.halves[1] = 0;
    uint32_t at = home_of(table, key);
    while (table->slots[at] != 0)
        at = (at + 1) & (slot_count(table) - 1);
    table->slots[at] = index;
}

/* Early terms are the frequent ones, and placing them first keeps them in their home slots. */
static void grow(struct ms_term_table *table)
{
    table->slot_bits++;
    table->keys = g_renew(union key, table->keys, slot_count(table) / 2 + 1);
    table->slots = g_renew(uint32_t, table->slots, slot_count(table));
    memset(table->slots, 0, slot_count(table) * sizeof *table->slots);
    for (uint32_t index = 1; index <= table->count; index++)
        place(table, index);
}

static uint32_t add(struct ms_term_table *table, union key key, const char *text, size_t len)
{
    if (table->count == slot_count(table) / 2)
        grow(table);
    if (len > KEY_BYTES) {
        key.long_term.start = (uint32_t)table->long_text->len;
        key.long_term.len = (uint32_t)len;
        g_string_append_len(table->long_text, text, (gssize)len);
    }
    table->keys[table->count + 1] = key;
    place(table, table->count + 1);
    return table->count++;
}

static inline bool is_term(const struct ms_term_table *table, const union key *stored,
                           union key key, const char *text, size_t len)
{
    if (stored->halves[0] != key.halves[0])
        return false;
    if (len <= KEY_BYTES)
        return stored->halves[1] == key.halves[1];
    return stored->long_term.len == len &&
           memcmp(table->long_text->str + stored->long_term.start, text, len) == 0;
}

static inline uint32_t intern(struct ms_term_table *table, const char *text, size_t len,
                              const char *end)
{
    union key key = key_of(table, text, len, end);
    for (uint32_t at = home_of(table, key);; at = (at + 1) & (slot_count(table) - 1)) {
        uint32_t index = table->slots[at];
        if (index == 0)
            return add(table, key, text, len);
        if (is_term(table, &table->keys[index], key, text, len))
            return index - 1;
    }
}

uint32_t ms_term_table_intern(struct ms_term_table *table, const char *text, size_t len)
{
    return intern(table, text, len, text + len);
}

/* At most 64 tokens. Most are short and sit in their home slot, but which ones cannot be predicted,
 * so they are all tried without a branch, and the others are done afterwards. */
static void intern_some(struct ms_term_table *table, const struct ms_token *tokens, size_t count,
                        const char *end, uint32_t *numbers)
{
    const struct ms_term_table before = *table;
    union key keys[KEYS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        keys[i] = short_key(tokens[i].text, tokens[i].len, end);
        numbers[i] = home_of(&before, keys[i]);
        __builtin_prefetch(&before.slots[numbers[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = before.slots[numbers[i]];
        __builtin_prefetch(&before.keys[numbers[i]]);
    }
    uint64_t others = 0;
    for (size_t i = count; i-- > 0;) {
        const union key *found = &before.keys[numbers[i]--];
        uint64_t differences = (found->halves[0] ^ keys[i].halves[0]) |
                               (found->halves[1] ^ keys[i].halves[1]) | (tokens[i].len > KEY_BYTES);
        others = 2 * others + (differences != 0);
    }
    for (; others != 0; others &= others - 1) {
        int i = __builtin_ctzll(others);
        numbers[i] = intern(table, tokens[i].text, tokens[i].len, end);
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
        uint64_t start = ms_load_u64(ms_term_table_get(table, i).text);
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
