/* Turns posting lists back into documents, for one window of docids after another. */
#include "engine/flatcurve/copy.h"

#include "base/file.h"
#include "engine/flatcurve/summary.h"

/* Until it commits, Xapian holds up to 350 bytes for each. */
enum {
    POSTINGS_PER_COMMIT = 150 * 1000
};

struct document {
    uint32_t docid;
    GString *summary;
    GString *terms; /* each as ms_put_bytes() writes it, then a varint wdf */
};

struct window {
    const struct ms_uids *kept;
    GArray *documents; /* by docid */
    uint64_t room;     /* in bytes of terms */
};

static uint32_t add_docid(void *docids, uint32_t docid, uint32_t wdf)
{
    (void)wdf;
    ms_uids_add(docids, docid);
    return docid + 1;
}

enum ms_status ms_documents_list(struct ms_xapian *db, uint32_t first, struct ms_uids *docids,
                                 struct ms_error *err)
{
    return ms_xapian_each_posting(db, "", 0, first, add_docid, docids, err);
}

static void clear_document(void *data)
{
    struct document *document = data;
    g_string_free(document->summary, TRUE);
    g_string_free(document->terms, TRUE);
}

static uint32_t add_document(void *context, uint32_t docid, const char *summary, size_t len)
{
    struct window *window = context;
    if (ms_uids_contains(window->kept, docid)) {
        struct document document = {docid, g_string_new_len(summary, (gssize)len),
                                    g_string_new(nullptr)};
        g_array_append_val(window->documents, document);
        window->room -= MIN(window->room, ms_summary_of(summary, len).size + len);
    }
    return window->room > 0 ? ms_uids_next(window->kept, docid) : 0;
}

static int compare_docids(const void *docid, const void *document)
{
    uint32_t a = *(const uint32_t *)docid;
    uint32_t b = ((const struct document *)document)->docid;
    return (a > b) - (a < b);
}

static void add_term(void *context, uint32_t docid, const struct ms_xapian_term *term)
{
    const GArray *documents = context;
    struct document *document =
        bsearch(&docid, documents->data, documents->len, sizeof *document, compare_docids);
    if (document == nullptr)
        return;
    ms_put_bytes(document->terms, term->text, term->len);
    ms_put_varint(document->terms, term->wdf);
}

/* `pending` counts the postings since the last commit. */
static enum ms_status write_document(const struct document *document, struct ms_xapian *db,
                                     size_t *pending, struct ms_error *err)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(struct ms_xapian_term));
    struct ms_reader reader = ms_reader_of(ms_bytes_of(document->terms));
    while (reader.next < reader.end) {
        struct ms_bytes text = ms_read_bytes(&reader);
        struct ms_xapian_term term = {(const char *)text.data, text.len,
                                      (uint32_t)ms_read_varint(&reader)};
        g_array_append_val(terms, term);
    }
    struct ms_xapian_document copy = {&g_array_index(terms, struct ms_xapian_term, 0), terms->len,
                                      document->summary->str, document->summary->len};
    MS_TRY(ms_xapian_add(db, document->docid, &copy, err));
    *pending += terms->len;
    if (*pending < POSTINGS_PER_COMMIT)
        return MS_OK;
    *pending = 0;
    return ms_xapian_commit(db, err);
}

/* Copies the window that starts at *next, and sets that to the start of the following one or 0. */
static enum ms_status copy_window(struct ms_xapian *source, struct window window, uint32_t *next,
                                  struct ms_xapian *db, struct ms_error *err)
{
    g_autoptr(GArray) documents = g_array_new(FALSE, FALSE, sizeof(struct document));
    g_array_set_clear_func(documents, clear_document);
    window.documents = documents;
    MS_TRY(ms_xapian_each_summary(source, *next, add_document, &window, err));
    if (documents->len == 0)
        return ms_fail(err, MS_CORRUPT, "a shard lacks UID %u", *next);
    uint32_t last = g_array_index(documents, struct document, documents->len - 1).docid;
    MS_TRY(ms_xapian_each_term(source, *next, last, add_term, documents, err));

    size_t pending = 0;
    for (guint i = 0; i < documents->len; i++) {
        const struct document *document = &g_array_index(documents, struct document, i);
        if (document->docid != *next)
            return ms_fail(err, MS_CORRUPT, "a shard lacks UID %u", *next);
        MS_TRY(write_document(document, db, &pending, err));
        *next = ms_uids_next(window.kept, *next);
    }
    return ms_xapian_commit(db, err);
}

enum ms_status ms_documents_copy(struct ms_xapian *source, const struct ms_uids *kept,
                                 const char *path, size_t memory, struct ms_error *err)
{
    MS_TRY(ms_make_dirs(path, err));
    MS_AUTO_XAPIAN struct ms_xapian *db = nullptr;
    MS_TRY(ms_xapian_open(path, MS_XAPIAN_DRAFT, &db, err));
    for (uint32_t next = ms_uids_next(kept, 0); next != 0;)
        MS_TRY(copy_window(source, (struct window){kept, .room = memory}, &next, db, err));
    return MS_OK;
}
