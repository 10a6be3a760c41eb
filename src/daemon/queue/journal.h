/* Queued work on disk, so that a restart resumes it. Nothing is synced: the journal outlasts the
 * daemon's death, and after a power cut the next request or sweep finds what it missed.
 *
 * Each daemon locks the first free "N.lock" in the directory and writes only "N.journal". It takes
 * over every journal whose lock is free. A journal is "mailseek queue 1\n" and then records:
 *
 *   record  varint length, body, u32 low bits of XXH3(body); reading stops at a damaged one
 *   body    varint serial; then, unless the work has ended: varint kind, varint bulk,
 *           varint max UID, varint max backlog, varint UIDVALIDITY; user, folder and GUID, each
 *           with its length
 *
 * The last record of a serial counts. The file is rewritten once most of it is outdated. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"

/* These numbers are stored. */
enum ms_journal_kind {
    MS_JOURNAL_PASS = 1,
    MS_JOURNAL_TIDY = 2,
    MS_JOURNAL_COMPLETE = 3,
};

struct ms_journal_entry {
    enum ms_journal_kind kind;
    const char *user;
    struct ms_mailbox_ref mailbox; /* of a pass, as are the next three */
    uint32_t max_uid;
    bool bulk;
    uint32_t max_backlog;
};

struct ms_journal;

/* It keeps its entries in memory until it is started. */
struct ms_journal *ms_journal_new(const char *dir);
void ms_journal_free(struct ms_journal **journal);

typedef void ms_journal_visitor(void *context, const struct ms_journal_entry *entry);

/* Visits the work that ended daemons have left, oldest first; the visitor puts what it takes on.
 * Then writes the file. Disk faults, now or later, are logged and stop no work. */
void ms_journal_start(struct ms_journal *journal, ms_journal_visitor *visit, void *context);

/* `work` is any pointer that stands for the entry until it is dropped. Each costs one write(2). */
void ms_journal_put(struct ms_journal *journal, const void *work,
                    const struct ms_journal_entry *entry);
void ms_journal_drop(struct ms_journal *journal, const void *work);
