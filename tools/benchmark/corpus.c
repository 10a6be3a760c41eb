/* Writes the shared Maildir as Dovecot would have, and reads its messages back as text. */
#include "corpus.h"

#include "base/file.h"
#include "buildmail/buildmail.h"
#include "source/source.h"
#include "system.h"

#define UIDLIST_HEADER "3 V1 N%u G0123456789abcdef0123456789abcdef\n"

/* The size with CRLF line ends. Dovecot reads a message to learn it, unless the name tells. */
static size_t size_on_the_wire(const char *data, size_t len)
{
    size_t size = len;
    for (size_t i = 0; i < len; i++)
        size += data[i] == '\n' && (i == 0 || data[i - 1] != '\r');
    return size;
}

static enum ms_status add_message(struct corpus *corpus, const char *data, size_t len,
                                  struct ms_error *err)
{
    corpus->bytes += len;
    char *name =
        g_strdup_printf("%u.bench,S=%zu,W=%zu", ++corpus->count, len, size_on_the_wire(data, len));
    g_ptr_array_add(corpus->names, name);
    g_autofree char *path = g_strdup_printf("%s/cur/%s:2,", corpus->maildir, name);
    return write_file(path, data, (gssize)len, err);
}

static enum ms_status add_folder(struct corpus *corpus, struct ms_source *source, const char *name,
                                 struct ms_error *err)
{
    struct ms_folder *folder;
    const struct ms_listing *listing;
    MS_TRY(ms_source_find_folder(source, name, &folder, err));
    MS_TRY(ms_folder_list(folder, &listing, err));
    MS_AUTO_UIDS struct ms_uids uids = ms_uids_copy(&listing->uids);
    for (uint32_t uid = 0; (uid = ms_uids_next(&uids, uid)) != 0;) {
        struct ms_stored_message message;
        MS_TRY(ms_folder_read(folder, uid, &message, err));
        MS_TRY(add_message(corpus, message.data, message.len, err));
    }
    return MS_OK;
}

static enum ms_status add_store(struct corpus *corpus, const char *path, const char *work_dir,
                                struct ms_error *err)
{
    g_autofree char *state_dir = g_build_filename(work_dir, "import", NULL);
    g_autofree char *location = NULL;
    MS_AUTO(ms_source_close) struct ms_source *source = NULL;
    g_autoptr(GPtrArray) folders = NULL;
    MS_TRY(ms_source_detect(path, &location, err));
    MS_TRY(ms_source_open(location, state_dir, &source, err));
    MS_TRY(ms_source_list_folders(source, &folders, err));
    for (guint i = 0; i < folders->len; i++)
        MS_TRY(add_folder(corpus, source, folders->pdata[i], err));
    return corpus->count > 0 ? MS_OK : ms_fail(err, MS_INVALID, "%s holds no mail", path);
}

static enum ms_status make_maildir(const struct corpus *corpus, struct ms_error *err)
{
    static const char *const parts[] = {"cur", "new", "tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_build_filename(corpus->maildir, parts[i], NULL);
        MS_TRY(ms_make_dirs(path, err));
    }
    return MS_OK;
}

static enum ms_status write_uidlist(const struct corpus *corpus, struct ms_error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, UIDLIST_HEADER, corpus->count + 1);
    for (uint32_t i = 0; i < corpus->count; i++)
        g_string_append_printf(list, "%u :%s\n", i + 1, (const char *)corpus->names->pdata[i]);
    g_autofree char *path = g_build_filename(corpus->maildir, "dovecot-uidlist", NULL);
    return write_file(path, list->str, -1, err);
}

enum ms_status corpus_import(const char *path, const char *work_dir, struct corpus **corpus_r,
                             struct ms_error *err)
{
    MS_AUTO(corpus_free) struct corpus *corpus = g_new0(struct corpus, 1);
    corpus->maildir = g_build_filename(work_dir, "Maildir", NULL);
    corpus->names = g_ptr_array_new_with_free_func(g_free);
    corpus->builder = ms_builder_new();
    ms_document_init(&corpus->folded);
    MS_TRY(make_maildir(corpus, err));
    MS_TRY(add_store(corpus, path, work_dir, err));
    MS_TRY(write_uidlist(corpus, err));
    *corpus_r = g_steal_pointer(&corpus);
    return MS_OK;
}

void corpus_free(struct corpus **corpus)
{
    if (*corpus == NULL)
        return;
    ms_document_clear(&(*corpus)->folded);
    ms_builder_free(&(*corpus)->builder);
    g_ptr_array_unref((*corpus)->names);
    g_free((*corpus)->maildir);
    g_clear_pointer(corpus, g_free);
}

enum ms_status corpus_read(struct corpus *corpus, uint32_t uid, struct ms_error *err)
{
    const char *name = corpus->names->pdata[uid - 1];
    g_autofree char *path = g_strdup_printf("%s/cur/%s:2,", corpus->maildir, name);
    g_autofree char *raw = NULL;
    g_autoptr(GError) error = NULL;
    gsize len;
    if (!g_file_get_contents(path, &raw, &len, &error))
        return ms_fail(err, MS_FAILED, "%s", error->message);
    corpus->shown = &ms_builder_build(corpus->builder, raw, len)->fields;
    ms_document_fold(&corpus->folded, corpus->shown);
    return MS_OK;
}
