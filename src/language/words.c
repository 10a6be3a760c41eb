/* Picks the words that have stems from batches of tokens. */
#include "language/words.h"

#include "language/stemmer.h"

void ms_words_init(struct ms_words *words, const char *text, size_t len)
{
    words->tokenizer = ms_tokenizer_of(text, len);
    words->count = 0;
    words->next = 0;
}

const struct ms_token *ms_words_next(struct ms_words *words)
{
    for (;;) {
        if (words->next == words->count) {
            words->count =
                ms_tokenizer_read(&words->tokenizer, words->tokens, G_N_ELEMENTS(words->tokens));
            words->next = 0;
        }
        if (words->count == 0)
            return nullptr;
        const struct ms_token *token = &words->tokens[words->next++];
        if (token->kind == MS_TOKEN_WORD && ms_stemmer_accepts(token->text, token->len))
            return token;
    }
}
