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
            letters->uids['a' + number] == nullptr)
            letters->uids['a' + number] = ms_flags_uids(flags, rest + 1);
    }
    if (lines.status == MS_OK)
        return MS_OK;
    *err = lines.error;
    return ms_error_prefix(err, "read %s/%s", root->path, path);
}

GHashTable *ms_maildir_flags_of(GHashTable *flags, const struct ms_uids *uids)
{
    GHashTable *copy = ms_flags_new();
    if (flags == nullptr || uids->count == 0)
        return copy;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, flags);
    for (void *name, *flagged; g_hash_table_iter_next(&iter, &name, &flagged);) {
        struct ms_uids *kept = ms_flags_uids(copy, name);
        *kept = ms_uids_copy(flagged);
        ms_uids_intersect(kept, uids);
    }
    return copy;
}

static const char *letters_of(const char *name)
{
    const char *flags = ms_maildir_name_flags(name, strlen(name));
    return flags[0] != '\0' && flags[1] == '2' && flags[2] == ',' ? flags + 3 : "";
}

static void unite_flag(void *name, void *uids, void *flags)
{
    ms_uids_unite(ms_flags_uids(flags, name), uids);
}

enum ms_status ms_maildir_flags_add(GHashTable *flags, const struct ms_maildir_files *files,
                                    const GArray *records, const struct ms_root *root,
                                    const char *keywords_path, struct ms_error *err)
{
    static const char *const standard[][2] = {
        {"D", "\\Draft"},    {"F", "\\Flagged"}, {"P", "$Forwarded"},
        {"R", "\\Answered"}, {"S", "\\Seen"},    {"T", "\\Deleted"},
    };
    /* Apart at first, as a set grows quickly only at its end. */
    g_autoptr(GHashTable) added = ms_flags_new();
    struct letters letters = {};
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
        letters.uids[(unsigned char)standard[i][0][0]] = ms_flags_uids(added, standard[i][1]);
    MS_TRY(read_keywords(root, keywords_path, added, &letters, err));

    for (guint i = 0; i < records->len; i++) {
        const struct ms_record *record = ms_records_at(records, i);
        for (const char *next = letters_of(ms_maildir_files_name(files, record->key));
             *next != '\0' && *next != ','; next++) {
            if (letters.uids[(unsigned char)*next] != nullptr)
                ms_uids_add(letters.uids[(unsigned char)*next], record->uid);
        }
    }
    g_hash_table_foreach(added, unite_flag, flags);
    return MS_OK;
}
