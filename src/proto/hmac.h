/* HMAC-SHA-256 (RFC 2104, FIPS 180-4). It is written out as libmailseek may need only libc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MS_HMAC_BYTES 32

void ms_hmac(const void *key, size_t key_len, const void *data, size_t len,
             uint8_t mac_r[MS_HMAC_BYTES]);
