#include "source/gzip_reader.h"

#include <zlib.h>

#include "source/root.h"

enum {
    CHUNK_BYTES = 32 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_FIRST_BYTE = 0x1f,
    /* Each takes 40 KB. When they run out, every other one goes and the spacing doubles. */
    MAX_BOOKMARKS = 128,
    FIRST_SPACING_BYTES = 256 << 10,
};

struct position {
    z_stream stream;
    uint64_t in;  /* the offset in the file of the next byte to decompress */
    uint64_t out; /* the offset in the content of the next byte to come */
    bool member_ended;
};

struct ms_gzip_reader {
    int fd;
    struct position *now;
    GPtrArray *bookmarks; /* of struct position, ascending; the first is the start */
    uint64_t spacing;
    Bytef input[CHUNK_BYTES];
    char skipped[CHUNK_BYTES];
};

static void position_free(void *data)
{
    inflateEnd(&((struct position *)data)->stream);
    g_free(data);
}

static void require_memory(int result)
{
    if (result != Z_OK)
        g_error("zlib: %s", zError(result));
}

static struct position *position_copy(struct position *from)
{
    struct position *copy = g_memdup2(from, sizeof *from);
    require_memory(inflateCopy(&copy->stream, &from->stream));
    copy->stream.avail_in = 0;
    return copy;
}

struct ms_gzip_reader *ms_gzip_reader_new(int fd)
{
    struct ms_gzip_reader *reader = g_new(struct ms_gzip_reader, 1);
    reader->fd = fd;
    reader->now = g_new0(struct position, 1);
    require_memory(inflateInit2(&reader->now->stream, GZIP_WINDOW_BITS));
    reader->bookmarks = g_ptr_array_new_with_free_func(position_free);
    g_ptr_array_add(reader->bookmarks, position_copy(reader->now));
    reader->spacing = FIRST_SPACING_BYTES;
    return reader;
}

void ms_gzip_reader_free(struct ms_gzip_reader **reader)
{
    if (*reader == nullptr)
        return;
    position_free((*reader)->now);
    g_ptr_array_unref((*reader)->bookmarks);
    g_clear_pointer(reader, g_free);
}

static void add_bookmark_if_due(struct ms_gzip_reader *reader)
{
    GPtrArray *bookmarks = reader->bookmarks;
    const struct position *last = bookmarks->pdata[bookmarks->len - 1];
    if (reader->now->out < last->out + reader->spacing)
        return;
    if (bookmarks->len == MAX_BOOKMARKS) {
        for (guint i = 1; i < bookmarks->len; i++)
            g_ptr_array_remove_index(bookmarks, i);
        reader->spacing *= 2;
    }
    g_ptr_array_add(bookmarks, position_copy(reader->now));
}

/* Moves to the nearest known position at or before the offset. */
static void approach(struct ms_gzip_reader *reader, uint64_t offset)
{
    guint index = reader->bookmarks->len - 1;
    while (((struct position *)reader->bookmarks->pdata[index])->out > offset)
        index--;
    struct position *nearest = reader->bookmarks->pdata[index];
    if (reader->now->out > offset || reader->now->out < nearest->out) {
        position_free(reader->now);
        reader->now = position_copy(nearest);
    }
}

/* Decompresses up to `len` bytes, and maybe none. MS_NOT_FOUND is the end of the content. */
static enum ms_status step(struct ms_gzip_reader *reader, char *data, size_t len,
                           struct ms_error *err)
{
    struct position *now = reader->now;
    z_stream *stream = &now->stream;
    if (stream->avail_in == 0) {
        size_t got;
        MS_TRY(ms_read_range(&reader->fd, (char *)reader->input, CHUNK_BYTES, now->in, &got, err));
        stream->next_in = reader->input;
        stream->avail_in = (uInt)got;
    }
    if (now->member_ended) {
        /* Archives grow by whole gzip members. Anything else after one is padding. */
        if (stream->avail_in == 0 || stream->next_in[0] != GZIP_FIRST_BYTE)
            return MS_NOT_FOUND;
        inflateReset(stream);
    }

    uInt available = stream->avail_in;
    stream->next_out = (Bytef *)data;
    stream->avail_out = (uInt)len;
    int result = inflate(stream, Z_NO_FLUSH);
    now->in += available - stream->avail_in;
    now->out += len - stream->avail_out;
    now->member_ended = result == Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END)
        return ms_fail(err, MS_INVALID, "damaged gzip data: %s",
                       stream->msg != nullptr ? stream->msg : "it ends early");
    add_bookmark_if_due(reader);
    return MS_OK;
}

enum ms_status ms_gzip_reader_read(struct ms_gzip_reader *reader, char *data, size_t len,
                                   uint64_t offset, size_t *len_r, struct ms_error *err)
{
    approach(reader, offset);
    const struct position *now = reader->now;
    enum ms_status status = MS_OK;
    while (status == MS_OK && now->out < offset)
        status = step(reader, reader->skipped, MIN(offset - now->out, CHUNK_BYTES), err);
    while (status == MS_OK && now->out < offset + len)
        status = step(reader, data + (now->out - offset), offset + len - now->out, err);
    *len_r = now->out > offset ? now->out - offset : 0;
    return status == MS_NOT_FOUND ? MS_OK : status;
}
