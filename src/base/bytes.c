#include "base/bytes.h"

#include <xxhash.h>

void ms_put_u32(GString *out, uint32_t value)
{
    char bytes[sizeof value];
    ms_store_u32(bytes, value);
    g_string_append_len(out, bytes, sizeof bytes);
}

void ms_put_u64(GString *out, uint64_t value)
{
    char bytes[sizeof value];
    ms_store_u64(bytes, value);
    g_string_append_len(out, bytes, sizeof bytes);
}

void ms_put_varint(GString *out, uint64_t value)
{
    uint8_t bytes[MS_VARINT_MAX];
    const uint8_t *end = ms_store_varint(bytes, value);
    for (const uint8_t *byte = bytes; byte < end; byte++)
        g_string_append_c(out, (char)*byte);
}

void ms_put_bytes(GString *out, const void *data, size_t len)
{
    ms_put_varint(out, len);
    g_string_append_len(out, data, (gssize)len);
}

void ms_put_string(GString *out, const char *string)
{
    ms_put_bytes(out, string, strlen(string));
}

struct ms_bytes ms_read_fixed(struct ms_reader *reader, size_t len)
{
    if (len > (size_t)(reader->end - reader->next)) {
        reader->failed = true;
        return (struct ms_bytes){reader->end, 0};
    }
    reader->next += len;
    return (struct ms_bytes){reader->next - len, len};
}

uint32_t ms_read_u32(struct ms_reader *reader)
{
    struct ms_bytes bytes = ms_read_fixed(reader, sizeof(uint32_t));
    return bytes.len > 0 ? ms_load_u32(bytes.data) : 0;
}

uint64_t ms_read_u64(struct ms_reader *reader)
{
    struct ms_bytes bytes = ms_read_fixed(reader, sizeof(uint64_t));
    return bytes.len > 0 ? ms_load_u64(bytes.data) : 0;
}

struct ms_bytes ms_read_bytes(struct ms_reader *reader)
{
    return ms_read_fixed(reader, ms_read_varint(reader));
}

char *ms_read_string(struct ms_reader *reader)
{
    struct ms_bytes bytes = ms_read_bytes(reader);
    return g_strndup((const char *)bytes.data, bytes.len);
}

uint64_t ms_hash(const void *data, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, len, seed);
}
