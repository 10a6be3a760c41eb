/* Each attempt reads a random message and looks at a random place in it. If that place does not
 * suit the kind, the next attempt starts afresh. */
#include "draw.h"

#include "base/scope.h"
#include "language/tokens.h"

#define MAX_ATTEMPTS 5000
#define MIN_WORD_LETTERS 4
#define RARE_ONE_IN 1000 /* messages */
#define COMMON_ONE_IN 20
#define PIECE_LETTERS 4
#define MAX_SLICE_CHARS 24
#define MAX_DEPTH 2

struct draw {
    struct corpus *corpus;
    GRand *rand;
    GHashTable *frequency; /* word -> how many bodies hold it */
    GArray *tokens;        /* of struct ms_token */
};

static uint32_t below(struct draw *draw, size_t limit)
{
    return (uint32_t)g_rand_int_range(draw->rand, 0, (gint32)limit);
}

static void tokenize(struct draw *draw, const struct ms_field *field)
{
    const char *text = draw->corpus->folded.fields.text->str;
    struct ms_tokenizer tokenizer = ms_tokenizer_of(text + field->value, field->end - field->value);
    g_array_set_size(draw->tokens, 0);
    for (struct ms_token token; ms_tokenizer_read(&tokenizer, &token, 1) > 0;)
        g_array_append_val(draw->tokens, token);
}

static bool is_word(const struct ms_token *token)
{
    return token->kind == MS_TOKEN_WORD && ms_stemmer_accepts(token->text, token->len) &&
           g_utf8_strlen(token->text, token->len) >= MIN_WORD_LETTERS;
}

static void count_words(struct draw *draw)
{
    const struct ms_fields *fields = &draw->corpus->folded.fields;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < fields->list->len; i++) {
        if (ms_fields_at(fields, i)->kind != MS_FIELD_BODY)
            continue;
        tokenize(draw, ms_fields_at(fields, i));
        for (guint t = 0; t < draw->tokens->len; t++) {
            const struct ms_token *token = &g_array_index(draw->tokens, struct ms_token, t);
            if (!is_word(token) || !g_hash_table_add(seen, g_strndup(token->text, token->len)))
                continue;
            char *word = g_strndup(token->text, token->len);
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(draw->frequency, word));
            g_hash_table_insert(draw->frequency, word, GUINT_TO_POINTER(count + 1));
        }
    }
}

/* One of the fields that `search` covers, or NULL if the message has none. */
static const struct ms_field *pick_field(struct draw *draw, const struct ms_fields *fields,
                                         enum ms_search_field search, const char *header)
{
    const struct ms_field *picked = nullptr;
    size_t candidates = 0;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        bool fits = header != nullptr            ? ms_field_is_header(fields, field, header)
                    : search == MS_SEARCH_BODY   ? field->kind == MS_FIELD_BODY
                    : search == MS_SEARCH_HEADER ? field->kind == MS_FIELD_HEADER
                                                 : true;
        if (fits && below(draw, ++candidates) == 0)
            picked = field;
    }
    return picked;
}

/* `count` tokens in a row from a header, or from the body if `header` is NULL; NULL if too few. */
static const struct ms_token *pick_tokens(struct draw *draw, const char *header, size_t count)
{
    const struct ms_field *field =
        pick_field(draw, &draw->corpus->folded.fields, MS_SEARCH_BODY, header);
    if (field == nullptr)
        return nullptr;
    tokenize(draw, field);
    if (draw->tokens->len < count)
        return nullptr;
    return &g_array_index(draw->tokens, struct ms_token,
                          below(draw, draw->tokens->len - count + 1));
}

/* The caller frees it. */
static char *pick_word(struct draw *draw, const char *header)
{
    const struct ms_token *token = pick_tokens(draw, header, 1);
    return token != nullptr && is_word(token) ? g_strndup(token->text, token->len) : nullptr;
}

static struct term *body_term(const char *text, size_t len)
{
    g_autofree char *typed = g_strndup(text, len);
    return term_new_value(MS_SEARCH_BODY, nullptr, typed);
}

static struct term *try_word_between(struct draw *draw, uint32_t least, uint32_t most)
{
    g_autofree char *word = pick_word(draw, nullptr);
    if (word == nullptr)
        return nullptr;
    uint32_t messages = GPOINTER_TO_UINT(g_hash_table_lookup(draw->frequency, word));
    return messages >= least && messages <= most ? body_term(word, strlen(word)) : nullptr;
}

static struct term *try_rare_word(struct draw *draw)
{
    return try_word_between(draw, 1, MAX(1, corpus_sample_size(draw->corpus) / RARE_ONE_IN));
}

static struct term *try_common_word(struct draw *draw)
{
    return try_word_between(draw, corpus_sample_size(draw->corpus) / COMMON_ONE_IN, UINT32_MAX);
}

/* `letters` letters of a word, from `first` on, with at least one more after them. */
static struct term *try_piece(struct draw *draw, glong first, glong letters)
{
    g_autofree char *word = pick_word(draw, nullptr);
    if (word == nullptr || g_utf8_strlen(word, -1) <= first + letters)
        return nullptr;
    g_autofree char *piece = g_utf8_substring(word, first, first + letters);
    return body_term(piece, strlen(piece));
}

static struct term *try_prefix(struct draw *draw)
{
    return try_piece(draw, 0, PIECE_LETTERS);
}

static struct term *try_infix(struct draw *draw)
{
    return try_piece(draw, 1 + below(draw, 3), PIECE_LETTERS);
}

static struct term *try_one_letter(struct draw *draw)
{
    return try_piece(draw, below(draw, 3), 1);
}

static struct term *span_term(const struct ms_token *first, const struct ms_token *last)
{
    return body_term(first->text, (size_t)(last->text - first->text) + last->len);
}

static struct term *try_phrase(struct draw *draw)
{
    size_t count = 2 + below(draw, 2);
    const struct ms_token *tokens = pick_tokens(draw, nullptr, count);
    if (tokens == nullptr)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        if (tokens[i].kind == MS_TOKEN_SEPARATOR)
            return nullptr;
    }
    return span_term(&tokens[0], &tokens[count - 1]);
}

static struct term *try_punctuation(struct draw *draw)
{
    const struct ms_token *tokens = pick_tokens(draw, nullptr, 3);
    if (tokens == nullptr || tokens[1].kind != MS_TOKEN_SEPARATOR ||
        memchr(tokens[1].text, ' ', tokens[1].len) != nullptr)
        return nullptr;
    return span_term(&tokens[0], &tokens[2]);
}

static struct term *try_header(struct draw *draw)
{
    static const char *const headers[] = {"subject", "from", "to"};
    const char *header = headers[below(draw, G_N_ELEMENTS(headers))];
    g_autofree char *word = pick_word(draw, header);
    return word != nullptr ? term_new_value(MS_SEARCH_HEADER, header, word) : nullptr;
}

static struct term *try_boolean(struct draw *draw)
{
    g_autofree char *first = pick_word(draw, nullptr);
    g_autofree char *second = pick_word(draw, nullptr);
    if (first == nullptr || second == nullptr)
        return nullptr;
    struct term *right = body_term(second, strlen(second));
    uint32_t shape = below(draw, 3);
    if (shape == 0)
        right = term_new_group(MS_QUERY_NOT, right, nullptr);
    return term_new_group(shape == 1 ? MS_QUERY_OR : MS_QUERY_AND, body_term(first, strlen(first)),
                          right);
}

/* Some characters of the text, with white space as one would type it. The caller frees them. */
static char *pick_slice(struct draw *draw, const char *text, size_t len)
{
    const char *end = text + len;
    const char *next = len > 0 ? g_utf8_find_prev_char(text, text + 1 + below(draw, len)) : end;
    GString *slice = g_string_new(nullptr);
    for (uint32_t left = 1 + below(draw, MAX_SLICE_CHARS); left > 0 && next < end; left--) {
        gunichar character = g_utf8_get_char(next);
        next = g_utf8_next_char(next);
        if (!g_unichar_isspace(character) && !g_unichar_iscntrl(character))
            g_string_append_unichar(slice, character);
        else if (!g_str_has_suffix(slice->str, " "))
            g_string_append_c(slice, ' ');
    }
    return g_strstrip(g_string_free(slice, FALSE));
}

/* From the text as it is shown, so that capitals and accents reach the contenders. */
static struct term *try_slice(struct draw *draw)
{
    static const enum ms_search_field searches[] = {MS_SEARCH_BODY, MS_SEARCH_BODY, MS_SEARCH_TEXT,
                                                    MS_SEARCH_HEADER};
    enum ms_search_field search = searches[below(draw, G_N_ELEMENTS(searches))];
    const struct ms_fields *fields = draw->corpus->shown;
    const struct ms_field *field = pick_field(draw, fields, search, nullptr);
    if (field == nullptr)
        return nullptr;
    uint32_t start = search == MS_SEARCH_HEADER ? field->value : field->start;
    g_autofree char *slice = pick_slice(draw, fields->text->str + start, field->end - start);
    if (search != MS_SEARCH_HEADER)
        return *slice != '\0' ? term_new_value(search, nullptr, slice) : nullptr;
    /* Every query language can name a header of letters, digits and hyphens. */
    g_autofree char *name = g_strndup(fields->text->str + field->start, field->name_len);
    bool plain = name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-")] == '\0';
    return plain ? term_new_value(search, name, slice) : nullptr;
}

static const struct {
    const char *name;
    struct term *(*attempt)(struct draw *draw);
} kinds[KIND_COUNT] = {
    [KIND_RARE_WORD] = {"rare word", try_rare_word},
    [KIND_COMMON_WORD] = {"common word", try_common_word},
    [KIND_PREFIX] = {"prefix", try_prefix},
    [KIND_INFIX] = {"infix", try_infix},
    [KIND_PHRASE] = {"phrase", try_phrase},
    [KIND_PUNCTUATION] = {"punctuation", try_punctuation},
    [KIND_ONE_LETTER] = {"one letter", try_one_letter},
    [KIND_HEADER] = {"header", try_header},
    [KIND_BOOLEAN] = {"boolean", try_boolean},
    [KIND_RANDOM] = {"random", try_slice},
};

const char *kind_name(enum kind kind)
{
    return kinds[kind].name;
}

static enum ms_status attempt(struct draw *draw, enum kind kind, struct term **term_r,
                              struct ms_error *err)
{
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        uint32_t pick = 1 + below(draw, corpus_sample_size(draw->corpus));
        MS_TRY(corpus_read(draw->corpus, pick * draw->corpus->sample_step, err));
        *term_r = kinds[kind].attempt(draw);
        if (*term_r != nullptr)
            return MS_OK;
    }
    return ms_fail(err, MS_NOT_FOUND, "the mail yields no %s search", kind_name(kind));
}

/* Also after a failure, *term_r holds whatever there is to free. */
static enum ms_status grow_tree(struct draw *draw, int depth, struct term **term_r,
                                struct ms_error *err)
{
    static const enum ms_query_kind groups[] = {MS_QUERY_AND, MS_QUERY_OR, MS_QUERY_NOT};
    if (depth == MAX_DEPTH || g_rand_boolean(draw->rand))
        return attempt(draw, KIND_RANDOM, term_r, err);
    struct term *group =
        term_new_group(groups[below(draw, G_N_ELEMENTS(groups))], nullptr, nullptr);
    *term_r = group;
    MS_TRY(grow_tree(draw, depth + 1, &group->left, err));
    return group->kind == MS_QUERY_NOT ? MS_OK : grow_tree(draw, depth + 1, &group->right, err);
}

enum ms_status draw_term(struct draw *draw, enum kind kind, struct term **term_r,
                         struct ms_error *err)
{
    *term_r = nullptr;
    enum ms_status status =
        kind == KIND_RANDOM ? grow_tree(draw, 0, term_r, err) : attempt(draw, kind, term_r, err);
    if (status != MS_OK)
        g_clear_pointer(term_r, term_free);
    return status;
}

enum ms_status draw_new(struct corpus *corpus, uint32_t seed, struct draw **draw_r,
                        struct ms_error *err)
{
    MS_AUTO(draw_free) struct draw *draw = g_new0(struct draw, 1);
    draw->corpus = corpus;
    draw->rand = g_rand_new_with_seed(seed);
    draw->frequency = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    draw->tokens = g_array_new(FALSE, FALSE, sizeof(struct ms_token));
    for (uint32_t uid = corpus->sample_step; uid <= corpus->count; uid += corpus->sample_step) {
        MS_TRY(corpus_read(corpus, uid, err));
        count_words(draw);
    }
    *draw_r = g_steal_pointer(&draw);
    return MS_OK;
}

void draw_free(struct draw **draw)
{
    if (*draw == nullptr)
        return;
    g_rand_free((*draw)->rand);
    g_hash_table_unref((*draw)->frequency);
    g_array_unref((*draw)->tokens);
    g_clear_pointer(draw, g_free);
}
