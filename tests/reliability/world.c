#include "reliability/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/scope.h"
#include "reliability/scenarios.h"

enum {
    /* Every message has a few of these words, and searches are for them. */
    COMMON_WORDS = 24,
    COMMON_WORDS_PER_MAIL = 8,
    SEARCHES_TO_SETTLE = 3,
};

#define COMMON_WORD "topic%02ux"
#define WORD_OF_ALL "quince"

unsigned soak_setting(const char *name, unsigned quick_value)
{
    const char *text = getenv(name);
    return text != nullptr ? (unsigned)strtoul(text, nullptr, 10) : quick_value;
}

void add_variants(TCase *tests, const TTest *test, unsigned count)
{
    unsigned end = soak_setting("SOAK_VARIANT", count - 1) + 1;
    tcase_add_loop_test(tests, test, (int)soak_setting("SOAK_VARIANT", 0), (int)MIN(end, count));
}

void world_report(const struct world *world, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    dprintf(STDOUT_FILENO, "%s%s: %s\n", world->engine, world->pushed ? ", pushed" : "", text);
}

static void mail_free(void *data)
{
    struct mail *mail = data;
    g_free(mail->text);
    g_free(mail);
}

static void folder_free(void *data)
{
    struct folder *folder = data;
    g_ptr_array_unref(folder->mails);
    g_free(folder);
}

const char *world_index_dir(const char *user)
{
    return test_path("index/%s/mailseek", user);
}

struct world *world_new(int variant, const char *extra_config)
{
    struct world *world = g_new(struct world, 1);
    *world = (struct world){
        .daemon = test_daemon_configure(nullptr),
        .engine = variant % ENGINE_COUNT == 0 ? "lmdb" : "flatcurve",
        .context = "",
        .pushed = variant >= ENGINE_COUNT,
        .random = g_rand_new_with_seed(soak_setting("SOAK_SEED", 1) * VARIANT_COUNT + variant),
        .folders = g_ptr_array_new_with_free_func(folder_free),
        .connection = -1,
        .reply = g_string_new(nullptr),
    };
    g_autofree char *config = g_strdup_printf(
        "fts:\n"
        "  fts_listen: %s\n"
        "  fts_engine: %s\n"
        "  %sfts_mail_location: maildir:%s\n"
        "  fts_state_dir: %s\n"
        "  fts_index_root: %s\n"
        "  fts_search_scan_time_ms: 0\n"
        "  fts_index_nice: 0\n"
        "%s" TEST_TELEMETRY,
        world->daemon.address, world->engine, world->pushed ? "# " : "", test_maildir("%u"),
        test_path("state"), test_path("index/%%u"), extra_config);
    test_write(world->daemon.config_path, config, -1);
    return world;
}

void world_free(struct world *world)
{
    ms_close_fd(&world->connection);
    test_daemon_stop(&world->daemon);
    g_string_free(world->reply, TRUE);
    g_ptr_array_unref(world->folders);
    g_rand_free(world->random);
    g_free(world);
}

struct folder *world_add_folder(struct world *world, const char *user, const char *name)
{
    struct folder *folder = g_new0(struct folder, 1);
    folder->user = g_intern_string(user);
    folder->name = g_intern_string(name);
    folder->mails = g_ptr_array_new_with_free_func(mail_free);
    g_ptr_array_add(world->folders, folder);
    return folder;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *world_find_files(const char *dir, const char *pattern)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_list_dir(dir, &names, &err));
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], nullptr);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_extend_and_steal(files, world_find_files(path, pattern));
        else if (g_pattern_match_simple(pattern, path))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
    return files;
}

void world_forget_log(struct world *world)
{
    world->log_start = ms_tree_size(world->daemon.log_path);
}

bool world_has_logged(const struct world *world, const char *text)
{
    g_autofree char *log = test_daemon_log(&world->daemon);
    return strstr(log + world->log_start, text) != nullptr;
}

void world_assert_not_logged(const struct world *world, const char *text)
{
    g_autofree char *log = test_daemon_log(&world->daemon);
    const char *found = strstr(log + world->log_start, text);
    ck_assert_msg(found == nullptr, "%s: the log has: %.1000s", world->context, found);
}

unsigned world_pick(struct world *world, unsigned count)
{
    return (unsigned)g_rand_int_range(world->random, 0, (gint32)count);
}

struct folder *world_pick_folder(struct world *world)
{
    return world->folders->pdata[world_pick(world, world->folders->len)];
}

struct mail *world_pick_mail(struct world *world, const struct folder *folder)
{
    guint count = folder->mails->len;
    guint start = world_pick(world, MAX(count, 1));
    for (guint i = 0; i < count; i++) {
        struct mail *mail = folder->mails->pdata[(start + i) % count];
        if (mail->state == MAIL_LIVE)
            return mail;
    }
    return nullptr;
}

char *world_compose(struct world *world, unsigned words)
{
    GString *text = g_string_new("From: Orders <orders@example.org>\nSubject: Order\n\n");
    for (unsigned i = 0; i < COMMON_WORDS_PER_MAIL; i++)
        g_string_append_printf(text, COMMON_WORD " ", world_pick(world, COMMON_WORDS));
    for (unsigned i = 0; i < words; i++)
        g_string_append_printf(text, "%x%c", g_rand_int(world->random), i % 8 == 0 ? '\n' : ' ');
    return g_string_free(g_string_append(text, WORD_OF_ALL "\n"), FALSE);
}

static bool connect_if_needed(struct world *world)
{
    if (world->connection >= 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, world->daemon.socket_path, sizeof address.sun_path);
    world->connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(world->connection, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool exchange(struct world *world, const char *request)
{
    GString *reply = g_string_truncate(world->reply, 0);
    ssize_t len = (ssize_t)strlen(request);
    bool alive =
        connect_if_needed(world) && send(world->connection, request, len, MSG_NOSIGNAL) == len;
    while (alive && !g_str_has_suffix(reply->str, "\n")) {
        char chunk[4096];
        len = read(world->connection, chunk, sizeof chunk);
        alive = len > 0;
        g_string_append_len(reply, chunk, MAX(len, 0));
    }
    if (!alive)
        ms_close_fd(&world->connection);
    g_string_truncate(reply, alive ? reply->len - 1 : 0);
    return g_str_has_prefix(reply->str, "OK");
}

bool world_ask(struct world *world, const char *format, ...)
{
    g_autoptr(GString) request = g_string_new(nullptr);
    va_list args;
    va_start(args, format);
    g_string_vprintf(request, format, args);
    va_end(args);
    return exchange(world, g_string_append_c(request, '\n')->str);
}

struct mail *world_store(struct world *world, struct folder *folder, char *text)
{
    struct mail *mail = g_new(struct mail, 1);
    *mail = (struct mail){.uid = ++folder->last_uid, .state = MAIL_UNANNOUNCED, .text = text};
    if (!world->pushed)
        mail->file = test_deliver(folder->user, folder->name, mail->uid, text);
    g_ptr_array_add(folder->mails, mail);
    return mail;
}

bool world_announce(struct world *world, struct folder *folder, struct mail *mail)
{
    g_autofree char *request =
        world->pushed
            ? g_strdup_printf("PUSH\t%s\t%s\t\t0\t%u\t%zu\n%s", folder->user, folder->name,
                              mail->uid, strlen(mail->text), mail->text)
            : g_strdup_printf("INDEX\t%s\t%s\t\t0\t%u\t0\n", folder->user, folder->name, mail->uid);
    if (!exchange(world, request))
        return false;
    mail->state = MAIL_LIVE;
    return true;
}

bool world_deliver(struct world *world, struct folder *folder, unsigned words)
{
    return world_announce(world, folder, world_store(world, folder, world_compose(world, words)));
}

bool world_expunge(struct world *world, struct folder *folder, struct mail *mail)
{
    bool done = world_ask(world, "EXPUNGE\t%s\t%s\t\t0\t%u", folder->user, folder->name, mail->uid);
    mail->state = done ? MAIL_EXPUNGED : MAIL_LEAVING;
    return done;
}

void world_remove_file(struct mail *mail)
{
    if (mail->file != nullptr)
        ck_assert_int_eq(unlink(g_steal_pointer(&mail->file)), 0);
}

void world_purge(struct folder *folder)
{
    for (guint i = folder->mails->len; i-- > 0;) {
        struct mail *mail = folder->mails->pdata[i];
        if (mail->state != MAIL_EXPUNGED)
            continue;
        world_remove_file(mail);
        g_ptr_array_remove_index(folder->mails, i);
    }
}

bool world_read_checkpoint(struct world *world, struct folder *folder, uint32_t *checkpoint_r)
{
    if (!world_ask(world, "STATUS\t%s\t%s\t\t0", folder->user, folder->name))
        return false;
    *checkpoint_r = (uint32_t)strtoul(world->reply->str + strlen("OK\t"), nullptr, 10);
    folder->checkpoint = MAX(folder->checkpoint, *checkpoint_r);
    return true;
}

/* Marks the UIDs of the reply's field, such as "\tmaybe=", in a table that is indexed by UID. */
static void mark_uids(const char *reply, const char *field, char mark, char *table, uint32_t last)
{
    char *next = strstr(reply, field);
    if (next == nullptr)
        return;
    for (next += strlen(field); g_ascii_isdigit(*next); next += *next == ',') {
        unsigned long from = strtoul(next, &next, 10);
        unsigned long to = *next == ':' ? strtoul(next + 1, &next, 10) : from;
        ck_assert_msg(from <= to && to <= last, "UIDs that never were: %.500s", reply);
        memset(table + from, mark, to - from + 1);
    }
}

enum answer {
    ANSWER_NO,
    ANSWER_MAYBE,
    ANSWER_YES,
};

static bool is_right(const struct world *world, const struct mail *mail, bool matches,
                     enum answer answer, bool may_be_maybe)
{
    if (mail->state == MAIL_EXPUNGED)
        return answer == ANSWER_NO;
    bool may_be_absent =
        mail->state == MAIL_LEAVING || (mail->state == MAIL_UNANNOUNCED && world->pushed);
    if (answer == ANSWER_MAYBE)
        return may_be_maybe || may_be_absent;
    return answer == ANSWER_YES ? matches : !matches || may_be_absent;
}

static bool check_word(struct world *world, const struct folder *folder, const char *word,
                       uint32_t definite_up_to)
{
    if (!world_ask(world, "SEARCH\t%s\t%s\t\t0\t%s", folder->user, folder->name, word))
        return false;
    const char *reply = world->reply->str;
    g_autofree char *answers = g_malloc0(folder->last_uid + 1);
    mark_uids(reply, "\tmaybe=", ANSWER_MAYBE, answers, folder->last_uid);
    mark_uids(reply, "\tdefinite=", ANSWER_YES, answers, folder->last_uid);
    for (guint i = 0; i < folder->mails->len; i++) {
        const struct mail *mail = folder->mails->pdata[i];
        bool matches = strstr(mail->text, word) != nullptr;
        if (!is_right(world, mail, matches, answers[mail->uid], mail->uid > definite_up_to))
            ck_abort_msg("%s, %s: wrong for UID %u in state %d, which %s %s: %.1000s",
                         world->context, folder->name, mail->uid, mail->state,
                         matches ? "has" : "lacks", word, reply);
        answers[mail->uid] = ANSWER_NO;
    }
    ck_assert_msg(memchr(answers, ANSWER_YES, folder->last_uid + 1) == nullptr,
                  "purged mail is found: %.1000s", reply);
    return true;
}

bool world_check_search(struct world *world, const struct folder *folder, uint32_t definite_up_to)
{
    g_autofree char *word = g_strdup_printf(COMMON_WORD, world_pick(world, COMMON_WORDS));
    /* Half of the time, a piece from its middle. */
    return check_word(world, folder, word + (world_pick(world, 2) == 0 ? 0 : 2), definite_up_to);
}

void world_settle(struct world *world, struct folder *folder)
{
    uint32_t last_live = 0;
    for (guint i = 0; i < folder->mails->len; i++) {
        struct mail *mail = folder->mails->pdata[i];
        if (mail->state == MAIL_UNANNOUNCED)
            wait_until(world_announce(world, folder, mail));
        if (mail->state == MAIL_LEAVING)
            wait_until(world_expunge(world, folder, mail));
        if (mail->state == MAIL_LIVE)
            last_live = mail->uid;
    }
    uint32_t checkpoint;
    wait_until(world_read_checkpoint(world, folder, &checkpoint) && checkpoint >= last_live);
    bool answered = check_word(world, folder, WORD_OF_ALL, UINT32_MAX);
    for (unsigned i = 1; answered && i < SEARCHES_TO_SETTLE; i++)
        answered = world_check_search(world, folder, UINT32_MAX);
    ck_assert_msg(answered, "SEARCH: %s", world->reply->str);
}

void world_settle_all(struct world *world)
{
    for (guint i = 0; i < world->folders->len; i++)
        world_settle(world, world->folders->pdata[i]);
}
