#include "office.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/scope.h"
#include "decoder/settings.h"
#include "formats.h"

enum {
    /* Of all members together. Nothing else is inflated, and no archive inside the archive. */
    MAX_XML_BYTES = 256 << 20,
    PIECE_BYTES = 256 << 10,
};

struct reader {
    int fd;
    struct document document;
    char *piece;
    size_t xml_bytes;
    struct ms_error damage; /* the last that was met */
};

typedef struct archive zip_archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_archive, archive_read_free)

static bool may_go_on(const struct reader *reader, const GString *out)
{
    return reader->xml_bytes <= MAX_XML_BYTES && out->len < MS_DECODER_MAX_TEXT;
}

static void note_bad_archive(struct reader *reader, struct archive *zip)
{
    const char *cause = archive_error_string(zip);
    ms_error_set(&reader->damage, MS_INVALID, "bad archive: %s",
                 cause != nullptr ? cause : "damaged");
}

static void read_member(struct reader *reader, struct archive *zip, const struct xml_rules *rules,
                        GString *out)
{
    MS_AUTO(xml_text_free) struct xml_text *xml = xml_text_new(rules, &reader->document, out);
    for (ssize_t len = 1; len > 0 && may_go_on(reader, out);) {
        len = archive_read_data(zip, reader->piece, PIECE_BYTES);
        if (len < 0) {
            note_bad_archive(reader, zip);
            return;
        }
        reader->xml_bytes += (size_t)len;
        if (xml_text_feed(xml, reader->piece, (size_t)len, &reader->damage) != MS_OK)
            return;
    }
}

/* A bad member costs that member alone. */
static void read_members(struct reader *reader,
                         const struct xml_rules *(*rules_for)(const char *member), GString *out)
{
    g_autoptr(zip_archive) zip = archive_read_new();
    archive_read_support_format_zip(zip);
    lseek(reader->fd, 0, SEEK_SET);
    int status = archive_read_open_fd(zip, reader->fd, PIECE_BYTES);
    for (struct archive_entry *entry; status >= ARCHIVE_WARN && may_go_on(reader, out);) {
        status = archive_read_next_header(zip, &entry);
        if (status == ARCHIVE_EOF)
            return;
        const char *name = status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : nullptr;
        const struct xml_rules *rules = name != nullptr ? rules_for(name) : nullptr;
        if (rules != nullptr)
            read_member(reader, zip, rules, out);
    }
    if (status < ARCHIVE_WARN)
        note_bad_archive(reader, zip);
}

/* XML cannot keep a CR, so Excel writes one within a cell like this. */
static void restore_line_ends(GString *text)
{
    static const char escape[] = "_x000D_";
    for (char *at = text->str; (at = strstr(at, escape)) != nullptr; at += strlen(escape))
        memset(at, ' ', strlen(escape));
}

enum ms_status office_read(int fd, GString *text, struct ms_error *err)
{
    g_autoptr(GString) strings = g_string_new(nullptr);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree char *piece = g_malloc(PIECE_BYTES);
    struct reader reader = {
        fd, {.text = text, .strings = strings, .starts = starts}, .piece = piece};
    read_members(&reader, rules_for_strings, strings);
    read_members(&reader, rules_for_text, text);
    restore_line_ends(text);
    if (reader.xml_bytes > MAX_XML_BYTES)
        return ms_fail(err, MS_LIMIT, "it holds more than %d MiB of XML", MAX_XML_BYTES >> 20);
    *err = reader.damage;
    return err->status;
}
