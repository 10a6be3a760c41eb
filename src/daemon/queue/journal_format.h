/* The journal's bytes, which journal.h describes. */
#pragma once

#include "daemon/queue/journal.h"

#define MS_JOURNAL_HEADER "mailseek queue 1\n"

/* With no entry, the record ends the serial's work. The caller owns it. */
GString *ms_journal_record(uint64_t serial, const struct ms_journal_entry *entry);

/* Visits the file's unfinished work, oldest first. A missing file has none. */
enum ms_status ms_journal_read(const char *path, ms_journal_visitor *visit, void *context,
                               struct ms_error *err);
