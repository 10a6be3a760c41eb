/* The embedded peer: SQLite FTS5, with words or with trigrams. fts5/indexer.c builds the index,
 * and one prepared statement searches it in this process. */
#include <sqlite3.h>

#include "contender.h"
#include "fts5/schema.h"

#define DATABASE "mail.db"
#define TRIGRAM_CHARS 3
#define SETTINGS "PRAGMA mmap_size = 2000000000; PRAGMA cache_size = -65536"
#define SELECT "SELECT rowid FROM mail WHERE mail MATCH ?"

struct session {
    const struct entry *entry;
    sqlite3 *db;
    sqlite3_stmt *select;
};

static const char *variant(size_t index)
{
    static const char *const names[] = {"words", FTS5_TRIGRAM, nullptr};
    return names[index];
}

static bool has_trigrams(const struct entry *entry)
{
    return strcmp(entry->variant, FTS5_TRIGRAM) == 0;
}

static enum ms_status run_indexer(const struct entry *entry, const char *tokens,
                                  struct ms_error *err)
{
    g_autofree char *program = program_path(FTS5_INDEXER);
    g_autofree char *database = g_build_filename(entry->dir, DATABASE, nullptr);
    const char *argv[] = {program, database, tokens, entry->corpus->maildir, nullptr};
    return process_run(argv, entry->log, err);
}

static enum ms_status index_all(const struct entry *entry, struct meter *, struct ms_error *err)
{
    return run_indexer(entry, entry->variant, err);
}

static enum ms_status optimize(const struct entry *entry, struct meter *, struct ms_error *err)
{
    return run_indexer(entry, nullptr, err);
}

/* This function and the next two return false if FTS5 has no way to ask it. */
static bool append_value(const struct entry *entry, const struct term *term, GString *out)
{
    MS_AUTO(ms_query_free) struct ms_query *query = term_to_query(term);
    const struct ms_value *value = &query->value;
    if (g_utf8_strlen(value->text, -1) < (has_trigrams(entry) ? TRIGRAM_CHARS : 1))
        return false;
    if (value->field == MS_SEARCH_HEADER && !g_strv_contains(FTS5_HEADERS, value->header))
        return false;
    if (value->field != MS_SEARCH_TEXT)
        g_string_append_printf(out, "%s:", value->header != nullptr ? value->header : "body");
    g_autoptr(GString) quoted = g_string_new(has_trigrams(entry) ? value->text : term->typed);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(out, "\"%s\"", quoted->str);
    return true;
}

static bool append_term(const struct entry *entry, const struct term *term, GString *out)
{
    if (term->kind == MS_QUERY_VALUE)
        return append_value(entry, term, out);
    /* Its NOT takes two operands. */
    if (term->kind == MS_QUERY_NOT)
        return false;
    bool without = term->kind == MS_QUERY_AND && term->right->kind == MS_QUERY_NOT;
    g_string_append_c(out, '(');
    bool possible = append_term(entry, term->left, out);
    g_string_append(out, without ? " NOT " : term->kind == MS_QUERY_AND ? " AND " : " OR ");
    possible &= append_term(entry, without ? term->right->left : term->right, out);
    g_string_append_c(out, ')');
    return possible;
}

static bool append_search(const struct entry *entry, const struct search *search, GString *out)
{
    if (!append_term(entry, search->term, out))
        return false;
    if (has_trigrams(entry))
        return true;
    if (search->kind == KIND_PREFIX)
        g_string_append_c(out, '*');
    return search->kind != KIND_INFIX && search->kind != KIND_ONE_LETTER;
}

static bool can_express(const struct entry *entry, const struct search *search)
{
    g_autoptr(GString) match = g_string_new(nullptr);
    return append_search(entry, search, match);
}

static enum ms_status fts5_open(const struct entry *entry, void **session_r, struct ms_error *err)
{
    struct session *session = g_new0(struct session, 1);
    session->entry = entry;
    *session_r = session;
    g_autofree char *database = g_build_filename(entry->dir, DATABASE, nullptr);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(database, &session->db, flags, nullptr) != SQLITE_OK ||
        sqlite3_exec(session->db, SETTINGS, nullptr, nullptr, nullptr) != SQLITE_OK ||
        sqlite3_prepare_v2(session->db, SELECT, -1, &session->select, nullptr) != SQLITE_OK)
        return ms_fail(err, MS_FAILED, "%s", sqlite3_errmsg(session->db));
    return MS_OK;
}

static enum ms_status fts5_search(void *context, const struct search *search,
                                  [[maybe_unused]] bool strict, struct answer *answer,
                                  struct ms_error *err)
{
    struct session *session = context;
    g_autoptr(GString) match = g_string_new(nullptr);
    append_search(session->entry, search, match);
    sqlite3_bind_text(session->select, 1, match->str, (int)match->len, SQLITE_TRANSIENT);
    while (sqlite3_step(session->select) == SQLITE_ROW)
        ms_uids_add(&answer->definite, (uint32_t)sqlite3_column_int64(session->select, 0));
    if (sqlite3_reset(session->select) != SQLITE_OK)
        return ms_fail(err, MS_FAILED, "%s", sqlite3_errmsg(session->db));
    return MS_OK;
}

static void fts5_close(void *context)
{
    struct session *session = context;
    sqlite3_finalize(session->select);
    sqlite3_close(session->db);
    g_free(session);
}

const struct contender fts5_contender = {
    .name = "fts5",
    .variant = variant,
    .can_express = can_express,
    .index = index_all,
    .optimize = optimize,
    .index_dir = DATABASE,
    .ways = {{.name = IN_PROCESS, .open = fts5_open, .search = fts5_search, .close = fts5_close}},
};
