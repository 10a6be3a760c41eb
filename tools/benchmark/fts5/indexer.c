/* Builds a contentless SQLite FTS5 index of a Maildir whose file names start with their UIDs, from
 * the text that mailseek extracts. It is a program of its own so that it is metered like the rest.
 *
 *     fts5-indexer DATABASE words|trigram MAILDIR
 *     fts5-indexer DATABASE                           optimises */
#include <sqlite3.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/scope.h"
#include "buildmail/buildmail.h"
#include "language/document.h"
#include "schema.h"

enum {
    COLUMN_OTHER = G_N_ELEMENTS(FTS5_HEADERS) - 1,
    COLUMN_BODY,
    COLUMN_COUNT
};

#define CREATE                                                                                 \
    "PRAGMA cache_size = -65536; BEGIN;"                                                       \
    "CREATE VIRTUAL TABLE mail USING fts5(subject, \"from\", \"to\", other, body, content=''," \
    " columnsize=0, tokenize='%s')"
#define INSERT \
    "INSERT INTO mail(rowid, subject, \"from\", \"to\", other, body) VALUES (?, ?, ?, ?, ?, ?)"
#define OPTIMIZE "INSERT INTO mail(mail) VALUES ('optimize'); VACUUM"

struct indexer {
    sqlite3_stmt *insert;
    /* The trigram tokenizer knows neither accents nor runs of white space. */
    bool needs_folding;
    struct ms_builder *builder;
    struct ms_document folded;
    GString *columns[COLUMN_COUNT];
};

static void indexer_clear(struct indexer *indexer)
{
    sqlite3_finalize(indexer->insert);
    ms_builder_free(&indexer->builder);
    ms_document_clear(&indexer->folded);
    for (int i = 0; i < COLUMN_COUNT; i++)
        g_string_free(indexer->columns[i], TRUE);
}

static enum ms_status check(sqlite3 *db, bool succeeded, struct ms_error *err)
{
    return succeeded ? MS_OK : ms_fail(err, MS_FAILED, "%s", sqlite3_errmsg(db));
}

static enum ms_status execute(sqlite3 *db, const char *sql, struct ms_error *err)
{
    return check(db, sqlite3_exec(db, sql, nullptr, nullptr, nullptr) == SQLITE_OK, err);
}

static int column_of(const struct ms_fields *fields, const struct ms_field *field)
{
    for (int i = 0; i < COLUMN_OTHER; i++) {
        if (ms_field_is_header(fields, field, FTS5_HEADERS[i]))
            return i;
    }
    return field->kind == MS_FIELD_BODY ? COLUMN_BODY : COLUMN_OTHER;
}

static void bind_fields(struct indexer *indexer, const struct ms_fields *fields)
{
    for (int i = 0; i < COLUMN_COUNT; i++)
        g_string_truncate(indexer->columns[i], 0);
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        int column = column_of(fields, field);
        uint32_t start = column == COLUMN_OTHER ? field->start : field->value;
        g_string_append_len(indexer->columns[column], fields->text->str + start,
                            field->end - start);
        g_string_append_c(indexer->columns[column], '\n');
    }
    for (int i = 0; i < COLUMN_COUNT; i++)
        sqlite3_bind_text(indexer->insert, i + 2, indexer->columns[i]->str,
                          (int)indexer->columns[i]->len, SQLITE_STATIC);
}

static int64_t uid_of(const char *name)
{
    return g_ascii_strtoll(name, nullptr, 10);
}

static int compare_uids(const void *a, const void *b)
{
    return (int)(uid_of(*(char *const *)a) - uid_of(*(char *const *)b));
}

static enum ms_status add_file(struct indexer *indexer, const char *dir, const char *name,
                               struct ms_error *err)
{
    g_autofree char *path = g_build_filename(dir, name, nullptr);
    g_autofree char *raw = nullptr;
    gsize len;
    if (!g_file_get_contents(path, &raw, &len, nullptr))
        return ms_fail_errno(err, "read %s", path);
    const struct ms_fields *fields = &ms_builder_build(indexer->builder, raw, len)->fields;
    if (indexer->needs_folding) {
        ms_document_fold(&indexer->folded, fields);
        fields = &indexer->folded.fields;
    }
    sqlite3_reset(indexer->insert);
    sqlite3_bind_int64(indexer->insert, 1, uid_of(name));
    bind_fields(indexer, fields);
    return check(sqlite3_db_handle(indexer->insert), sqlite3_step(indexer->insert) == SQLITE_DONE,
                 err);
}

static enum ms_status build(sqlite3 *db, bool trigram, const char *maildir, struct ms_error *err)
{
    MS_AUTO(indexer_clear)
    struct indexer indexer = {.needs_folding = trigram, .builder = ms_builder_new()};
    ms_document_init(&indexer.folded);
    for (int i = 0; i < COLUMN_COUNT; i++)
        indexer.columns[i] = g_string_new(nullptr);
    g_autofree char *create = g_strdup_printf(CREATE, trigram ? "trigram case_sensitive 1"
                                                              : "unicode61 remove_diacritics 2");
    MS_TRY(execute(db, create, err));
    MS_TRY(
        check(db, sqlite3_prepare_v2(db, INSERT, -1, &indexer.insert, nullptr) == SQLITE_OK, err));

    g_autofree char *dir = g_build_filename(maildir, "cur", nullptr);
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(dir, &names, err));
    /* FTS5 writes a segment whenever a rowid is lower than the one before. */
    g_ptr_array_sort(names, compare_uids);
    for (guint i = 0; i < names->len; i++)
        MS_TRY(add_file(&indexer, dir, names->pdata[i], err));
    return execute(db, "COMMIT", err);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4) {
        g_printerr("Usage: " FTS5_INDEXER " DATABASE [words|trigram MAILDIR]\n");
        return EXIT_FAILURE;
    }
    sqlite3 *db;
    struct ms_error err;
    int opened = sqlite3_open(argv[1], &db);
    enum ms_status status = check(db, opened == SQLITE_OK, &err);
    if (status == MS_OK)
        status = argc == 2 ? execute(db, OPTIMIZE, &err)
                           : build(db, strcmp(argv[2], FTS5_TRIGRAM) == 0, argv[3], &err);
    sqlite3_close(db);
    if (status == MS_OK)
        return EXIT_SUCCESS;
    g_printerr(FTS5_INDEXER ": %s\n", err.text);
    return EXIT_FAILURE;
}
