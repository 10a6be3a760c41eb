#include "proto/base64.h"

#include <stdint.h>

static void encode_group(uint32_t bits, char *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    out[0] = digits[bits >> 18];
    out[1] = digits[(bits >> 12) & 63];
    out[2] = digits[(bits >> 6) & 63];
    out[3] = digits[bits & 63];
}

void ms_base64_encode(const void *data, size_t len, char *out)
{
    const uint8_t *in = data;
    for (; len >= 3; len -= 3, in += 3, out += 4)
        encode_group((uint32_t)in[0] << 16 | (uint32_t)in[1] << 8 | in[2], out);
    if (len == 0)
        return;
    encode_group((uint32_t)in[0] << 16 | (len == 2 ? (uint32_t)in[1] << 8 : 0), out);
    out[3] = '=';
    if (len == 1)
        out[2] = '=';
}

static int digit_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    if (digit == '+')
        return 62;
    return digit == '/' ? 63 : -1;
}

bool ms_base64_decode(char *text, size_t *len_r)
{
    size_t len = 0;
    size_t at = 0;
    unsigned place = 0; /* in the group of four */
    bool padded = false;
    for (uint32_t bits = 0; text[at] != '\0'; at++) {
        if (text[at] == '\r')
            continue;
        int value = digit_value(text[at]);
        if (text[at] == '=' && place >= 2) {
            padded = true;
        } else if (value < 0 || padded) {
            *len_r = at;
            return false;
        } else {
            bits = bits << 6 | (uint32_t)value;
            if (place > 0)
                text[len++] = (char)(bits >> (6 - 2 * place));
        }
        place = (place + 1) % 4;
    }
    text[len] = '\0';
    *len_r = place == 0 ? len : at - place;
    return place == 0;
}
