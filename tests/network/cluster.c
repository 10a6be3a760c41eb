#include "network/cluster.h"

#include "proto/placement.h"

struct node nodes[NODES];
static const char *common_config;

static const char *list_of(uint32_t count)
{
    const char *list = nodes[0].tcp;
    for (uint32_t place = 1; place < count; place++)
        list = text_of("%s, localhost:%u", list, nodes[place].port);
    return list;
}

const char *replica_config(uint32_t place, uint32_t count)
{
    return text_of("%s  fts_replicas: %s\n  fts_replica: %u\n", common_config, list_of(count),
                   place);
}

void replica_set(uint32_t place, uint32_t count)
{
    if (nodes[place].daemon.pid == 0)
        node_start(&nodes[place], replica_config(place, count));
    else
        ck_assert(node_reload(&nodes[place], replica_config(place, count)));
}

void cluster_start(uint32_t count, const char *config)
{
    make_certificate("daemon", "ca");
    common_config = text_of("  fts_tls_server_name: mailseek\n%s%s%s", secret_config(SECRET),
                            tls_config("daemon", "ca"), config);
    for (uint32_t place = 0; place < NODES; place++)
        nodes[place] = node_new(place);
    for (uint32_t place = 0; place < count; place++)
        replica_set(place, count);
}

void cluster_stop(void)
{
    for (uint32_t place = 0; place < NODES; place++) {
        if (nodes[place].daemon.pid != 0)
            test_daemon_stop(&nodes[place].daemon);
    }
}

static const char *table_at(uint32_t place)
{
    return strstr(test_daemon_ask(&nodes[place].daemon, "REPLICAS"), "ended=");
}

void cluster_settle(void)
{
    for (uint32_t place = 1; place < NODES; place++)
        wait_until(nodes[place].daemon.pid == 0 || strcmp(table_at(place), table_at(0)) == 0);
}

struct mailseek *cluster_client(uint32_t count)
{
    struct mailseek_options options = tls_options("daemon", "ca");
    options.tls_server_name = "mailseek";
    options.secret_file = test_path("secret");
    struct mailseek *client;
    assert_done(mailseek_open(list_of(count), &options, &client, &err));
    return client;
}

const char *user_name(unsigned number)
{
    return text_of("user%u@example.org", number);
}

const char *user_placed(uint32_t of_three, uint32_t of_four)
{
    for (unsigned number = 1;; number++) {
        const char *user = user_name(number);
        if (ms_user_replica(user, 3) == of_three && ms_user_replica(user, 4) == of_four)
            return user;
    }
}

bool has_index(uint32_t place, const char *user)
{
    return access(text_of("%s/users/%s/mailseek", nodes[place].state_dir, user), F_OK) == 0;
}

const char *matches_at(uint32_t place, const char *user, const char *folder)
{
    const char *reply =
        test_daemon_ask(&nodes[place].daemon, "SEARCH\t%s\t%s\t\t0\tquince", user, folder);
    const char *set = strstr(reply, "definite=");
    if (set == nullptr)
        return reply;
    set += strlen("definite=");
    return test_keep(g_strndup(set, strcspn(set, "\t")));
}

const char *lookup_at(uint32_t place, const char *user)
{
    static const char json[] = "{\"Terms\":[{\"Words\":[{\"Variants\":[\"quince\"]}]}]}";
    g_autofree char *query = g_base64_encode((const guchar *)json, strlen(json));
    const char *reply =
        test_daemon_ask(&nodes[place].daemon, "LOOKUP\t%s\tINBOX\t\t0\t%s", user, query);
    if (!g_str_has_prefix(reply, "OK\t"))
        return reply;
    gsize len;
    g_autofree guchar *result = g_base64_decode(reply + strlen("OK\t"), &len);
    return test_keep(g_strndup((const char *)result, len));
}
