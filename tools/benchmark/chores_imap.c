/* The imap-chores part: the dull paths as Dovecot's users and operators meet them, with each FTS
 * backend. doveadm stands in for the indexer service, and does the same work. */
#include "dovecot.h"
#include "rota.h"

static const struct way *way_of(const struct scene *scene)
{
    return &scene->entry.contender->ways[0];
}

static void log_out(struct scene *scene)
{
    if (scene->session != nullptr)
        way_of(scene)->close(g_steal_pointer(&scene->session));
}

static G_GNUC_PRINTF(3, 4) enum ms_status
    send(const struct scene *scene, struct ms_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return way_of(scene)->command(scene->session, command, err);
}

static enum ms_status log_in(struct scene *scene, struct ms_error *err)
{
    log_out(scene);
    MS_TRY(way_of(scene)->open(&scene->entry, &scene->session, err));
    return send(scene, err, "SELECT " CORPUS_FOLDER);
}

static enum ms_status log_in_cold(struct scene *scene, struct ms_error *err)
{
    log_out(scene);
    entry_evict_index(&scene->entry);
    return log_in(scene, err);
}

static enum ms_status index_all(struct scene *scene, struct ms_error *err)
{
    MS_TRY(scene->entry.contender->prepare(&scene->entry, err));
    struct meter *meter = meter_start();
    enum ms_status status = scene->entry.contender->index(&scene->entry, meter, err);
    meter_stop(meter);
    return status;
}

static enum ms_status search(struct scene *scene, const char *header, const char *value,
                             struct ms_error *err)
{
    struct term *term =
        term_new_value(header != nullptr ? MS_SEARCH_HEADER : MS_SEARCH_BODY, header, value);
    MS_AUTO(answer_clear) struct answer answer = {};
    enum ms_status status =
        way_of(scene)->search(scene->session, &(struct search){.term = term}, true, &answer, err);
    term_free(term);
    if (status == MS_OK && answer.definite.count == 0)
        return ms_fail(err, MS_FAILED, "%s is not found", value);
    return status;
}

static enum ms_status search_rare(struct scene *scene, struct ms_error *err)
{
    return search(scene, nullptr, RARE_WORD, err);
}

static enum ms_status search_letter(struct scene *scene, struct ms_error *err)
{
    return search(scene, nullptr, "e", err);
}

static enum ms_status search_all(struct scene *scene, struct ms_error *err)
{
    return search(scene, "from", GENERATED_SENDER_WORD, err);
}

static enum ms_status append(struct scene *scene, struct ms_error *err)
{
    scene_next_message(scene);
    return send(scene, err, "APPEND " CORPUS_FOLDER " {%zu+}\r\n%s", scene->message->len,
                scene->message->str);
}

static enum ms_status index_new(struct scene *scene, struct ms_error *err)
{
    return doveadm(&scene->entry, "index --no-userdb-lookup " CORPUS_FOLDER, err);
}

static enum ms_status deliver(struct scene *scene, struct ms_error *err)
{
    MS_TRY(append(scene, err));
    MS_TRY(index_new(scene, err));
    return send(scene, err, "NOOP");
}

static enum ms_status flag_one(struct scene *scene, struct ms_error *err)
{
    return send(scene, err, "UID STORE %u +FLAGS.SILENT (\\Deleted)", scene_uid(scene));
}

static enum ms_status expunge_one(struct scene *scene, struct ms_error *err)
{
    return send(scene, err, "UID EXPUNGE %u", scene_uid(scene));
}

/* The oldest, as a rule that expires mail would choose. */
static enum ms_status flag_a_tenth(struct scene *scene, struct ms_error *err)
{
    return send(scene, err, "STORE 1:%u +FLAGS.SILENT (\\Deleted)",
                scene->recipe->count / EXPUNGE_ONE_IN);
}

static enum ms_status expunge(struct scene *scene, struct ms_error *err)
{
    return send(scene, err, "EXPUNGE");
}

static enum ms_status optimize(struct scene *scene, struct ms_error *err)
{
    return doveadm(&scene->entry, "fts optimize --no-userdb-lookup", err);
}

static enum ms_status rescan(struct scene *scene, struct ms_error *err)
{
    return doveadm(&scene->entry, "fts rescan --no-userdb-lookup", err);
}

static const struct chore chores[] = {
    {"first search of a session, cold", log_in_cold, search_rare, 3, PLAIN},
    {"first search of a session", log_in, search_rare, 3, PLAIN},
    {"the same search again", nullptr, search_rare, 5, PLAIN},
    {"one letter", nullptr, search_letter, 3, PLAIN},
    {"all messages match", nullptr, search_all, 3, PLAIN},
    {"doveadm index, nothing new", nullptr, index_new, 3, PLAIN},
    {"doveadm index, one delivery", append, index_new, 5, PLAIN},
    {"search after a delivery", deliver, search_rare, 3, PLAIN},
    {"flagging one message", nullptr, flag_one, 3, PLAIN},
    {"expunging one message", nullptr, expunge_one, 3, PLAIN},
    {"expunging a tenth", flag_a_tenth, expunge, 1, WRITES},
    {"doveadm fts optimize after that", nullptr, optimize, 1, PLAIN},
    {"doveadm fts rescan", nullptr, rescan, 1, PLAIN},
};

enum ms_status imap_chores_run(const struct request *request, struct ms_error *err)
{
    return rota_run(&(struct rota){index_all, chores, G_N_ELEMENTS(chores)}, request, err);
}
