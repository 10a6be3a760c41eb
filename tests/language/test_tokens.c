/* Tokens: examples, and the promises of tokens.h on random text. */
#include "language/characters.h"
#include "language/fold.h"
#include "random_text.h"
#include "support/test.h"

enum {
    ROUNDS = 3000,
    MAX_ROOM = 40,
};

static const char *const brackets[] = {
    [MS_TOKEN_WORD] = "\1\2", [MS_TOKEN_GLYPH] = "\3\4", [MS_TOKEN_SEPARATOR] = "\5\6"};

static void append_token(GString *out, struct ms_token token)
{
    g_string_append_c(out, brackets[token.kind][0]);
    g_string_append_len(out, token.text, token.len);
    g_string_append_c(out, brackets[token.kind][1]);
}

/* Each token in the brackets of its kind, which are controls and so never in folded text. */
static GString *tokenize(const char *text, size_t len, size_t room)
{
    g_autofree char *exact = g_memdup2(text, len);
    struct ms_tokenizer tokenizer = ms_tokenizer_of(len > 0 ? exact : text, len);
    GString *out = g_string_new(nullptr);
    struct ms_token tokens[MAX_ROOM];
    for (size_t count; (count = ms_tokenizer_read(&tokenizer, tokens, room)) > 0;) {
        g_assert_true(count <= room);
        for (size_t i = 0; i < count; i++)
            append_token(out, tokens[i]);
    }
    return out;
}

static GString *tokenize_plainly(const char *text)
{
    GString *out = g_string_new(nullptr);
    while (*text != '\0') {
        enum ms_token_kind kind = ms_character_kind(g_utf8_get_char(text));
        const char *end = g_utf8_next_char(text);
        while (kind != MS_TOKEN_GLYPH && *end != '\0' &&
               ms_character_kind(g_utf8_get_char(end)) == kind)
            end = g_utf8_next_char(end);
        append_token(out, (struct ms_token){text, (uint32_t)(end - text), kind});
        text = end;
    }
    g_string_replace(out, "\2\5 \6\1", "\2\1", 0);
    return out;
}

static GString *random_folded_text(GRand *random)
{
    g_autoptr(GString) text = random_text(random);
    GString *folded = g_string_new(nullptr);
    ms_fold(text->str, text->len, folded, nullptr);
    return folded;
}

static const char *const examples[][2] = {
    {"", ""},
    {"two words", "[two][words]"},
    {"we're max_open db2", "[we]<'>[re][max]<_>[open][db2]"},
    {"c++ (a), b", "[c]<++ (>[a]<), >[b]"},
    {" a ", "< >[a]< >"},
    {"договор 견적서 हिन्दी ٣", "[договор][견적서][हिन्दी][٣]"},
    {"vpn客户 a プー。", "[vpn]{客}{户}< >[a]< >{プ}{ー}<。>"},
    {"ที่ 90€😀", "{ท}{\u0e35}{\u0e48}< >[90]<€😀>"},
};

START_TEST(cuts_examples)
{
    g_autoptr(GString) tokens = tokenize(examples[_i][0], strlen(examples[_i][0]), MAX_ROOM);
    for (char *at = tokens->str; *at != '\0'; at++) {
        if (*at >= 1 && *at <= 6)
            *at = "[]{}<>"[*at - 1];
    }
    ck_assert_str_eq(tokens->str, examples[_i][1]);
}
END_TEST

START_TEST(tokens_spell_out_the_text_in_batches_of_any_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = random_folded_text(random);
        g_autoptr(GString) tokens = tokenize(text->str, text->len, 1 + (size_t)round % MAX_ROOM);
        g_autoptr(GString) plain = tokenize_plainly(text->str);
        ck_assert_msg(g_string_equal(tokens, plain), "round %d", round);

        g_string_replace(tokens, "\2\1", " ", 0);
        for (char bracket = 1; bracket <= 6; bracket++)
            g_string_replace(tokens, (char[]){bracket, '\0'}, "", 0);
        ck_assert_msg(g_string_equal(tokens, text), "round %d", round);
    }
}
END_TEST

START_TEST(a_piece_has_the_tokens_of_the_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = random_folded_text(random);
        size_t one = random_cut(random, text);
        size_t other = random_cut(random, text);
        g_autofree char *piece =
            g_strstrip(g_strndup(text->str + MIN(one, other), MAX(one, other) - MIN(one, other)));
        if (*piece == '\0')
            continue;
        g_autoptr(GString) all = tokenize(text->str, text->len, MAX_ROOM);
        g_autoptr(GString) some = tokenize(piece, strlen(piece), MAX_ROOM);
        /* Without its outer brackets, since the first and the last token may be cut short. */
        g_string_truncate(some, some->len - 1);
        ck_assert_msg(strstr(all->str, some->str + 1) != nullptr, "round %d", round);
    }
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, cuts_examples, 0, G_N_ELEMENTS(examples));
    tcase_add_test(tests, tokens_spell_out_the_text_in_batches_of_any_size);
    tcase_add_test(tests, a_piece_has_the_tokens_of_the_text);
}
