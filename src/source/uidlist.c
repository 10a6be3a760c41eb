/* Version 1:  "1 UIDVALIDITY NEXTUID",           then lines of "UID NAME"
 * Version 3:  "3 VUIDVALIDITY NNEXTUID GGUID",   then lines of "UID [FIELD ...] :NAME"
 *
 * Dovecot appends records without updating NEXTUID, and replaces the file by renaming. So a reader
 * needs no lock, as long as it leaves out an unfinished last line. */
#include "source/uidlist.h"

#include "source/identity.h"
#include "source/lines.h"
#include "source/maildir_files.h"

enum {
    HEADER_MAX_BYTES = 1024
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

/* Returns the version, or 0 if the line is no header that we know. */
static unsigned parse_header(struct ms_line line, struct ms_uidlist *list)
{
    g_autofree char *text = g_strndup(line.text, MIN(line.len, HEADER_MAX_BYTES));
    g_auto(GStrv) fields = g_strsplit(text, " ", 0);
    unsigned version = g_strv_length(fields) >= 2 ? number_of(fields[0]) : 0;
    uint32_t next_uid = 0;
    if (version == 1 && fields[2] != NULL) {
        list->id.uidvalidity = number_of(fields[1]);
        next_uid = number_of(fields[2]);
    }
    for (size_t i = 1; version == 3 && fields[i] != NULL; i++) {
        if (fields[i][0] == 'V')
            list->id.uidvalidity = number_of(fields[i] + 1);
        else if (fields[i][0] == 'N')
            next_uid = number_of(fields[i] + 1);
        else if (fields[i][0] == 'G')
            set_guid(&list->id, fields[i] + 1);
    }
    list->last_uid = next_uid > 0 ? next_uid - 1 : 0;
    return list->id.uidvalidity != 0 ? version : 0;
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
        if (colon == NULL)
            return false;
        name = colon + 2;
    }
    *record_r = (struct ms_record){.uid = uid, .key = ms_maildir_key(name, (size_t)(end - name))};
    return true;
}

/* A line that cannot be parsed, or that repeats a UID, costs only its own message. */
static void read_records(struct ms_lines *lines, unsigned version, GArray *records,
                         struct ms_uidlist *list)
{
    bool ascending = true;
    struct ms_line line;
    for (uint32_t highest = 0; ms_lines_next(lines, &line);) {
        struct ms_record record;
        if (!line.finished || !parse_record(line, version, &record))
            continue;
        ascending = ascending && record.uid > highest;
        highest = MAX(highest, record.uid);
        list->last_uid = MAX(list->last_uid, highest);
        g_array_append_val(records, record);
    }
    if (!ascending)
        g_array_sort(records, ms_record_compare);
}

enum ms_status ms_uidlist_read(const struct ms_root *root, const char *path, GArray *records,
                               struct ms_uidlist *list_r, struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    enum ms_status status = ms_root_open(root, path, S_IFREG, &file, err);
    if (status != MS_OK)
        return status == MS_NOT_FOUND ? status : (err->status = MS_FAILED);

    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_file(&file.fd);
    if (records == NULL)
        lines.limit = HEADER_MAX_BYTES;
    *list_r = (struct ms_uidlist){0};
    struct ms_line header;
    unsigned version = ms_lines_next(&lines, &header) ? parse_header(header, list_r) : 0;
    if (version != 0 && records != NULL)
        read_records(&lines, version, records, list_r);

    if (lines.status != MS_OK)
        return ms_fail(err, MS_FAILED, "read %s/%s: %s", root->path, path, lines.error.text);
    if (version == 0)
        return ms_fail(err, MS_FAILED, "%s/%s does not start with a header of version 1 or 3",
                       root->path, path);
    if (list_r->id.guid[0] == '\0')
        ms_identity_derive_guid(&list_r->id, path);
    return MS_OK;
}
