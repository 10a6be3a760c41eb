/* Writes the shared Maildir as Dovecot would have, and reads its messages back as text. */
#include "corpus.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "buildmail/buildmail.h"
#include "source/source.h"
#include "system.h"

#define FINGERPRINT_MESSAGES 200
#define UIDLIST_HEADER "3 V" G_STRINGIFY(CORPUS_UIDVALIDITY) " N%u G" CORPUS_GUID "\n"

/* The size with CRLF line ends. Dovecot reads a message to learn it, unless the name tells. */
static size_t size_on_the_wire(const char *data, size_t len)
{
    size_t size = len;
    for (size_t i = 0; i < len; i++)
        size += data[i] == '\n' && (i == 0 || data[i - 1] != '\r');
    return size;
}

static char *message_path(const struct corpus *corpus, uint32_t uid)
{
    return g_strdup_printf("%s/cur/%s:2,", corpus->maildir, (char *)corpus->names->pdata[uid - 1]);
}

static enum ms_status add_message(struct corpus *corpus, const char *data, size_t len,
                                  struct ms_error *err)
{
    corpus->bytes += len;
    char *name =
        g_strdup_printf("%u.bench,S=%zu,W=%zu", ++corpus->count, len, size_on_the_wire(data, len));
    g_ptr_array_add(corpus->names, name);
    g_autofree char *path = message_path(corpus, corpus->count);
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
    g_autofree char *state_dir = g_build_filename(work_dir, "import", nullptr);
    g_autofree char *location = nullptr;
    MS_AUTO(ms_source_close) struct ms_source *source = nullptr;
    g_autoptr(GPtrArray) folders = nullptr;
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
    MS_TRY(ms_remove_tree(corpus->maildir, err));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_build_filename(corpus->maildir, parts[i], nullptr);
        MS_TRY(ms_make_dirs(path, err));
    }
    return MS_OK;
}

static char *uidlist_path(const struct corpus *corpus)
{
    return g_build_filename(corpus->maildir, "dovecot-uidlist", nullptr);
}

/* Appends the lines from that UID on. Dovecot, too, leaves the header alone when it appends. */
static enum ms_status extend_uidlist(const struct corpus *corpus, uint32_t first,
                                     struct ms_error *err)
{
    g_autoptr(GString) list = g_string_new(nullptr);
    if (first == 1)
        g_string_printf(list, UIDLIST_HEADER, corpus->count + 1);
    for (uint32_t uid = first; uid <= corpus->count; uid++)
        g_string_append_printf(list, "%u :%s\n", uid, (const char *)corpus->names->pdata[uid - 1]);
    g_autofree char *path = uidlist_path(corpus);
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return ms_fail_errno(err, "open %s", path);
    return ms_write_all(fd, list->str, list->len, path, err);
}

static enum ms_status read_uidlist(struct corpus *corpus, struct ms_error *err)
{
    g_autofree char *path = uidlist_path(corpus);
    g_autofree char *list = nullptr;
    if (!g_file_get_contents(path, &list, nullptr, nullptr))
        return ms_fail_errno(err, "read %s", path);
    for (char *rest = list, *line; (line = strsep(&rest, "\n")) != nullptr;) {
        const char *name = strchr(line, ':'), *size = strstr(line, ",S=");
        if (name == nullptr || size == nullptr)
            continue;
        g_ptr_array_add(corpus->names, g_strdup(name + 1));
        corpus->bytes += g_ascii_strtoull(size + strlen(",S="), nullptr, 10);
        corpus->count++;
    }
    return MS_OK;
}

static struct corpus *corpus_new(const char *dir)
{
    struct corpus *corpus = g_new0(struct corpus, 1);
    corpus->maildir = g_build_filename(dir, "Maildir", nullptr);
    corpus->sample_step = 1;
    corpus->names = g_ptr_array_new_with_free_func(g_free);
    corpus->builder = ms_builder_new();
    ms_document_init(&corpus->folded);
    return corpus;
}

enum ms_status corpus_import(const char *path, const char *work_dir, struct corpus **corpus_r,
                             struct ms_error *err)
{
    g_printerr("== Copying the mail\n");
    MS_AUTO(corpus_free) struct corpus *corpus = corpus_new(work_dir);
    MS_TRY(make_maildir(corpus, err));
    MS_TRY(add_store(corpus, path, work_dir, err));
    MS_TRY(extend_uidlist(corpus, 1, err));
    *corpus_r = g_steal_pointer(&corpus);
    return MS_OK;
}

enum ms_status corpus_generate(const struct recipe *recipe, const char *work_dir,
                               struct corpus **corpus_r, struct ms_error *err)
{
    g_printerr("== Generating %u messages\n", recipe->count);
    MS_AUTO(corpus_free) struct corpus *corpus = corpus_new(work_dir);
    MS_TRY(make_maildir(corpus, err));
    g_autoptr(GString) message = g_string_new(nullptr);
    while (corpus->count < recipe->count) {
        generate_message(recipe, corpus->count + 1, g_string_truncate(message, 0));
        MS_TRY(add_message(corpus, message->str, message->len, err));
    }
    MS_TRY(extend_uidlist(corpus, 1, err));
    *corpus_r = g_steal_pointer(&corpus);
    return MS_OK;
}

/* The name covers the first messages, so another seed or a changed generator gives another. */
static char *cached_dir(const struct recipe *recipe, const char *cache_dir)
{
    g_autoptr(GString) first = g_string_new(nullptr);
    for (uint32_t number = 1; number <= FINGERPRINT_MESSAGES; number++)
        generate_message(recipe, number, first);
    return g_strdup_printf("%s/%s-%u-%08x", cache_dir, style_name(recipe->style), recipe->count,
                           (uint32_t)ms_hash(first->str, first->len, 0));
}

static enum ms_status fill_cache(const struct recipe *recipe, const char *dir, struct ms_error *err)
{
    g_autofree char *partial = g_strconcat(dir, ".partial", nullptr);
    MS_AUTO(corpus_free) struct corpus *corpus = nullptr;
    MS_TRY(ms_remove_tree(partial, err));
    MS_TRY(corpus_generate(recipe, partial, &corpus, err));
    return rename(partial, dir) == 0 ? MS_OK : ms_fail_errno(err, "rename %s", partial);
}

enum ms_status corpus_open_cached(const struct recipe *recipe, const char *cache_dir,
                                  struct corpus **corpus_r, struct ms_error *err)
{
    g_autofree char *dir = cached_dir(recipe, cache_dir);
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
        MS_TRY(fill_cache(recipe, dir, err));
    MS_AUTO(corpus_free) struct corpus *corpus = corpus_new(dir);
    MS_TRY(read_uidlist(corpus, err));
    /* Mail that was just written is in the page cache, so older mail is put there too. */
    for (uint32_t uid = 1; uid <= corpus->count; uid++) {
        g_autofree char *path = message_path(corpus, uid);
        MS_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return ms_fail_errno(err, "open %s", path);
        posix_fadvise(fd, 0, 0, POSIX_FADV_WILLNEED);
    }
    *corpus_r = g_steal_pointer(&corpus);
    return MS_OK;
}

enum ms_status corpus_deliver(struct corpus *corpus, const GString *message, struct ms_error *err)
{
    MS_TRY(add_message(corpus, message->str, message->len, err));
    return extend_uidlist(corpus, corpus->count, err);
}

enum ms_status corpus_mark_seen(const struct corpus *corpus, uint32_t uid, struct ms_error *err)
{
    g_autofree char *path = message_path(corpus, uid);
    g_autofree char *seen = g_strconcat(path, "S", nullptr);
    return rename(path, seen) == 0 ? MS_OK : ms_fail_errno(err, "rename %s", path);
}

uint32_t corpus_sample_size(const struct corpus *corpus)
{
    return corpus->count / corpus->sample_step;
}

void corpus_keep_sample(const struct corpus *corpus, struct ms_uids *uids)
{
    if (corpus->sample_step == 1)
        return;
    MS_AUTO_UIDS struct ms_uids sample = {};
    for (uint32_t i = 1; i <= corpus_sample_size(corpus); i++)
        ms_uids_add(&sample, i * corpus->sample_step);
    ms_uids_intersect(uids, &sample);
}

void corpus_free(struct corpus **corpus)
{
    if (*corpus == nullptr)
        return;
    ms_document_clear(&(*corpus)->folded);
    ms_builder_free(&(*corpus)->builder);
    g_ptr_array_unref((*corpus)->names);
    g_free((*corpus)->maildir);
    g_clear_pointer(corpus, g_free);
}

enum ms_status corpus_read(struct corpus *corpus, uint32_t uid, struct ms_error *err)
{
    g_autofree char *path = message_path(corpus, uid);
    g_autofree char *raw = nullptr;
    g_autoptr(GError) error = nullptr;
    gsize len;
    if (!g_file_get_contents(path, &raw, &len, &error))
        return ms_fail(err, MS_FAILED, "%s", error->message);
    corpus->shown = &ms_builder_build(corpus->builder, raw, len)->fields;
    ms_document_fold(&corpus->folded, corpus->shown);
    return MS_OK;
}
