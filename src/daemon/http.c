#include "daemon/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/in.h>

#include "base/host_port.h"

enum {
    HEADERS_MAX_BYTES = 16 << 10,
    BODY_MAX_BYTES = 1 << 10,
    /* Longer than the usual interval between scrapes, which keep their connection. */
    IDLE_SECONDS = 75,
    CONNECTIONS_MAX = 64,
    ACCEPT_PAUSE_US = 100000,
};

struct ms_http {
    struct evhttp *server;
    unsigned port;
    GQueue connections; /* a reference to each bufferevent that may be open, oldest first */
};

/* evhttp takes a connection's callbacks away as it lets go of it. */
static bool is_open(struct bufferevent *connection)
{
    bufferevent_event_cb on_event;
    bufferevent_getcb(connection, nullptr, nullptr, &on_event, nullptr);
    return on_event != nullptr;
}

static void release(void *connection)
{
    bufferevent_decref(connection);
}

/* libevent 2.1 sets no bound on connections, and these must not use up the descriptors that mail
 * needs. The oldest gives way, so that idle clients cannot shut out a probe. */
static void make_room(struct ms_http *http)
{
    for (GList *link = http->connections.head, *next; link != nullptr; link = next) {
        next = link->next;
        if (!is_open(link->data)) {
            release(link->data);
            g_queue_delete_link(&http->connections, link);
        }
    }
    if (http->connections.length >= CONNECTIONS_MAX) {
        struct bufferevent *oldest = g_queue_pop_head(&http->connections);
        shutdown(bufferevent_getfd(oldest), SHUT_RDWR);
        release(oldest);
    }
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct ms_http *http = context;
    make_room(http);
    struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (connection != nullptr) {
        /* A client that sends on and never reads is not buffered without end. */
        bufferevent_setwatermark(connection, EV_READ, 0, (size_t)2 * HEADERS_MAX_BYTES);
        bufferevent_incref(connection);
        g_queue_push_tail(&http->connections, connection);
    }
    return connection;
}

static void on_resume(int, short, void *listener)
{
    evconnlistener_enable(listener);
}

/* With no descriptor left the socket stays readable, so it rests. */
static void on_accept_error(struct evconnlistener *listener, void *)
{
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_resume, listener,
                    &(struct timeval){.tv_usec = ACCEPT_PAUSE_US});
}

static unsigned port_of(int fd)
{
    /* Both families have the port in the same place. */
    struct sockaddr_in6 address = {};
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

enum ms_status ms_http_open(struct event_base *base, const char *address, ms_http_handler *handler,
                            void *context, struct ms_http **http_r, struct ms_error *err)
{
    int fd;
    MS_TRY(ms_host_port_listen(address, &fd, err));
    struct ms_http *http = g_new(struct ms_http, 1);
    *http = (struct ms_http){.server = evhttp_new(base), .port = port_of(fd)};
    evhttp_set_max_headers_size(http->server, HEADERS_MAX_BYTES);
    evhttp_set_max_body_size(http->server, BODY_MAX_BYTES);
    evhttp_set_timeout(http->server, IDLE_SECONDS);
    evhttp_set_bevcb(http->server, on_connection, http);
    evhttp_set_gencb(http->server, handler, context);

    struct evconnlistener *listener = evconnlistener_new(
        base, nullptr, nullptr, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(listener, on_accept_error);
    evhttp_bind_listener(http->server, listener);
    *http_r = http;
    return MS_OK;
}

void ms_http_close(struct ms_http **http)
{
    if (*http == nullptr)
        return;
    evhttp_free((*http)->server);
    g_queue_clear_full(&(*http)->connections, release);
    g_clear_pointer(http, g_free);
}

unsigned ms_http_port(const struct ms_http *http)
{
    return http->port;
}

void ms_http_reply(struct evhttp_request *request, int code, const char *content_type,
                   const char *body)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", content_type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    evhttp_send_reply(request, code, nullptr, nullptr);
}

bool ms_http_is_local(struct evhttp_request *request)
{
    return ms_host_is_loopback(evhttp_connection_get_addr(evhttp_request_get_connection(request)));
}
