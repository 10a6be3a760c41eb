/* TCP addresses, with no socket opened. */
#include <netdb.h>

#include "base/host_port.h"
#include "support/test.h"

START_TEST(addresses_are_split_or_refused)
{
    static const char *const good[][2] = {
        {":80", ""}, {"localhost:80", "localhost"}, {"[::1]:80", "::1"}};
    static const char *const bad[] = {"", "80", "host:", "host:65536", "::1:80", "http://host:80"};
    struct ms_host_port address;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_ok(ms_host_port_parse(good[i][0], &address, &err));
        ck_assert_str_eq(address.host, good[i][1]);
        ck_assert_uint_eq(address.port, 80);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails(ms_host_port_parse(bad[i], &address, &err), MS_INVALID, "HOST:PORT");
}
END_TEST

static bool is_loopback(const char *number)
{
    struct addrinfo *info;
    ck_assert_int_eq(
        getaddrinfo(number, nullptr, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &info), 0);
    bool loopback = ms_host_is_loopback(info->ai_addr);
    freeaddrinfo(info);
    return loopback;
}

START_TEST(loopback_is_told_in_both_families)
{
    ck_assert(is_loopback("127.0.0.2") && is_loopback("::1") && is_loopback("::ffff:127.0.0.1"));
    ck_assert(!is_loopback("192.0.2.127") && !is_loopback("2001:db8::1"));
    ck_assert(!is_loopback("::ffff:192.0.2.1"));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_test(tests, addresses_are_split_or_refused);
    tcase_add_test(tests, loopback_is_told_in_both_families);
}
