#include "dovecot/link.h"

#include <time-util.h>

enum {
    REST_TIMEOUTS = 3
};

struct ms_link {
    struct ms_link *next;
    char *addr;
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

int ms_link_get(const struct ms_options *options, struct ms_link **link_r, const char **error_r)
{
    for (*link_r = links; *link_r != NULL; *link_r = (*link_r)->next) {
        if (strcmp((*link_r)->addr, options->addr) == 0 &&
            (*link_r)->timeout_ms == options->timeout)
            return 0;
    }
    struct mailseek_options limits = MAILSEEK_OPTIONS_INIT;
    limits.connect_timeout_ms = limits.wait_timeout_ms = limits.call_timeout_ms = options->timeout;
    struct mailseek *client;
    struct mailseek_error err;
    if (mailseek_open(options->addr, &limits, &client, &err) != MAILSEEK_OK) {
        *error_r = t_strconcat("fts_mailseek_addr: ", err.text, NULL);
        return -1;
    }
    *link_r = i_new(struct ms_link, 1);
    **link_r = (struct ms_link){
        .next = links,
        .addr = i_strdup(options->addr),
        .timeout_ms = options->timeout,
        .client = client,
    };
    links = *link_r;
    return 0;
}

void ms_links_close(void)
{
    while (links != NULL) {
        struct ms_link *link = links;
        links = link->next;
        mailseek_close(&link->client);
        i_free(link->addr);
        i_free(link);
    }
}

struct mailseek *ms_link_client(struct ms_link *link)
{
    uint64_t now = now_ms();
    /* The first test is for a clock that was set back. */
    if (now >= link->call_start_ms && now < link->rest_end_ms)
        return NULL;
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
