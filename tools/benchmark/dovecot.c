/* The main peer: Dovecot 2.4 with flatcurve, run as `nobody` inside a Debian tree of its own.
 * doveadm indexes, and one imap process answers on its standard input, with no login or proxy. */
#include "dovecot.h"

#define NOBODY DOVECOT_ID ":" DOVECOT_ID
#define SUBSTRING_VARIANT "substring"

#define CONFIG                          \
    "dovecot_config_version = 2.4.1\n"  \
    "dovecot_storage_version = 2.4.1\n" \
    "base_dir = %s/run\n"               \
    "ssl = no\n"                        \
    "stats_writer_socket_path =\n"      \
    "import_environment {\n"            \
    "  USER = %%{env:USER}\n"           \
    "  HOME = %%{env:HOME}\n"           \
    "}\n"                               \
    "mail_driver = maildir\n"           \
    "mail_path = %s\n"                  \
    "mail_index_path = %s/index\n"      \
    "%s\n"

#define FLATCURVE_CONFIG                                            \
    "mail_plugins = fts fts_flatcurve\n"                            \
    "language en {\n"                                               \
    "  default = yes\n"                                             \
    "  filters = lowercase snowball english-possessive stopwords\n" \
    "}\n"                                                           \
    "language_tokenizers = generic email-address\n"                 \
    "fts flatcurve {\n"                                             \
    "  substring_search = %s\n"                                     \
    "}\n"

struct session {
    const struct entry *entry;
    GSubprocess *imap;
    GDataInputStream *replies;
};

static const char *variant(size_t index)
{
    static const char *const names[] = {"flatcurve", SUBSTRING_VARIANT, nullptr};
    return names[index];
}

const char *dovecot_path(const struct entry *entry, const char *path)
{
    return path + strlen(entry->dovecot_root);
}

/* The caller frees the command line. */
static char **command(const struct entry *entry, const char *program, const char *arguments)
{
    g_autofree char *home = g_strconcat("HOME=", dovecot_path(entry, entry->dir), nullptr);
    g_autofree char *config =
        g_build_filename(dovecot_path(entry, entry->dir), "dovecot.conf", nullptr);
    g_auto(GStrv) words = g_strsplit(arguments, " ", -1);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "chroot", "--userspec=" NOBODY, entry->dovecot_root,
                            "/usr/bin/env", "-i", "USER=" CORPUS_USER, home, program, "-c", config,
                            nullptr);
    g_strv_builder_addv(argv, (const char **)words);
    return g_strv_builder_end(argv);
}

enum ms_status doveadm(const struct entry *entry, const char *arguments, struct ms_error *err)
{
    g_auto(GStrv) argv = command(entry, "/usr/bin/doveadm", arguments);
    return process_run((const char *const *)argv, entry->log, err);
}

enum ms_status dovecot_configure(const struct entry *entry, const char *fts_config,
                                 struct ms_error *err)
{
    const char *dir = dovecot_path(entry, entry->dir);
    g_autofree char *path = g_build_filename(entry->dir, "dovecot.conf", nullptr);
    g_autofree char *config =
        g_strdup_printf(CONFIG, dir, dovecot_path(entry, entry->corpus->maildir), dir, fts_config);
    return write_file(path, config, -1, err);
}

enum ms_status dovecot_prepare(const struct entry *entry, struct ms_error *err)
{
    if (entry->dovecot_root == nullptr || !g_str_has_prefix(entry->dir, entry->dovecot_root))
        return ms_fail(err, MS_INVALID, "--work must lie inside --dovecot-root");
    MS_TRY(dovecot_configure(entry, "", err));
    const char *owner = NOBODY;
    const char *chown[] = {"chown", "-R", owner, entry->dir, entry->corpus->maildir, nullptr};
    MS_TRY(process_run(chown, entry->log, err));
    /* A server has its own mailbox index already, so building it is not counted. */
    return doveadm(entry, "mailbox status --no-userdb-lookup messages " CORPUS_FOLDER, err);
}

static enum ms_status prepare(const struct entry *entry, struct ms_error *err)
{
    MS_TRY(dovecot_prepare(entry, err));
    bool substring = strcmp(entry->variant, SUBSTRING_VARIANT) == 0;
    g_autofree char *config = g_strdup_printf(FLATCURVE_CONFIG, substring ? "yes" : "no");
    return dovecot_configure(entry, config, err);
}

static enum ms_status index_all(const struct entry *entry, struct meter *, struct ms_error *err)
{
    return doveadm(entry, "index --no-userdb-lookup " CORPUS_FOLDER, err);
}

static enum ms_status optimize(const struct entry *entry, struct meter *, struct ms_error *err)
{
    return doveadm(entry, "fts optimize --no-userdb-lookup", err);
}

/* Sends a command with the tag "a" and reads to its end, collecting what ESEARCH lists. */
static enum ms_status exchange(struct session *session, const char *request, struct ms_uids *uids,
                               struct ms_error *err)
{
    GOutputStream *requests = g_subprocess_get_stdin_pipe(session->imap);
    bool sent =
        g_output_stream_write_all(requests, request, strlen(request), nullptr, nullptr, nullptr);
    while (sent) {
        g_autofree char *line =
            g_data_input_stream_read_line(session->replies, nullptr, nullptr, nullptr);
        if (line == nullptr)
            break;
        if (g_str_has_prefix(line, "a "))
            return g_str_has_prefix(line, "a OK") ? MS_OK : ms_fail(err, MS_INVALID, "%s", line);
        const char *all = g_str_has_prefix(line, "* ESEARCH ") ? strstr(line, " ALL ") : nullptr;
        if (all != nullptr && !ms_uids_parse(uids, all + strlen(" ALL ")))
            return ms_fail(err, MS_FAILED, "unreadable reply: %s", line);
    }
    return ms_fail(err, MS_FAILED, "imap has ended; see %s", session->entry->log);
}

enum ms_status imap_command(void *session, const char *text, struct ms_error *err)
{
    g_autofree char *request = g_strconcat("a ", text, "\r\n", nullptr);
    MS_AUTO_UIDS struct ms_uids none = {};
    return exchange(session, request, &none, err);
}

static enum ms_status start_imap(struct session *session, struct ms_error *err)
{
    g_auto(GStrv) argv = command(session->entry, "/usr/lib/dovecot/imap", "");
    MS_TRY(process_start((const char *const *)argv,
                         G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE,
                         session->entry->log, &session->imap, err));
    session->replies = g_data_input_stream_new(g_subprocess_get_stdout_pipe(session->imap));
    g_data_input_stream_set_newline_type(session->replies, G_DATA_STREAM_NEWLINE_TYPE_CR_LF);
    return imap_command(session, "EXAMINE " CORPUS_FOLDER, err);
}

static void stop_imap(struct session *session)
{
    if (session->imap == nullptr)
        return;
    g_output_stream_close(g_subprocess_get_stdin_pipe(session->imap), nullptr, nullptr);
    g_subprocess_wait(session->imap, nullptr, nullptr);
    g_object_unref(g_steal_pointer(&session->replies));
    g_object_unref(g_steal_pointer(&session->imap));
}

enum ms_status imap_open(const struct entry *entry, void **session_r, struct ms_error *err)
{
    struct session *session = g_new0(struct session, 1);
    session->entry = entry;
    *session_r = session;
    return start_imap(session, err);
}

enum ms_status imap_search(void *context, const struct search *search, bool fuzzy,
                           struct answer *answer, struct ms_error *err)
{
    struct session *session = context;
    /* A crash costs it one answer, not the rest of the run. */
    if (session->imap == nullptr)
        MS_TRY(start_imap(session, err));
    /* RETURN (ALL) gives ranges, as our socket does, in place of a long list. */
    g_autoptr(GString) request = g_string_new("a UID SEARCH RETURN (ALL) CHARSET UTF-8 ");
    if (fuzzy)
        g_string_append(request, "FUZZY ");
    term_to_imap(search->term, request);
    g_string_append(request, "\r\n");
    enum ms_status status = exchange(session, request->str, &answer->definite, err);
    if (status == MS_FAILED)
        stop_imap(session);
    return status;
}

static enum ms_status flatcurve_search(void *session, const struct search *search,
                                       [[maybe_unused]] bool strict, struct answer *answer,
                                       struct ms_error *err)
{
    return imap_search(session, search, false, answer, err);
}

void imap_close(void *session)
{
    stop_imap(session);
    g_free(session);
}

const struct contender dovecot_contender = {
    .name = "dovecot",
    .is_in_dovecot = true,
    .variant = variant,
    .slow_variant = SUBSTRING_VARIANT,
    .prepare = prepare,
    .index = index_all,
    .optimize = optimize,
    .index_dir = "index/." CORPUS_FOLDER "/fts-flatcurve",
    .ways = {{"IMAP", false, imap_open, flatcurve_search, imap_close, imap_command}},
};
