/* Version 1:  "1 UIDVALIDITY NEXTUID",           then lines of "UID NAME"
 * Version 3:  "3 VUIDVALIDITY NNEXTUID GGUID",   then lines of "UID [FIELD ...] :NAME"
 *
 * Dovecot appends records without updating NEXTUID, and replaces the file by renaming. So a reader
 * needs no lock, as long as it leaves out an unfinished last line. */
#include "source/uidlist.h"

#include "source/identity.h"
#include "source/lines.h"
#include "source/maildir_subdir.h"

enum {
    HEADER_MAX_BYTES = 1024
};

struct header {
    unsigned version;
    struct ms_mailbox_id id;
    uint32_t last_uid;
};

/* Takes the digits at *text. Returns 0 if there are none or too many. */
static uint32_t take_number(const char **text, const char *end)
{
    uint64_t number = 0;
    for (; *text < end && g_ascii_isdigit(**text); (*text)++) {
        number = number * 10 + (uint64_t)(**text - '0');
        if (number > UINT32_MAX)
            return 0;
    }
    return (uint32_t)number;
}

static uint32_t number_of(const char *text)
{
    const char *end = text + strlen(text);
    uint32_t number = take_number(&text, end);
    return text == end ? number : 0;
}

static void set_guid(struct ms_mailbox_id *id, const char *hex)
{
    if (strlen(hex) != MS_GUID_LEN || strspn(hex, "0123456789abcdefABCDEF") != MS_GUID_LEN)
        return;
    for (size_t i = 0; i < MS_GUID_LEN; i++)
        id->guid[i] = g_ascii_tolower(hex[i]);
}

/* Returns false if the line is no header that we know. */
static bool parse_header(struct ms_line line, struct header *header)
{
    g_autofree char *text = g_strndup(line.text, MIN(line.len, HEADER_MAX_BYTES));
    g_auto(GStrv) fields = g_strsplit(text, " ", 0);
    unsigned version = g_strv_length(fields) >= 2 ? number_of(fields[0]) : 0;
    uint32_t next_uid = 0;
    if (version == 1 && fields[2] != nullptr) {
        header->id.uidvalidity = number_of(fields[1]);
        next_uid = number_of(fields[2]);
    }
    for (size_t i = 1; version == 3 && fields[i] != nullptr; i++) {
        if (fields[i][0] == 'V')
            header->id.uidvalidity = number_of(fields[i] + 1);
        else if (fields[i][0] == 'N')
            next_uid = number_of(fields[i] + 1);
        else if (fields[i][0] == 'G')
            set_guid(&header->id, fields[i] + 1);
    }
    header->last_uid = next_uid > 0 ? next_uid - 1 : 0;
    header->version = version;
    return header->id.uidvalidity != 0;
}

static bool parse_record(struct ms_line line, unsigned version, struct ms_record *record_r)
{
    const char *next = line.text;
    const char *end = line.text + line.len;
    uint32_t uid = take_number(&next, end);
    if (uid == 0 || next == end || *next != ' ')
        return false;

    const char *name = next + 1;
    if (version == 3) {
        const char *colon = memmem(next, (size_t)(end - next), " :", 2);
        if (colon == nullptr)
            return false;
        name = colon + 2;
    }
    *record_r = (struct ms_record){.uid = uid, .key = ms_maildir_key(name, (size_t)(end - name))};
    return true;
}

static enum ms_status check_lines(const struct ms_uidlist *list, const struct ms_lines *lines,
                                  struct ms_error *err)
{
    if (lines->status == MS_OK)
        return MS_OK;
    return ms_fail(err, MS_FAILED, "read %s/%s: %s", list->root->path, list->path,
                   lines->error.text);
}

static enum ms_status open_list(const struct ms_uidlist *list, struct ms_open_file *file_r,
                                struct header *header_r, struct ms_error *err)
{
    enum ms_status status = ms_root_open(list->root, list->path, S_IFREG, file_r, err);
    if (status != MS_OK)
        return status == MS_NOT_FOUND ? status : (err->status = MS_FAILED);

    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_file(&file_r->fd);
    lines.limit = HEADER_MAX_BYTES;
    *header_r = (struct header){};
    struct ms_line line;
    bool is_known = ms_lines_next(&lines, &line) && parse_header(line, header_r);
    MS_TRY(check_lines(list, &lines, err));
    if (!is_known)
        return ms_fail(err, MS_FAILED, "%s/%s does not start with a header of version 1 or 3",
                       list->root->path, list->path);
    if (header_r->id.guid[0] == '\0')
        ms_identity_derive_guid(&header_r->id, list->path);
    return MS_OK;
}

enum ms_status ms_uidlist_identify(const struct ms_uidlist *list, struct ms_mailbox_id *id_r,
                                   struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    struct header header;
    MS_TRY(open_list(list, &file, &header, err));
    *id_r = header.id;
    return MS_OK;
}

/* A line that cannot be parsed, or that repeats a UID, costs only its own message. */
enum ms_status ms_uidlist_read(struct ms_uidlist *list, struct ms_roster *roster,
                               struct ms_mailbox_id *id_r, struct ms_error *err)
{
    struct ms_bookmark bookmark = list->bookmark;
    list->bookmark = (struct ms_bookmark){};
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    struct header header;
    MS_TRY(open_list(list, &file, &header, err));

    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_file(&file.fd);
    uint64_t start = lines.offset = ms_bookmark_resume(&bookmark, &file);
    uint64_t end = start;
    g_autoptr(GArray) records = ms_records_new();
    for (struct ms_line line; ms_lines_next(&lines, &line);) {
        struct ms_record record;
        if (line.finished && end > 0 && parse_record(line, header.version, &record))
            g_array_append_val(records, record);
        if (line.finished)
            end = line.end;
    }
    MS_TRY(check_lines(list, &lines, err));

    if (start == 0)
        ms_roster_empty(roster);
    ms_roster_add(roster, records);
    ms_bookmark_set(&list->bookmark, &file, end);
    guint count = roster->records->len;
    list->last_uid =
        MAX(header.last_uid, count > 0 ? ms_records_at(roster->records, count - 1)->uid : 0);
    *id_r = header.id;
    return MS_OK;
}
