/* Listening addresses and allowed networks. Nothing here opens a connection. */
#include <netdb.h>

#include "base/scope.h"
#include "service/config/network.h"
#include "support/test.h"

static const struct {
    const char *network;
    const char *peer;
    bool allowed;
} peers[] = {
    {"192.0.2.0/25", "192.0.2.127", true},
    {"192.0.2.0/25", "192.0.2.128", false},
    {"192.0.2.1", "192.0.2.1", true},
    {"192.0.2.1", "192.0.2.2", false},
    {"192.0.2.0/24", "::ffff:192.0.2.9", true},
    {"::ffff:192.0.2.0/120", "192.0.2.9", true},
    {"192.0.2.0/24", "::192.0.2.9", false},
    {"2001:db8::/33", "2001:db8:7fff::1", true},
    {"2001:db8::/33", "2001:db8:8000::1", false},
    {"0.0.0.0/0", "192.0.2.9", true},
    {"0.0.0.0/0", "::1", false},
    {"::/0", "::ffff:192.0.2.9", false},
};

START_TEST(tells_who_is_allowed)
{
    MS_AUTO(ms_networks_free) struct ms_networks *networks = nullptr;
    char *items[] = {"198.51.100.1", (char *)peers[_i].network, nullptr};
    assert_ok(ms_networks_parse(items, &networks, &err));
    struct addrinfo *peer;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    ck_assert_int_eq(getaddrinfo(peers[_i].peer, nullptr, &hints, &peer), 0);
    ck_assert(ms_networks_hold(networks, peer->ai_addr) == peers[_i].allowed);
    freeaddrinfo(peer);
}
END_TEST

static enum ms_status own_address(const char *listen, const char *allowed, char **address_r,
                                  struct ms_error *err)
{
    MS_AUTO(ms_config_free) struct ms_config *config = ms_config_new();
    MS_TRY(ms_config_override(config, "fts_allow_networks", allowed, err));
    MS_TRY(ms_config_override(config, "fts_listen", listen, err));
    return ms_network_own_address(config, address_r, err);
}

static const struct {
    const char *listen;
    const char *allowed;
    enum ms_status status;
    const char *text; /* the CLI's address, or a part of the error */
} settings[] = {
    {":9106", "127.0.0.0/8", MS_OK, "127.0.0.1:9106"},
    {"0.0.0.0:9106", "::1, 127.0.0.1", MS_OK, "127.0.0.1:9106"},
    {"[::]:9106", "127.0.0.1", MS_OK, "127.0.0.1:9106"},
    {"[::1]:9106", "::1", MS_OK, "[::1]:9106"},
    {":9106, unix:/a, unix:/b", "198.51.100.77", MS_OK, "unix:/a"},
    {":9106", "198.51.100.77", MS_INVALID, "add 127.0.0.1 to it"},
    {"unix:/a, 127.0.0.1:9106", "", MS_INVALID, "add the line fts_allow_networks: ["},
    {"9106", "::1", MS_INVALID, "is not unix:PATH, HOST:PORT"},
    {"::1:9106", "::1", MS_INVALID, "is not unix:PATH, HOST:PORT"},
    {":0", "::1", MS_INVALID, "is not unix:PATH, HOST:PORT"},
    {":1, :1", "::1", MS_INVALID, "given twice"},
    {":1", "192.0.2.1/24", MS_INVALID, "its first address"},
    {":1", "192.0.2.0/33", MS_INVALID, "neither an address nor"},
    {":1", "0.0.0.0/", MS_INVALID, "neither an address nor"},
    {":1", "localhost", MS_INVALID, "neither an address nor"},
};

START_TEST(checks_addresses_and_picks_one_for_the_cli)
{
    g_autofree char *address = nullptr;
    struct ms_error err;
    enum ms_status status = own_address(settings[_i].listen, settings[_i].allowed, &address, &err);
    ck_assert_int_eq(status, settings[_i].status);
    if (status == MS_OK)
        ck_assert_str_eq(address, settings[_i].text);
    else
        ck_assert_msg(strstr(err.text, settings[_i].text) != nullptr, "got: %s", err.text);
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, tells_who_is_allowed, 0, G_N_ELEMENTS(peers));
    tcase_add_loop_test(tests, checks_addresses_and_picks_one_for_the_cli, 0,
                        G_N_ELEMENTS(settings));
}
