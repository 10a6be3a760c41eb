/* Pieces of text, and what a wdf says about them. */
#include "engine/flatcurve/terms.h"

#include "language/tokens.h"

enum {
    TOKENS_AT_ONCE = 128
};

static const struct {
    const char *name;
    uint32_t bit;
} own_bits[] = {
    {"subject", MS_IN_SUBJECT}, {"from", MS_IN_FROM}, {"to", MS_IN_TO},
    {"cc", MS_IN_CC},           {"bcc", MS_IN_BCC},
};

uint32_t ms_wdf_of_header(const char *name, size_t len)
{
    for (size_t i = 0; i < G_N_ELEMENTS(own_bits); i++) {
        if (strlen(own_bits[i].name) == len && memcmp(own_bits[i].name, name, len) == 0)
            return own_bits[i].bit;
    }
    return MS_IN_HEADER;
}

float ms_wdf_weight(uint32_t wdf, enum ms_fit fit)
{
    /* The highest count stands for "three or more". */
    static const float body_counts[] = {0, 1, 2, 4};
    float weight = body_counts[wdf & MS_IN_BODY] * ms_rank_weight(MS_ZONE_BODY, fit);
    if (wdf & MS_IN_SUBJECT)
        weight += ms_rank_weight(MS_ZONE_SUBJECT, fit);
    if (wdf & MS_IN_ADDRESS)
        weight += ms_rank_weight(MS_ZONE_ADDRESS, fit);
    if (wdf & (MS_IN_HEADER | MS_IN_OTHER))
        weight += ms_rank_weight(MS_ZONE_OTHER, fit);
    return weight;
}

/* Spaces would only multiply the distinct runs: ", " and "," say the same about a message. */
static void split_separator(const struct ms_token *token, ms_piece_fn *visit, void *context)
{
    for (size_t start = 0, end; start < token->len; start = end + 1) {
        for (end = start; end < token->len && token->text[end] != ' ';)
            end++;
        if (end > start)
            visit(context, &(struct ms_piece){token->text + start, end - start, .listed = true});
    }
}

void ms_pieces_each(const char *text, size_t len, ms_piece_fn *visit, void *context)
{
    struct ms_tokenizer tokenizer = ms_tokenizer_of(text, len);
    struct ms_token tokens[TOKENS_AT_ONCE];
    struct ms_token glyph = {.text = text}; /* the latest one */
    for (size_t count; (count = ms_tokenizer_read(&tokenizer, tokens, TOKENS_AT_ONCE)) > 0;) {
        for (const struct ms_token *token = tokens; token < tokens + count; token++) {
            if (token->kind == MS_TOKEN_SEPARATOR) {
                split_separator(token, visit, context);
                continue;
            }
            bool is_word = token->kind == MS_TOKEN_WORD;
            visit(context, &(struct ms_piece){token->text, token->len, .listed = is_word});
            if (is_word)
                continue;
            if (glyph.len > 0 && glyph.text + glyph.len == token->text)
                visit(context, &(struct ms_piece){glyph.text, glyph.len + token->len, false});
            glyph = *token;
        }
    }
}

bool ms_term_is_listed(const char *text, size_t len)
{
    if ((uint8_t)text[0] < 0x80)
        return text[0] != MS_TERM_HEADER && text[0] != MS_TERM_OMITTED;
    struct ms_tokenizer tokenizer = ms_tokenizer_of(text, len);
    struct ms_token first;
    return ms_tokenizer_read(&tokenizer, &first, 1) == 1 && first.kind != MS_TOKEN_GLYPH;
}

struct ms_word ms_term_stored(const char *text, size_t len, struct ms_term_digest *digest)
{
    if (len <= MS_TERM_MAX)
        return (struct ms_word){.text = text, .len = len};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)text, (gssize)len);
    uint8_t sha256[32];
    g_checksum_get_digest(checksum, sha256, &(gsize){sizeof sha256});
    digest->bytes[0] = MS_TERM_LONG;
    memcpy(digest->bytes + 1, sha256, MS_TERM_DIGEST);
    return (struct ms_word){.text = digest->bytes, .len = sizeof digest->bytes};
}
