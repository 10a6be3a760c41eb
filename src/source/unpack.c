#include "source/unpack.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/scope.h"

enum {
    STEP_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

/* Both stop once `out` is longer than max_len, and return NULL or what is wrong with the data. */
typedef const char *unpacker(const GString *in, GString *out, size_t max_len);

static bool starts_with(const void *data, size_t len, const char *prefix)
{
    return len >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

static const char *unpack_gzip(const GString *in, GString *out, size_t max_len)
{
    MS_AUTO(inflateEnd) z_stream stream = {.next_in = (const Bytef *)in->str, .avail_in = in->len};
    int result = inflateInit2(&stream, GZIP_WINDOW_BITS);
    while (result == Z_OK && out->len <= max_len) {
        g_string_set_size(out, out->len + STEP_BYTES);
        stream.next_out = (Bytef *)out->str + out->len - STEP_BYTES;
        stream.avail_out = STEP_BYTES;
        result = inflate(&stream, Z_NO_FLUSH);
        g_string_truncate(out, out->len - stream.avail_out);
        if (result == Z_STREAM_END && starts_with(stream.next_in, stream.avail_in, "\x1f\x8b"))
            result = inflateReset(&stream);
    }
    if (result == Z_OK || result == Z_STREAM_END)
        return nullptr;
    return stream.msg != nullptr ? stream.msg : "it ends early";
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

static const char *unpack_zstd(const GString *in, GString *out, size_t max_len)
{
    g_autoptr(ZSTD_DCtx) context = ZSTD_createDCtx();
    if (context == nullptr)
        g_error("out of memory");
    ZSTD_inBuffer input = {in->str, in->len, 0};
    while (out->len <= max_len) {
        g_string_set_size(out, out->len + STEP_BYTES);
        ZSTD_outBuffer output = {out->str, out->len, out->len - STEP_BYTES};
        size_t pending = ZSTD_decompressStream(context, &output, &input);
        g_string_truncate(out, output.pos);
        if (ZSTD_isError(pending))
            return ZSTD_getErrorName(pending);
        if (input.pos == input.size && (pending == 0 || output.pos < output.size))
            return pending == 0 ? nullptr : "it ends early";
    }
    return nullptr;
}

static const struct packing {
    const char *name;
    const char *magic;
    unpacker *unpack; /* NULL if we only recognise it */
} packings[] = {
    {"gzip", "\x1f\x8b", unpack_gzip},
    {"zstd", "\x28\xb5\x2f\xfd", unpack_zstd},
    {"bzip2", "BZh", nullptr},
    {"xz", "\3757zXZ", nullptr},
    {"LZ4", "Dovecot-LZ4", nullptr},
    {"LZ4", "\x04\x22\x4d\x18", nullptr},
    {"mail-crypt", "CRYPTED\x03\x07", nullptr},
    {"zip", "PK\x03\x04", nullptr},
};

static const struct packing *find_packing(const char *data, size_t len)
{
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        if (starts_with(data, len, packings[i].magic))
            return &packings[i];
    }
    return nullptr;
}

const char *ms_packing_name(const char *data, size_t len)
{
    const struct packing *packing = find_packing(data, len);
    return packing != nullptr ? packing->name : nullptr;
}

enum ms_status ms_unpack(GString *data, size_t max_len, struct ms_error *err)
{
    const struct packing *packing = find_packing(data->str, data->len);
    if (packing == nullptr)
        return MS_OK;
    if (packing->unpack == nullptr)
        return ms_fail(err, MS_INVALID, "it is packed with %s; only gzip and zstd can be read",
                       packing->name);

    g_autoptr(GString) plain = g_string_new(nullptr);
    const char *damage = packing->unpack(data, plain, max_len);
    if (plain->len > max_len)
        return ms_fail(err, MS_LIMIT, "it unpacks to more than %zu bytes", max_len);
    if (damage != nullptr)
        return ms_fail(err, MS_INVALID, "damaged %s data: %s", packing->name, damage);

    GString packed = *data;
    *data = *plain;
    *plain = packed;
    return MS_OK;
}
