/* The flags and keywords of a folder's messages, as the mail server names them: a GHashTable from
 * each name to the struct ms_uids that have it. */
#pragma once

#include "base/uids.h"

/* The caller unrefs the table, which owns its names and sets. */
GHashTable *ms_flags_new(void);
/* The flag's set, which is added, empty, if the table lacks it. */
struct ms_uids *ms_flags_uids(GHashTable *flags, const char *name);
