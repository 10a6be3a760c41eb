/* An open-addressed hash table over one buffer of term texts. */
#include "engine/term_table.h"

#include <stdlib.h>

#include "base/random.h"

enum {
    FIRST_SLOTS = 1024
};

struct slot {
    uint32_t hash;
    uint32_t number_plus_one; /* 0 in a free slot */
};

struct ms_term_table {
    struct slot *slots;
    uint32_t slot_count; /* a power of two, at least twice the terms */
    uint32_t count;
    size_t *starts; /* in `text`: of each term, then of the next one */
    GString *text;
    uint64_t seed; /* random, so that no sender can prepare words that collide */
};

struct ms_term_table *ms_term_table_new(void)
{
    struct ms_term_table *table = g_new(struct ms_term_table, 1);
    *table = (struct ms_term_table){
        .slots = g_new0(struct slot, FIRST_SLOTS),
        .slot_count = FIRST_SLOTS,
        .starts = g_new0(size_t, FIRST_SLOTS / 2 + 1),
        .text = g_string_new(NULL),
        .seed = ms_random_u64(),
    };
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

static void grow(struct ms_term_table *table)
{
    g_autofree struct slot *old = table->slots;
    uint32_t old_count = table->slot_count;
    table->slot_count *= 2;
    table->slots = g_new0(struct slot, table->slot_count);
    table->starts = g_renew(size_t, table->starts, table->slot_count / 2 + 1);

    uint32_t mask = table->slot_count - 1;
    for (uint32_t i = 0; i < old_count; i++) {
        if (old[i].number_plus_one == 0)
            continue;
        uint32_t at = old[i].hash & mask;
        while (table->slots[at].number_plus_one != 0)
            at = (at + 1) & mask;
        table->slots[at] = old[i];
    }
}

uint32_t ms_term_table_intern(struct ms_term_table *table, const char *text, size_t len)
{
    if (table->count == table->slot_count / 2)
        grow(table);
    uint32_t hash = (uint32_t)ms_hash(text, len, table->seed);
    uint32_t mask = table->slot_count - 1;
    uint32_t at = hash & mask;
    for (; table->slots[at].number_plus_one != 0; at = (at + 1) & mask) {
        if (table->slots[at].hash != hash)
            continue;
        struct ms_word term = ms_term_table_get(table, table->slots[at].number_plus_one - 1);
        if (term.len == len && memcmp(term.text, text, len) == 0)
            return term.ordinal;
    }
    g_string_append_len(table->text, text, (gssize)len);
    table->count++;
    table->starts[table->count] = table->text->len;
    table->slots[at] = (struct slot){hash, table->count};
    return table->count - 1;
}

static int compare_numbers(const void *left, const void *right, void *table)
{
    struct ms_word a = ms_term_table_get(table, *(const uint32_t *)left);
    struct ms_word b = ms_term_table_get(table, *(const uint32_t *)right);
    return ms_word_compare(a.text, a.len, b.text, b.len);
}

uint32_t *ms_term_table_sort(const struct ms_term_table *table)
{
    uint32_t *numbers = g_new(uint32_t, table->count + 1);
    for (uint32_t i = 0; i < table->count; i++)
        numbers[i] = i;
    qsort_r(numbers, table->count, sizeof *numbers, compare_numbers, (void *)table);
    return numbers;
}
