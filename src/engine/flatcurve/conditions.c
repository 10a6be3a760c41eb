/* Splits a value as a message is split, so that each piece of it must be in a piece of a match. */
#include "engine/flatcurve/conditions.h"

#include "engine/flatcurve/terms.h"

/* Further pieces of a long value would rule out next to nothing. */
enum {
    PIECES_MAX = 24
};

struct splitting {
    const struct ms_value *value;
    uint32_t where;
    GArray *list;
};

static uint32_t where_of(const struct ms_value *value)
{
    if (value->field == MS_SEARCH_HEADER)
        return ms_wdf_of_header(value->header, strlen(value->header));
    return value->field == MS_SEARCH_BODY ? MS_IN_BODY : MS_IN_ANY;
}

static void add_piece(void *context, const struct ms_piece *piece)
{
    const struct splitting *splitting = context;
    const struct ms_value *value = splitting->value;
    struct ms_condition condition = {
        .pattern = {piece->text, piece->len,
                    .at_start = piece->text > value->text || value->starts_word,
                    .at_end =
                        piece->text + piece->len < value->text + value->len || value->ends_word},
        .where = splitting->where,
        .follower = ms_wdf_follower(piece->text + piece->len, value->text + value->len),
        .listed = piece->listed,
        .only_narrows = piece->len < value->len || splitting->where == MS_IN_HEADER,
        .stems = piece->len == value->len ? value->stems : nullptr,
    };
    g_array_append_val(splitting->list, condition);
}

/* Length stands in for rarity. Asking Xapian would cost as much as it could save. */
static int compare_conditions(const void *left, const void *right)
{
    size_t a = ((const struct ms_condition *)left)->pattern.len;
    size_t b = ((const struct ms_condition *)right)->pattern.len;
    return (a < b) - (a > b);
}

struct ms_conditions ms_conditions_of(const struct ms_value *value)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct ms_condition));
    struct splitting splitting = {value, where_of(value), list};
    ms_pieces_each(value->text, value->len, add_piece, &splitting);
    g_array_sort(list, compare_conditions);
    bool is_one_piece =
        list->len > 0 && g_array_index(list, struct ms_condition, 0).pattern.len == value->len;
    g_array_set_size(list, is_one_piece ? 1 : MIN(list->len, PIECES_MAX));

    struct ms_conditions conditions = {.list = list, .sufficient = is_one_piece};
    if (value->field == MS_SEARCH_HEADER && (value->len == 0 || splitting.where == MS_IN_HEADER)) {
        char *term = g_strdup_printf("%c%s", MS_TERM_HEADER, value->header);
        struct ms_condition present = {{term, strlen(term), true, true}, .where = MS_IN_ANY};
        g_array_prepend_val(list, present);
        conditions.header_term = term;
        conditions.sufficient = value->len == 0;
    }
    return conditions;
}

void ms_conditions_clear(struct ms_conditions *conditions)
{
    g_clear_pointer(&conditions->list, g_array_unref);
    g_clear_pointer(&conditions->header_term, g_free);
}
