/* How two ends show each other that they know a secret, without sending it:
 *
 *     > CHALLENGE client's-nonce
 *     < OK daemon's-nonce
 *     > PROVE client's-proof
 *     < OK daemon's-proof
 *
 * A proof is the HMAC of "SIDE client's-nonce daemon's-nonce" with TABs between. The client goes
 * first, so a stranger gets nothing to guess the secret from. */
#pragma once

#define MS_CHALLENGE_VERB "CHALLENGE"
#define MS_PROVE_VERB "PROVE"
#define MS_SIDE_CLIENT "client"
#define MS_SIDE_DAEMON "daemon"

/* A nonce or a proof: 64 lower-case hex digits. */
struct ms_token {
    char text[65];
};

struct ms_challenge {
    struct ms_token client_nonce;
    struct ms_token daemon_nonce;
};

/* False if the system has no random bytes. */
bool ms_token_draw(struct ms_token *token_r);
/* Whether the line is `word`, a TAB and a token. */
bool ms_token_parse(const char *line, const char *word, struct ms_token *token_r);
/* Takes the same time wherever they differ. */
bool ms_tokens_equal(struct ms_token a, struct ms_token b);

struct ms_token ms_challenge_proof(const struct ms_challenge *challenge, const char *side,
                                   const char *secret);
