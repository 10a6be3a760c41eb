/* The list of replicas in a config, and how a daemon finds its place in it. */
#include "base/scope.h"
#include "service/users/placement.h"
#include "support/test.h"

#define LISTEN "  fts_listen: 127.0.0.1:9106\n  fts_allow_networks: 127.0.0.1\n"
#define PODS LISTEN "  fts_replicas: [pod-0.peers:1, pod-1.peers:1, pod-10.peers:1]\n"

static enum ms_status adopt(const char *lines, struct ms_placement *placement_r,
                            struct ms_error *err)
{
    g_autofree char *text = g_strdup_printf("fts:\n  fts_engine: lmdb\n  fts_state_dir: %s\n%s",
                                            test_path("state"), lines);
    test_write(test_path("config"), text, -1);
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    MS_TRY(ms_config_load(test_path("config"), &config, err));
    return ms_placement_adopt(config, placement_r, err);
}

static const struct {
    const char *name;
    uint32_t place;
} names[] = {
    {"2", 2}, {"pod-1", 1}, {"POD-1.peers.example.org", 1}, {"pod-10", 2}, {"pod-3", 3},
};

START_TEST(finds_its_place)
{
    g_setenv("MAILSEEK_REPLICA", names[_i].name, TRUE);
    struct ms_placement placement;
    assert_ok(adopt(PODS "  fts_replica: 0\n", &placement, &err));
    ck_assert_uint_eq(placement.self, names[_i].place);
}
END_TEST

static const struct {
    const char *lines;
    const char *error;
} mistakes[] = {
    {PODS "  fts_replica: other-1\n", "names 0 hosts"},
    {LISTEN "  fts_replicas: [a:1, a:2]\n  fts_replica: a\n", "names 2 hosts"},
    {LISTEN "  fts_replicas: [a:1, a:1]\n", "given twice"},
    {LISTEN "  fts_replicas: [a]\n", "is not HOST:PORT"},
    {"  fts_replicas: [a:1]\n", "add :PORT to fts_listen"},
    {PODS "  fts_mail_location: maildir:/m/%n\n  fts_index_root: /i/%n\n", "their whole names"},
    {"  fts_tls_cert: /a\n", "TLS needs"},
};

START_TEST(refuses_mistakes)
{
    g_unsetenv("MAILSEEK_REPLICA");
    struct ms_placement placement;
    assert_fails(adopt(mistakes[_i].lines, &placement, &err), MS_INVALID, mistakes[_i].error);
}
END_TEST

START_TEST(a_state_directory_belongs_to_one_replica)
{
    g_unsetenv("MAILSEEK_REPLICA");
    struct ms_placement placement;
    assert_ok(adopt(PODS "  fts_replica: 1\n", &placement, &err));
    assert_fails(adopt(PODS "  fts_replica: 2\n", &placement, &err), MS_INVALID, "of replica 1");
    test_write(test_path("state/placement"), "1\t1\t3\t0:5\n", -1);
    assert_fails(adopt(PODS "  fts_replica: 1\n", &placement, &err), MS_CORRUPT, "is damaged");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, finds_its_place, 0, G_N_ELEMENTS(names));
    tcase_add_loop_test(tests, refuses_mistakes, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_state_directory_belongs_to_one_replica);
}
