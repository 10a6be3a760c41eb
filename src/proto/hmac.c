#include "proto/hmac.h"

#include <string.h>

enum {
    BLOCK_BYTES = 64,
    LENGTH_BYTES = 8,
    ROUNDS = 64,
    INNER_PAD = 0x36,
    OUTER_PAD = 0x5c,
};

struct sha256 {
    uint32_t state[8];
    uint8_t block[BLOCK_BYTES];
    uint64_t len;
};

/* The first 32 bits of the fractions of the primes' square roots, and of their cube roots. */
static const struct sha256 sha256_start = {.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                                     0x510e527f, 0x9b05688c, 0x1f83d9ab,
                                                     0x5be0cd19}};
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t rotate(uint32_t word, int bits)
{
    return word >> bits | word << (32 - bits);
}

static void compress(struct sha256 *hash)
{
    uint32_t w[ROUNDS] = {};
    for (int i = 0; i < BLOCK_BYTES; i++)
        w[i / 4] = w[i / 4] << 8 | hash->block[i];
    for (int i = 16; i < ROUNDS; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);

    uint32_t v[8]; /* the standard's a to h */
    memcpy(v, hash->state, sizeof v);
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                         ((v[4] & v[5]) ^ (~v[4] & v[6])) + round_constants[i] + w[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                          ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        memmove(v + 1, v, sizeof v - sizeof v[0]);
        v[4] += first;
        v[0] = first + second;
    }
    for (int i = 0; i < 8; i++)
        hash->state[i] += v[i];
}

static void add_byte(struct sha256 *hash, uint8_t byte)
{
    hash->block[hash->len++ % BLOCK_BYTES] = byte;
    if (hash->len % BLOCK_BYTES == 0)
        compress(hash);
}

/* Adds the data, and ends the hash. The digest may take the data's place. */
static void finish(struct sha256 hash, const uint8_t *data, size_t len, uint8_t *digest_r)
{
    for (size_t i = 0; i < len; i++)
        add_byte(&hash, data[i]);
    uint64_t bits = hash.len * 8;
    add_byte(&hash, 0x80);
    while (hash.len % BLOCK_BYTES != BLOCK_BYTES - LENGTH_BYTES)
        add_byte(&hash, 0);
    for (int i = LENGTH_BYTES - 1; i >= 0; i--)
        add_byte(&hash, (uint8_t)(bits >> 8 * i));
    for (int i = 0; i < MS_HMAC_BYTES; i++)
        digest_r[i] = (uint8_t)(hash.state[i / 4] >> (24 - 8 * (i % 4)));
}

static struct sha256 start_with_key(const uint8_t *key, uint8_t pad)
{
    struct sha256 hash = sha256_start;
    for (int i = 0; i < BLOCK_BYTES; i++)
        add_byte(&hash, key[i] ^ pad);
    return hash;
}

void ms_hmac(const void *key, size_t key_len, const void *data, size_t len,
             uint8_t mac_r[MS_HMAC_BYTES])
{
    uint8_t block[BLOCK_BYTES] = {};
    if (key_len > BLOCK_BYTES)
        finish(sha256_start, key, key_len, block);
    else
        memcpy(block, key, key_len);
    finish(start_with_key(block, INNER_PAD), data, len, mac_r);
    finish(start_with_key(block, OUTER_PAD), mac_r, MS_HMAC_BYTES, mac_r);
}
