/* The integers of our stored formats: little-endian at any alignment, and LEB128 varints. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. */
struct ms_bytes {
    const uint8_t *data;
    size_t len;
};

#define MS_VARINT_MAX 10

/* As g_ascii_tolower(), without a call or a branch. */
static inline char ms_ascii_lower(char byte)
{
    return (char)(byte | ((unsigned)(byte - 'A') < 26) << 5);
}

static inline uint32_t ms_load_u32(const void *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline uint64_t ms_load_u64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return GUINT64_FROM_LE(value);
}

static inline void ms_store_u32(void *to, uint32_t value)
{
    value = GUINT32_TO_LE(value);
    memcpy(to, &value, sizeof value);
}

static inline void ms_store_u64(void *to, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    memcpy(to, &value, sizeof value);
}

/* Returns the end of what it wrote, at most MS_VARINT_MAX bytes. */
static inline uint8_t *ms_store_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* As g_string_append_len(), whose own work outweighs the copying of a few bytes. */
static inline void ms_put_fixed(GString *out, const void *data, size_t len)
{
    if (G_UNLIKELY(out->allocated_len - out->len <= len)) {
        g_string_append_len(out, data, (gssize)len);
        return;
    }
    char *to = out->str + out->len;
    out->len += len;
    to[len] = '\0';
    memcpy(to, data, len);
}

void ms_put_u32(GString *out, uint32_t value);
void ms_put_u64(GString *out, uint64_t value);
void ms_put_varint(GString *out, uint64_t value);
/* A varint length, then the bytes. */
void ms_put_bytes(GString *out, const void *data, size_t len);
void ms_put_string(GString *out, const char *string);

static inline struct ms_bytes ms_bytes_of(const GString *string)
{
    return (struct ms_bytes){(const uint8_t *)string->str, string->len};
}

/* Reads stored data that may be damaged. Reading past the end gives zeros and sets `failed`, so
 * a caller checks once, after its last read. */
struct ms_reader {
    const uint8_t *next;
    const uint8_t *end;
    bool failed;
};

static inline struct ms_reader ms_reader_of(struct ms_bytes bytes)
{
    return (struct ms_reader){.next = bytes.data, .end = bytes.data + bytes.len};
}

static inline uint64_t ms_read_varint(struct ms_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        uint8_t byte = *reader->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

/* The next len bytes, or none if fewer are left. */
struct ms_bytes ms_read_fixed(struct ms_reader *reader, size_t len);
uint32_t ms_read_u32(struct ms_reader *reader);
uint64_t ms_read_u64(struct ms_reader *reader);
/* What ms_put_bytes() wrote. */
struct ms_bytes ms_read_bytes(struct ms_reader *reader);
/* The same as a string, which the caller frees. */
char *ms_read_string(struct ms_reader *reader);

/* XXH3, 64 bits: for checksums and stamps. It is fast, stable and no defence against forgery. */
uint64_t ms_hash(const void *data, size_t len, uint64_t seed);
