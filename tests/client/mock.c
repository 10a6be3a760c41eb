#include "client/mock.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>

#include "base/uids.h"

#define LOCK_FOR_SCOPE(mock) \
    g_autoptr(GMutexLocker) locker [[maybe_unused]] = g_mutex_locker_new(&(mock)->mutex)

struct peer {
    struct mock *mock;
    int fd;
    GThread *thread;
};

struct mock {
    int listener;
    char *address;
    char **script;
    GThread *acceptor;
    GMutex mutex; /* guards the rest */
    GCond changed;
    GPtrArray *peers;
    GPtrArray *requests;
    bool scripted_handshakes;
    bool released;
};

static bool send_bytes(int fd, const char *data, size_t len)
{
    return send(fd, data, len, MSG_NOSIGNAL) == (ssize_t)len;
}

static const char *take_step(struct mock *mock, const char *request)
{
    LOCK_FOR_SCOPE(mock);
    if (!mock->scripted_handshakes && strcmp(request, "VERSION\t1") == 0)
        return "VERSION\t1\tOK\n";
    const char *step = mock->script[MIN(mock->requests->len, g_strv_length(mock->script) - 1)];
    g_ptr_array_add(mock->requests, g_strdup(request));
    if (strcmp(step, MOCK_HOLD) != 0)
        return step;
    while (!mock->released)
        g_cond_wait(&mock->changed, &mock->mutex);
    return "OK\n";
}

static void flood(int fd)
{
    size_t len = 1 << 20;
    g_autofree char *chunk = g_strnfill(len, 'x');
    while (send_bytes(fd, chunk, len))
        continue;
}

static void play_step(int fd, const char *step, const char *request)
{
    if (strcmp(step, MOCK_FLOOD) == 0) {
        flood(fd);
    } else if (strcmp(step, MOCK_NUL) == 0) {
        send_bytes(fd, "OK\0\n", 4);
    } else if (strcmp(step, MOCK_ECHO) == 0) {
        const char *last = strrchr(request, '\t');
        g_autofree char *reply = g_strconcat("OK", last, last, "\n", nullptr);
        send_bytes(fd, reply, strlen(reply));
    } else if (g_str_has_suffix(step, MOCK_HANG_UP)) {
        send_bytes(fd, step, strlen(step) - strlen(MOCK_HANG_UP));
        shutdown(fd, SHUT_RDWR);
    } else if (strcmp(step, MOCK_SILENCE) != 0) {
        send_bytes(fd, step, strlen(step));
    }
}

static void *serve_peer(void *data)
{
    const struct peer *peer = data;
    FILE *input = fdopen(dup(peer->fd), "r");
    char *line = nullptr;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, input)) > 0;) {
        line[len - 1] = '\0';
        play_step(peer->fd, take_step(peer->mock, line), line);
    }
    free(line);
    fclose(input);
    return nullptr;
}

static void *accept_peers(void *data)
{
    struct mock *mock = data;
    for (int fd; (fd = accept(mock->listener, nullptr, nullptr)) >= 0;) {
        struct peer *peer = g_new(struct peer, 1);
        *peer = (struct peer){.mock = mock, .fd = fd};
        LOCK_FOR_SCOPE(mock);
        peer->thread = g_thread_new("peer", serve_peer, peer);
        g_ptr_array_add(mock->peers, peer);
    }
    return nullptr;
}

static void free_peer(void *data)
{
    struct peer *peer = data;
    g_thread_join(peer->thread);
    close(peer->fd);
    g_free(peer);
}

static char *bind_listener(int fd, int family)
{
    if (family == AF_UNIX) {
        struct sockaddr_un local = {.sun_family = AF_UNIX};
        g_strlcpy(local.sun_path, test_path("mock"), sizeof local.sun_path);
        unlink(local.sun_path);
        ck_assert_int_eq(bind(fd, (struct sockaddr *)&local, sizeof local), 0);
        return g_strconcat("unix:", local.sun_path, nullptr);
    }
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof local;
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&local, len), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&local, &len), 0);
    return g_strdup_printf("127.0.0.1:%u", ntohs(local.sin_port));
}

struct mock *mock_start(int family, const char *const *script)
{
    struct mock *mock = g_new0(struct mock, 1);
    mock->listener = socket(family, SOCK_STREAM, 0);
    mock->address = bind_listener(mock->listener, family);
    ck_assert_int_eq(listen(mock->listener, SOMAXCONN), 0);
    mock->script = g_strdupv((char **)script);
    g_mutex_init(&mock->mutex);
    g_cond_init(&mock->changed);
    mock->peers = g_ptr_array_new_with_free_func(free_peer);
    mock->requests = g_ptr_array_new_with_free_func(g_free);
    mock->acceptor = g_thread_new("acceptor", accept_peers, mock);
    return mock;
}

void mock_stop(struct mock **mock)
{
    struct mock *old = g_steal_pointer(mock);
    if (old == nullptr)
        return;
    shutdown(old->listener, SHUT_RDWR);
    g_thread_join(old->acceptor);
    close(old->listener);
    mock_release(old);
    mock_hang_up(old);
    g_ptr_array_unref(old->peers);
    g_ptr_array_unref(old->requests);
    g_cond_clear(&old->changed);
    g_mutex_clear(&old->mutex);
    g_strfreev(old->script);
    g_free(old->address);
    g_free(old);
}

void mock_script_handshakes(struct mock *mock)
{
    LOCK_FOR_SCOPE(mock);
    mock->scripted_handshakes = true;
}

void mock_release(struct mock *mock)
{
    LOCK_FOR_SCOPE(mock);
    mock->released = true;
    g_cond_broadcast(&mock->changed);
}

void mock_interject(struct mock *mock, const char *text)
{
    LOCK_FOR_SCOPE(mock);
    for (unsigned i = 0; i < mock->peers->len; i++)
        play_step(((struct peer *)mock->peers->pdata[i])->fd, text, "\t");
}

void mock_hang_up(struct mock *mock)
{
    mock_interject(mock, MOCK_HANG_UP);
}

const char *mock_address(const struct mock *mock)
{
    return mock->address;
}

unsigned mock_connections(struct mock *mock)
{
    LOCK_FOR_SCOPE(mock);
    return mock->peers->len;
}

unsigned mock_request_count(struct mock *mock)
{
    LOCK_FOR_SCOPE(mock);
    return mock->requests->len;
}

const char *mock_request(struct mock *mock, unsigned index)
{
    LOCK_FOR_SCOPE(mock);
    return index < mock->requests->len ? mock->requests->pdata[index] : "";
}

struct mailseek *mock_client(const struct mock *mock, const struct mailseek_options *options)
{
    struct mailseek *client;
    assert_done(mailseek_open(mock->address, options, &client, &err));
    return client;
}

const char *uids_text(const struct mailseek_uids *uids)
{
    static GString *text;
    text = text != nullptr ? g_string_truncate(text, 0) : g_string_new(nullptr);
    MS_AUTO_UIDS struct ms_uids set = {};
    for (size_t i = 0; i < uids->count; i++) {
        ck_assert_uint_gt(uids->ranges[i].first, ms_uids_last(&set));
        ms_uids_add_range(&set, uids->ranges[i].first, uids->ranges[i].last);
    }
    ms_uids_format(&set, text);
    return text->str;
}
