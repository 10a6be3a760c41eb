#include "proto/challenge.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/hmac.h"

#define DIGITS "0123456789abcdef"

static struct ms_token token_of(const uint8_t bytes[MS_HMAC_BYTES])
{
    struct ms_token token = {};
    for (size_t i = 0; i < MS_HMAC_BYTES; i++) {
        token.text[2 * i] = DIGITS[bytes[i] >> 4];
        token.text[2 * i + 1] = DIGITS[bytes[i] & 0xf];
    }
    return token;
}

bool ms_token_draw(struct ms_token *token_r)
{
    uint8_t bytes[MS_HMAC_BYTES];
    if (getentropy(bytes, sizeof bytes) < 0)
        return false;
    *token_r = token_of(bytes);
    return true;
}

bool ms_token_parse(const char *line, const char *word, struct ms_token *token_r)
{
    size_t len = strlen(word);
    if (strncmp(line, word, len) != 0 || line[len] != '\t')
        return false;
    const char *text = line + len + 1;
    len = strspn(text, DIGITS);
    if (len != sizeof token_r->text - 1 || text[len] != '\0')
        return false;
    memcpy(token_r->text, text, sizeof token_r->text);
    return true;
}

bool ms_tokens_equal(struct ms_token a, struct ms_token b)
{
    volatile int difference = 0;
    for (size_t i = 0; i < sizeof a.text; i++)
        difference |= a.text[i] ^ b.text[i];
    return difference == 0;
}

struct ms_token ms_challenge_proof(const struct ms_challenge *challenge, const char *side,
                                   const char *secret)
{
    char text[3 * sizeof(struct ms_token)];
    snprintf(text, sizeof text, "%s\t%s\t%s", side, challenge->client_nonce.text,
             challenge->daemon_nonce.text);
    uint8_t mac[MS_HMAC_BYTES];
    ms_hmac(secret, strlen(secret), text, strlen(text), mac);
    return token_of(mac);
}
