#include "sample.h"

#include "query/parse.h"
#include "support/test.h"

static void add_field(struct ms_fields *fields, const char *text)
{
    const char *colon = strstr(text, ": ");
    if (colon == nullptr) {
        ms_fields_begin(fields, MS_FIELD_BODY, nullptr, 0);
    } else {
        enum ms_field_kind kind = *text == '+' ? MS_FIELD_OTHER : MS_FIELD_HEADER;
        const char *name = text + (*text == '+');
        ms_fields_begin(fields, kind, name, (size_t)(colon - name));
        text = colon + 2;
    }
    g_string_append(fields->text, text);
    ms_fields_end(fields);
}

struct sample sample_of(const char *query, const char *message)
{
    struct sample sample;
    bool strict = *query == '=';
    assert_ok(ms_stemmer_new((const char *[]){"en", "es", nullptr}, &sample.stemmer, &err));
    assert_ok(ms_query_parse(query + strict, &sample.query, &err));
    if (!strict)
        ms_query_add_stems(sample.query, sample.stemmer);

    ms_fields_init(&sample.shown);
    g_auto(GStrv) fields = g_strsplit(message, "|", -1);
    for (char **field = fields; *field != nullptr; field++)
        add_field(&sample.shown, *field);
    return sample;
}

void sample_clear(struct sample *sample)
{
    ms_stemmer_free(&sample->stemmer);
    ms_query_free(&sample->query);
    ms_fields_clear(&sample->shown);
}
