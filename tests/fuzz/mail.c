/* Targets for what a sender controls: a message, from its raw bytes to its tokens. */
#include "buildmail/buildmail.h"
#include "buildmail/html.h"
#include "engine/lmdb/inverter.h"
#include "fuzz/fuzz.h"
#include "language/fold.h"
#include "language/tokens.h"
#include "query/parse.h"
#include "query/snippet.h"

static void check_fields(const struct ms_fields *fields)
{
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        g_assert_true(field->start + field->name_len <= field->value);
        g_assert_true(field->value <= field->end && field->end <= fields->text->len);
        g_assert_true(g_utf8_validate_len(fields->text->str + field->start,
                                          field->end - field->start, nullptr));
    }
}

static void check_snippet(const char *typed, const struct ms_fields *shown)
{
    static struct ms_stemmer *stemmer;
    if (stemmer == nullptr)
        fuzz_assert_ok(ms_stemmer_new((const char *[]){"en", "de", nullptr}, &stemmer, &err));
    MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
    fuzz_assert_ok(ms_query_parse(typed, &query, &err));
    ms_query_add_stems(query, stemmer);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(GArray) highlights = g_array_new(FALSE, FALSE, sizeof(struct ms_highlight));
    ms_snippet_make(query, shown, stemmer, text, highlights);
    g_assert_true(g_utf8_validate_len(text->str, text->len, nullptr));
    for (guint i = 0; i < highlights->len; i++) {
        struct ms_highlight highlight = g_array_index(highlights, struct ms_highlight, i);
        g_assert_cmpuint(highlight.start + highlight.len, <=, text->len);
        g_assert_true(g_utf8_validate_len(text->str + highlight.start, highlight.len, nullptr));
    }
}

void fuzz_mail(struct ms_bytes input)
{
    static struct ms_builder *builder;
    if (builder == nullptr)
        builder = ms_builder_new();
    check_fields(&ms_builder_build_headers(builder, (const char *)input.data, input.len)->fields);
    const struct ms_mail *mail = ms_builder_build(builder, (const char *)input.data, input.len);
    check_fields(&mail->fields);
    check_snippet("ss OR \"e t\" OR running OR 京", &mail->fields);

    MS_AUTO(ms_document_clear) struct ms_document document;
    ms_document_init(&document);
    ms_document_fold(&document, &mail->fields);
    check_fields(&document.fields);
    MS_AUTO(ms_inverter_free) struct ms_inverter *inverter = ms_inverter_new();
    ms_inverter_add(inverter, &document);
}

void fuzz_html(struct ms_bytes input)
{
    const char *raw = (const char *)input.data;
    ms_html_charset((struct ms_span){raw, raw + input.len});
    g_autofree char *html = fuzz_text(input);
    g_autoptr(GString) text = g_string_new(nullptr);
    ms_html_append_text(text, (struct ms_span){html, html + strlen(html)});
    g_assert_true(g_utf8_validate_len(text->str, text->len, nullptr));
}

static void check_tokens_spell(const GString *folded)
{
    g_autoptr(GString) spelled = g_string_new(nullptr);
    struct ms_tokenizer tokenizer = ms_tokenizer_of(folded->str, folded->len);
    bool after_word = false;
    for (struct ms_token token; ms_tokenizer_read(&tokenizer, &token, 1) == 1;) {
        if (after_word && token.kind == MS_TOKEN_WORD)
            g_string_append_c(spelled, ' ');
        g_string_append_len(spelled, token.text, token.len);
        after_word = token.kind == MS_TOKEN_WORD;
    }
    g_assert_cmpstr(spelled->str, ==, folded->str);
}

void fuzz_fold(struct ms_bytes input)
{
    g_autofree char *text = fuzz_text(input);
    g_autoptr(GString) folded = g_string_new(nullptr);
    g_autoptr(GString) accented = g_string_new(nullptr);
    ms_fold(text, strlen(text), folded, accented);
    g_assert_true(g_utf8_validate_len(folded->str, folded->len, nullptr));
    g_assert_true(g_utf8_validate_len(accented->str, accented->len, nullptr));
    g_assert_null(strstr(folded->str, "  "));
    /* The index marks its own terms with control characters. */
    for (size_t i = 0; i < folded->len; i++)
        g_assert_false(g_ascii_iscntrl(folded->str[i]));
    check_tokens_spell(folded);
}
