#include "source/maildir_flags.h"

#include "base/flags.h"
#include "proto/line.h"
#include "source/lines.h"

enum {
    KEYWORD_COUNT = 'z' - 'a' + 1
};

/* The set that each letter stands for, or NULL. */
struct letters {
    struct ms_uids *uids[UCHAR_MAX + 1];
};

/* Each line is a keyword's number, a space and its name. */
static enum ms_status read_keywords(const struct ms_root *root, const char *path, GHashTable *flags,
                                    struct letters *letters, struct ms_error *err)
{
    MS_AUTO(ms_open_file_close) struct ms_open_file file = MS_OPEN_FILE_INIT;
    enum ms_status status = ms_root_open(root, path, S_IFREG, &file, err);
    if (status != MS_OK)
        return status == MS_FAILED ? status : MS_OK;
    MS_AUTO(ms_lines_clear) struct ms_lines lines = ms_lines_of_file(&file.fd);
    for (struct ms_line line; ms_lines_next(&lines, &line);) {
        g_autofree char *text = g_strndup(line.text, line.len);
        const char *rest = text;
        uint64_t number;
        if (ms_number_take(&rest, KEYWORD_COUNT - 1, &number) && *rest == ' ' &&
            letters->uids['a' + number] == NULL)
            letters->uids['a' + number] = ms_flags_uids(flags, rest + 1);
    }
    if (lines.status == MS_OK)
        return MS_OK;
    *err = lines.error;
    return ms_error_prefix(err, "read %s/%s", root->path, path);
}

enum ms_status ms_maildir_flags_list(const struct ms_maildir_files *files, const GArray *records,
                                     const struct ms_root *root, const char *keywords_path,
                                     struct ms_listing *listing, struct ms_error *err)
{
    static const char *const standard[][2] = {
        {"D", "\\Draft"},    {"F", "\\Flagged"}, {"P", "$Forwarded"},
        {"R", "\\Answered"}, {"S", "\\Seen"},    {"T", "\\Deleted"},
    };
    g_clear_pointer(&listing->flags, g_hash_table_unref);
    listing->flags = ms_flags_new();
    struct letters letters = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
        letters.uids[(unsigned char)standard[i][0][0]] =
            ms_flags_uids(listing->flags, standard[i][1]);
    MS_TRY(read_keywords(root, keywords_path, listing->flags, &letters, err));

    for (guint i = 0; i < records->len; i++) {
        const struct ms_record *record = ms_records_at(records, i);
        for (const char *next = ms_maildir_files_letters(files, record->key);
             *next != '\0' && *next != ','; next++) {
            if (letters.uids[(unsigned char)*next] != NULL)
                ms_uids_add(letters.uids[(unsigned char)*next], record->uid);
        }
    }
    return MS_OK;
}
