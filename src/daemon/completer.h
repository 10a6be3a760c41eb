/* Has one worker of its own complete the messages that were indexed without an attachment, so that
 * no delivery, pass or search waits behind a decoder. Users take turns. A user's work is never
 * dropped: while it gets nowhere, it is tried at growing intervals. */
#pragma once

#include "daemon/indexer.h"
#include "daemon/queue/journal.h"

struct ms_completer;

/* The indexer gets the other followup work. Starts no worker if no decoder is configured. */
struct ms_completer *ms_completer_new(struct event_base *base, const struct ms_config *config,
                                      struct ms_indexer *indexer, struct ms_journal *journal);
void ms_completer_free(struct ms_completer **completer);
struct ms_pool *ms_completer_pool(const struct ms_completer *completer);

void ms_completer_add(struct ms_completer *completer, const char *user);
