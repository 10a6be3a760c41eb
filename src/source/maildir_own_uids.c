#include "source/maildir_own_uids.h"

#include <stdlib.h>

enum {
    /* The files that a listing checks for new content, as a stat() of each would be too slow. */
    SAMPLE_FILES = 256
};

struct file {
    uint64_t key;
    const char *name;
};

struct newcomers {
    const struct ms_roster *roster;
    GArray *files;
};

/* Names start with the time of delivery, in numbers that are not padded. */
static int compare_delivery(const void *left, const void *right)
{
    const char *a = ((const struct file *)left)->name;
    const char *b = ((const struct file *)right)->name;
    for (;; a++, b++) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            char *a_end;
            char *b_end;
            unsigned long long a_number = strtoull(a, &a_end, 10);
            unsigned long long b_number = strtoull(b, &b_end, 10);
            if (a_number != b_number)
                return a_number < b_number ? -1 : 1;
            a = a_end;
            b = b_end;
        }
        if (*a != *b || *a == '\0')
            return (unsigned char)*a - (unsigned char)*b;
    }
}

static void note_if_new(void *context, uint64_t key, const char *name)
{
    const struct newcomers *newcomers = context;
    if (ms_roster_uid(newcomers->roster, key) == 0)
        g_array_append_val(newcomers->files, ((struct file){key, name}));
}

/* Records with UID 0 for the files that have none, in order of delivery. */
static GArray *find_newcomers(struct ms_maildir_files *files, const struct ms_roster *roster)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct file));
    ms_maildir_files_each_changed(files, note_if_new, &(struct newcomers){roster, found});
    g_array_sort(found, compare_delivery);
    GArray *records = ms_records_new();
    for (guint i = 0; i < found->len; i++) {
        struct ms_record record = {.key = g_array_index(found, struct file, i).key};
        ms_maildir_files_measure(files, &record);
        g_array_append_val(records, record);
    }
    return records;
}

/* Archives keep whole seconds, so a file that was restored from one counts as the same. */
static bool is_rewritten(const struct ms_record *before, const struct ms_record *now)
{
    uint64_t whole_seconds = before->offset - before->offset % MS_NS_PER_SEC;
    return before->offset != 0 && (now->len != before->len ||
                                   (now->offset != before->offset && now->offset != whole_seconds));
}

/* Takes the UID from the record if its file has new content, and returns whether it has. */
static bool renew_if_rewritten(struct ms_maildir_files *files, struct ms_record *record)
{
    struct ms_record now = {.len = record->len, .offset = record->offset, .key = record->key};
    ms_maildir_files_measure(files, &now);
    if (!is_rewritten(record, &now))
        return false;
    *record = now;
    return true;
}

static bool sample_is_rewritten(struct ms_maildir_files *files, const GArray *records)
{
    for (guint i = 0; i < records->len; i += 1 + records->len / SAMPLE_FILES) {
        struct ms_record copy = *ms_records_at(records, i);
        if (renew_if_rewritten(files, &copy))
            return true;
    }
    return false;
}

static bool some_have_left(const struct ms_maildir_files *files, const GArray *records)
{
    for (guint i = 0; i < records->len; i++) {
        if (ms_maildir_files_name(files, ms_records_at(records, i)->key) == nullptr)
            return true;
    }
    return false;
}

/* Writes the map anew, unless that would only add to it. */
static enum ms_status revise_map(struct ms_uid_map *map, struct ms_maildir_files *files,
                                 GArray *added, bool check_all, struct ms_error *err)
{
    g_autoptr(GArray) kept = ms_records_new();
    bool rewritten = false;
    for (guint i = 0; i < map->records->len; i++) {
        struct ms_record record = *ms_records_at(map->records, i);
        if (ms_maildir_files_name(files, record.key) == nullptr)
            continue;
        rewritten |= check_all && renew_if_rewritten(files, &record);
        g_array_append_val(kept, record);
    }
    struct ms_scan_mark mark = {.repairs = map->header.mark.repairs + rewritten};
    if (kept->len == map->records->len && !rewritten)
        return ms_uid_map_append(map, added, mark, err);
    g_array_append_vals(kept, added->data, added->len);
    return ms_uid_map_replace(map, kept, mark, err);
}

static void copy_to_roster(struct ms_own_uids *own, struct ms_roster *roster)
{
    if (own->edition != own->map.edition)
        ms_roster_empty(roster);
    own->edition = own->map.edition;
    g_autoptr(GArray) appended = ms_records_new();
    for (guint i = roster->records->len; i < own->map.records->len; i++)
        g_array_append_vals(appended, ms_records_at(own->map.records, i), 1);
    ms_roster_add(roster, appended);
}

static enum ms_status update_map(struct ms_own_uids *own, struct ms_maildir_files *files,
                                 struct ms_roster *roster, bool thorough, struct ms_error *err)
{
    struct ms_uid_map *map = &own->map;
    MS_TRY(ms_uid_map_lock(map, err));
    MS_TRY(ms_maildir_files_scan(files, err));
    copy_to_roster(own, roster);

    g_autoptr(GArray) changed = ms_roster_changed(roster);
    g_autoptr(GArray) added = find_newcomers(files, roster);
    bool check_all = thorough || sample_is_rewritten(files, map->records) ||
                     (!roster->changes->all && sample_is_rewritten(files, changed));
    if (check_all || some_have_left(files, changed))
        return revise_map(map, files, added, check_all, err);
    return ms_uid_map_append(map, added, map->header.mark, err);
}

enum ms_status ms_own_uids_assign(struct ms_own_uids *own, struct ms_maildir_files *files,
                                  struct ms_roster *roster, bool thorough, struct ms_error *err)
{
    enum ms_status status = update_map(own, files, roster, thorough, err);
    ms_uid_map_unlock(&own->map);
    if (status == MS_OK)
        copy_to_roster(own, roster);
    return status;
}
