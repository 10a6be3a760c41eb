/* What the FTS5 contender and its indexing program agree on. */
#pragma once

#define FTS5_INDEXER "fts5-indexer"
#define FTS5_TRIGRAM "trigram"

/* These headers have columns of their own. `other` and `body` follow them. */
static const char *const FTS5_HEADERS[] = {"subject", "from", "to", nullptr};
