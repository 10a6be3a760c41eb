/* The target for an IMAP server's responses. This file stands in for source/imap/stream.c, which
 * the linker then leaves out, so the input is the server and no socket is ever opened. */
#include "fuzz/fuzz.h"
#include "source/imap/fetch.h"
#include "source/imap/mailbox.h"

struct ms_imap_stream {
    struct ms_reader input;
    char tag[16]; /* of the last command; a line that starts with "$" gets it */
};

enum ms_status ms_imap_stream_open(const char *server, const struct ms_imap_settings *,
                                   struct ms_imap_stream **, struct ms_error *err)
{
    return ms_fail(err, MS_FAILED, "a fuzzer does not connect to %s", server);
}

void ms_imap_stream_close(struct ms_imap_stream **stream)
{
    *stream = nullptr;
}

void ms_imap_stream_begin(struct ms_imap_stream *, [[maybe_unused]] size_t max_bytes)
{
}

bool ms_imap_stream_timed_out(const struct ms_imap_stream *)
{
    return false;
}

enum ms_status ms_imap_stream_write(struct ms_imap_stream *stream, const char *text,
                                    struct ms_error *)
{
    g_strlcpy(stream->tag, text, MIN(strcspn(text, " ") + 1, sizeof stream->tag));
    return MS_OK;
}

enum ms_status ms_imap_stream_read(struct ms_imap_stream *stream, size_t len, GString *out,
                                   struct ms_error *err)
{
    struct ms_bytes bytes = ms_read_fixed(&stream->input, len);
    if (stream->input.failed)
        return ms_fail(err, MS_FAILED, "the input has ended");
    g_string_append_len(out, (const char *)bytes.data, (gssize)bytes.len);
    return MS_OK;
}

enum ms_status ms_imap_stream_read_line(struct ms_imap_stream *stream, GString *out,
                                        struct ms_error *err)
{
    struct ms_reader *input = &stream->input;
    const uint8_t *end = memchr(input->next, '\n', (size_t)(input->end - input->next));
    if (end == nullptr)
        return ms_fail(err, MS_FAILED, "the input has ended");
    if (*input->next == '$') {
        g_string_append(out, stream->tag);
        input->next++;
    }
    return ms_imap_stream_read(stream, (size_t)(end + 1 - input->next), out, err);
}

static enum ms_status converse(struct ms_imap_session *session, struct ms_listing *listing,
                               struct ms_error *err)
{
    MS_AUTO(ms_folder_table_free) struct ms_folder_table *folders = nullptr;
    MS_TRY(ms_imap_list_folders(session, &folders, err));
    struct ms_imap_state state;
    MS_TRY(ms_imap_ask_state(session, "INBOX", &state, err));
    MS_TRY(ms_imap_list_uids(session, "INBOX", listing, err));
    MS_AUTO(ms_imap_fetcher_clear) struct ms_imap_fetcher fetcher;
    ms_imap_fetcher_init(&fetcher);
    ms_uids_add_range(&fetcher.expected, 1, 2);
    return ms_imap_fetcher_fetch(&fetcher, session, 1, err);
}

void fuzz_imap(struct ms_bytes input)
{
    struct ms_imap_stream stream = {.input = ms_reader_of(input)};
    MS_AUTO(ms_imap_session_close) struct ms_imap_session *session = ms_imap_session_new(&stream);
    struct ms_listing listing = {};
    struct ms_error err;
    (void)converse(session, &listing, &err);
    ms_uids_clear(&listing.uids);
    g_clear_pointer(&listing.flags, g_hash_table_unref);
}
