/* Our plugin in the peer's Dovecot, and behind it a daemon that has only pushed mail. */
#include <sys/stat.h>

#include "daemon.h"
#include "dovecot.h"

/* Strict, so that one session can ask both with stems, by FUZZY, and without. */
#define PLUGIN_CONFIG                   \
    "mail_plugins = fts fts_mailseek\n" \
    "fts mailseek {\n"                  \
    "  addr = unix:%s/socket\n"         \
    "  strict = yes\n"                  \
    "}\n"

struct session {
    struct daemon daemon;
    void *imap;
};

static const char *variant(size_t index)
{
    static const char *const engines[] = {"lmdb", "flatcurve", nullptr};
    return engines[index];
}

/* flatcurve leaves values of several words to Dovecot's scan, whose rules are not ours. */
static bool can_express(const struct entry *entry, const struct search *search)
{
    return strcmp(entry->variant, "flatcurve") != 0 ||
           (search->kind != KIND_PHRASE && search->kind != KIND_PUNCTUATION &&
            search->kind != KIND_RANDOM);
}

static enum ms_status start(const struct entry *entry, struct daemon *daemon, struct ms_error *err)
{
    *daemon = (struct daemon){.entry = entry, .settings = "  fts_listen_group: " DOVECOT_ID "\n"};
    MS_TRY(daemon_start(daemon, err));
    if (chmod(daemon->socket_dir, 0711) < 0)
        return ms_fail_errno(err, "set the mode of %s", daemon->socket_dir);
    g_autofree char *config =
        g_strdup_printf(PLUGIN_CONFIG, dovecot_path(entry, daemon->socket_dir));
    return dovecot_configure(entry, config, err);
}

static enum ms_status run(const struct entry *entry, const char *arguments, struct meter *meter,
                          struct ms_error *err)
{
    MS_AUTO(daemon_stop) struct daemon daemon = {};
    MS_TRY(start(entry, &daemon, err));
    MS_TRY(doveadm(entry, arguments, err));
    meter_stop_clock(meter);
    daemon_wait_for_upkeep();
    return MS_OK;
}

static enum ms_status index_all(const struct entry *entry, struct meter *meter,
                                struct ms_error *err)
{
    return run(entry, "index --no-userdb-lookup " CORPUS_FOLDER, meter, err);
}

static enum ms_status optimize(const struct entry *entry, struct meter *meter, struct ms_error *err)
{
    return run(entry, "fts optimize --no-userdb-lookup", meter, err);
}

static enum ms_status session_open(const struct entry *entry, void **session_r,
                                   struct ms_error *err)
{
    struct session *session = g_new0(struct session, 1);
    *session_r = session;
    MS_TRY(start(entry, &session->daemon, err));
    return imap_open(entry, &session->imap, err);
}

static enum ms_status session_search(void *context, const struct search *search, bool strict,
                                     struct answer *answer, struct ms_error *err)
{
    const struct session *session = context;
    return imap_search(session->imap, search, !strict, answer, err);
}

static enum ms_status session_command(void *context, const char *text, struct ms_error *err)
{
    return imap_command(((struct session *)context)->imap, text, err);
}

static void session_close(void *context)
{
    struct session *session = context;
    if (session->imap != nullptr)
        imap_close(session->imap);
    daemon_stop(&session->daemon);
    g_free(session);
}

const struct contender plugin_contender = {
    .name = "plugin",
    .is_ours = true,
    .is_in_dovecot = true,
    .variant = variant,
    .can_express = can_express,
    .prepare = dovecot_prepare,
    .index = index_all,
    .optimize = optimize,
    .index_dir = DAEMON_STATE_DIR,
    .ways = {{"IMAP", false, session_open, session_search, session_close, session_command}},
};
