#include "daemon/queue/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/scope.h"
#include "daemon/queue/journal_format.h"

constexpr GTimeSpan REPAIR_INTERVAL = 10 * G_TIME_SPAN_SECOND;

enum {
    /* How much the file may outgrow twice its live records. */
    SLACK_BYTES = 256 << 10,
    /* Daemons that share one directory. */
    SLOTS_MAX = 1024,
};

struct live_record {
    uint64_t serial;
    GString *bytes;
};

struct ms_journal {
    char *dir;
    char *path; /* NULL until it holds a slot */
    int lock;
    int fd; /* -1 while the file is not up to date */
    int64_t next_repair;
    size_t file_bytes;
    GHashTable *live; /* work -> struct live_record */
    size_t live_bytes;
    uint64_t next_serial;
};

static void live_record_free(void *data)
{
    struct live_record *record = data;
    g_string_free(record->bytes, TRUE);
    g_free(record);
}

struct ms_journal *ms_journal_new(const char *dir)
{
    struct ms_journal *journal = g_new(struct ms_journal, 1);
    *journal = (struct ms_journal){
        .dir = g_strdup(dir),
        .lock = -1,
        .fd = -1,
        .live = g_hash_table_new_full(nullptr, nullptr, nullptr, live_record_free),
    };
    return journal;
}

static enum ms_status write_anew(struct ms_journal *journal, struct ms_error *err)
{
    g_autoptr(GString) data = g_string_new(MS_JOURNAL_HEADER);
    GHashTableIter records;
    g_hash_table_iter_init(&records, journal->live);
    for (void *value; g_hash_table_iter_next(&records, nullptr, &value);) {
        const GString *bytes = ((const struct live_record *)value)->bytes;
        g_string_append_len(data, bytes->str, (gssize)bytes->len);
    }
    g_autofree char *draft = g_strconcat(journal->path, ".tmp", nullptr);
    MS_AUTO_FD int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return ms_fail_errno(err, "create %s", draft);
    MS_TRY(ms_write_all(fd, data->str, data->len, draft, err));
    if (rename(draft, journal->path) < 0)
        return ms_fail_errno(err, "replace %s", journal->path);
    journal->fd = g_steal_fd(&fd);
    journal->file_bytes = data->len;
    return MS_OK;
}

static void report_fault(struct ms_journal *journal, const struct ms_error *err)
{
    ms_metric_count(MS_METRIC_JOURNAL_ERRORS);
    ms_log(MS_LOG_WARN, "queued work may not survive a restart", "error", err->text, nullptr);
    ms_close_fd(&journal->fd);
    journal->next_repair = g_get_monotonic_time() + REPAIR_INTERVAL;
}

static void rewrite(struct ms_journal *journal)
{
    ms_close_fd(&journal->fd); /* first, as there may be no other descriptor to be had */
    struct ms_error err;
    if (write_anew(journal, &err) != MS_OK)
        report_fault(journal, &err);
}

void ms_journal_free(struct ms_journal **journal_p)
{
    struct ms_journal *journal = g_steal_pointer(journal_p);
    if (journal == nullptr)
        return;
    if (journal->path != nullptr)
        rewrite(journal);
    ms_close_fd(&journal->fd);
    ms_close_fd(&journal->lock);
    g_hash_table_unref(journal->live);
    g_free(journal->path);
    g_free(journal->dir);
    g_free(journal);
}

/* The live records already reflect it. */
static void append(struct ms_journal *journal, const GString *record)
{
    if (journal->path == nullptr ||
        (journal->fd < 0 && g_get_monotonic_time() < journal->next_repair))
        return;
    struct ms_error err;
    journal->file_bytes += record->len;
    if (journal->fd < 0 || journal->file_bytes > 2 * journal->live_bytes + SLACK_BYTES)
        rewrite(journal);
    else if (ms_write_all(journal->fd, record->str, record->len, journal->path, &err) != MS_OK)
        report_fault(journal, &err);
}

void ms_journal_put(struct ms_journal *journal, const void *work,
                    const struct ms_journal_entry *entry)
{
    struct live_record *record = g_hash_table_lookup(journal->live, work);
    if (record == nullptr) {
        record = g_new(struct live_record, 1);
        *record = (struct live_record){journal->next_serial++, g_string_new(nullptr)};
        g_hash_table_insert(journal->live, (void *)work, record);
    }
    g_autoptr(GString) before = record->bytes;
    record->bytes = ms_journal_record(record->serial, entry);
    journal->live_bytes += record->bytes->len - before->len;
    if (!g_string_equal(before, record->bytes))
        append(journal, record->bytes);
}

void ms_journal_drop(struct ms_journal *journal, const void *work)
{
    const struct live_record *record = g_hash_table_lookup(journal->live, work);
    if (record == nullptr)
        return;
    g_autoptr(GString) ending = ms_journal_record(record->serial, nullptr);
    journal->live_bytes -= record->bytes->len;
    g_hash_table_remove(journal->live, work);
    append(journal, ending);
}

static char *slot_file(const struct ms_journal *journal, unsigned slot, const char *extension)
{
    return g_strdup_printf("%s/%u.%s", journal->dir, slot, extension);
}

/* MS_BUSY: a live daemon has the slot. MS_NOT_FOUND: neither it nor any later one was ever used. */
static enum ms_status lock_slot(const struct ms_journal *journal, unsigned slot, bool create,
                                int *fd_r, struct ms_error *err)
{
    g_autofree char *path = slot_file(journal, slot, "lock");
    *fd_r = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
    if (*fd_r < 0)
        return !create && errno == ENOENT ? MS_NOT_FOUND : ms_fail_errno(err, "open %s", path);
    if (flock(*fd_r, LOCK_EX | LOCK_NB) == 0)
        return MS_OK;
    return errno == EWOULDBLOCK ? MS_BUSY : ms_fail_errno(err, "lock %s", path);
}

/* The first slot becomes ours. A later one's file goes once ours holds its work. */
static void take_over(struct ms_journal *journal, unsigned slot, int *lock,
                      ms_journal_visitor *visit, void *context)
{
    g_autofree char *path = slot_file(journal, slot, "journal");
    struct ms_error err;
    if (ms_journal_read(path, visit, context, &err) != MS_OK)
        ms_log(MS_LOG_WARN, "some queued work is lost", "error", err.text, nullptr);
    if (journal->path == nullptr) {
        journal->path = g_steal_pointer(&path);
        journal->lock = g_steal_fd(lock);
        rewrite(journal);
    } else if (journal->fd >= 0) {
        unlink(path);
    }
}

static enum ms_status take_free_slots(struct ms_journal *journal, ms_journal_visitor *visit,
                                      void *context, struct ms_error *err)
{
    MS_TRY(ms_make_dirs(journal->dir, err));
    for (unsigned slot = 0; slot < SLOTS_MAX; slot++) {
        MS_AUTO_FD int lock = -1;
        enum ms_status status = lock_slot(journal, slot, journal->path == nullptr, &lock, err);
        if (status == MS_OK)
            take_over(journal, slot, &lock, visit, context);
        else if (status != MS_BUSY)
            return ms_allow_missing(status);
    }
    return ms_fail(err, MS_LIMIT, "too many daemons use %s", journal->dir);
}

void ms_journal_start(struct ms_journal *journal, ms_journal_visitor *visit, void *context)
{
    struct ms_error err;
    if (take_free_slots(journal, visit, context, &err) != MS_OK)
        report_fault(journal, &err);
    guint count = g_hash_table_size(journal->live);
    if (count > 0)
        ms_log(MS_LOG_INFO, "resuming queued work", "jobs", MS_LOG_NUMBER(count), nullptr);
}
