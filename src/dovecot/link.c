#include "dovecot/link.h"

#include <time-util.h>

enum {
    REST_TIMEOUTS = 3
};

struct ms_link {
    struct ms_link *next;
    char *key; /* the options that it was opened with */
    unsigned int timeout_ms;
    struct mailseek *client;
    uint64_t call_start_ms;
    uint64_t rest_end_ms;
};

static struct ms_link *links;

static uint64_t now_ms(void)
{
    return i_microseconds() / 1000;
}

static int open_client(const struct ms_options *options, struct mailseek **client_r,
                       const char **error_r)
{
    struct mailseek_options chosen = MAILSEEK_OPTIONS_INIT;
    chosen.connect_timeout_ms = chosen.wait_timeout_ms = chosen.call_timeout_ms = options->timeout;
    chosen.secret_file = t_strdup_empty(options->secret_file);
    chosen.tls_cert = t_strdup_empty(options->tls_cert);
    chosen.tls_key = t_strdup_empty(options->tls_key);
    chosen.tls_ca = t_strdup_empty(options->tls_ca);
    chosen.tls_server_name = t_strdup_empty(options->tls_server_name);
    struct mailseek_error err;
    if (mailseek_open(options->addr, &chosen, client_r, &err) == MAILSEEK_OK)
        return 0;
    *error_r = t_strconcat("check the fts_mailseek settings: ", err.text, nullptr);
    return -1;
}

int ms_link_get(const struct ms_options *options, struct ms_link **link_r, const char **error_r)
{
    const char *key = t_strdup_printf("%s\n%u\n%s\n%s\n%s\n%s\n%s", options->addr, options->timeout,
                                      options->secret_file, options->tls_cert, options->tls_key,
                                      options->tls_ca, options->tls_server_name);
    for (*link_r = links; *link_r != nullptr; *link_r = (*link_r)->next) {
        if (strcmp((*link_r)->key, key) != 0)
            continue;
        /* This user may be on another replica than the one that hung. */
        if (strchr(options->addr, ',') != nullptr)
            (*link_r)->rest_end_ms = 0;
        return 0;
    }
    struct mailseek *client;
    if (open_client(options, &client, error_r) < 0)
        return -1;
    *link_r = i_new(struct ms_link, 1);
    **link_r = (struct ms_link){
        .next = links,
        .key = i_strdup(key),
        .timeout_ms = options->timeout,
        .client = client,
    };
    links = *link_r;
    return 0;
}

void ms_links_close(void)
{
    while (links != nullptr) {
        struct ms_link *link = links;
        links = link->next;
        mailseek_close(&link->client);
        i_free(link->key);
        i_free(link);
    }
}

struct mailseek *ms_link_client(struct ms_link *link)
{
    uint64_t now = now_ms();
    /* The first test is for a clock that was set back. */
    if (now >= link->call_start_ms && now < link->rest_end_ms)
        return nullptr;
    link->call_start_ms = now;
    link->rest_end_ms = 0;
    return link->client;
}

int ms_link_fail(struct ms_link *link, const char *action, const struct mailseek_error *err)
{
    i_error("fts-mailseek: cannot %s: %s", action, err->text);
    /* A daemon that is down refuses at once, so trying it again costs nothing. */
    uint64_t now = now_ms();
    bool waited = now - link->call_start_ms > link->timeout_ms / 2;
    if (err->status == MAILSEEK_TIMEOUT || (err->status == MAILSEEK_UNREACHABLE && waited))
        link->rest_end_ms = now + (uint64_t)link->timeout_ms * REST_TIMEOUTS;
    return -1;
}
