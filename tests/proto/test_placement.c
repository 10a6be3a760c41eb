/* The placement of users, and the proofs of a shared secret. */
#include <stdlib.h>

#include "proto/challenge.h"
#include "proto/hmac.h"
#include "proto/placement.h"
#include "support/test.h"

static char *read_manual(void)
{
    char *manual;
    ck_assert(
        g_file_get_contents(TEST_SOURCE_DIR "/docs/networking.md", &manual, nullptr, nullptr));
    return manual;
}

static const char *const names[] = {"user1@example.org", "User1@Example.ORG", "user2@example.org",
                                    "user3@example.org", "user4@example.org", "postmaster",
                                    "büro@example.org"};

START_TEST(agrees_with_the_manual)
{
    g_autofree char *manual = read_manual();
    const char *user = names[_i];
    g_autofree char *row =
        g_strdup_printf("| `%s` | %u | %u | %u | %u | %u |", user, ms_user_replica(user, 2),
                        ms_user_replica(user, 3), ms_user_replica(user, 4),
                        ms_user_replica(user, 10), ms_user_replica(user, 1024));
    ck_assert_msg(strstr(manual, row) != nullptr, "the manual lacks %s", row);
}
END_TEST

START_TEST(an_added_replica_takes_its_share_and_no_more)
{
    const uint32_t users = 20000;
    const uint32_t count = (uint32_t)_i;
    g_autofree uint32_t *owned = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < users; i++) {
        g_autofree char *user = g_strdup_printf("user%u@example.org", i);
        uint32_t owner = ms_user_replica(user, count + 1);
        if (owner != count && owner != ms_user_replica(user, count))
            ck_abort_msg("%s moves between old replicas", user);
        owned[owner]++;
    }
    double share = (double)users / (count + 1);
    for (uint32_t place = 0; place <= count; place++)
        ck_assert_double_eq_tol(owned[place], share, share / 10);
}
END_TEST

START_TEST(the_mac_agrees_with_glib_at_every_length)
{
    uint8_t bytes[200];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 37 + 11);
    for (size_t len = 0; len <= sizeof bytes; len++) {
        size_t key_len = len * 7 % 150;
        g_autoptr(GHmac) reference = g_hmac_new(G_CHECKSUM_SHA256, bytes + 1, key_len);
        g_hmac_update(reference, bytes, (gssize)len);
        uint8_t expected[MS_HMAC_BYTES];
        g_hmac_get_digest(reference, expected, &(gsize){sizeof expected});
        uint8_t mac[MS_HMAC_BYTES];
        ms_hmac(bytes + 1, key_len, bytes, len, mac);
        ck_assert_mem_eq(mac, expected, sizeof mac);
    }
}
END_TEST

START_TEST(the_proof_agrees_with_the_manual)
{
    struct ms_challenge challenge = {};
    memset(challenge.client_nonce.text, 'a', sizeof(struct ms_token) - 1);
    memset(challenge.daemon_nonce.text, 'b', sizeof(struct ms_token) - 1);
    struct ms_token proof = ms_challenge_proof(&challenge, MS_SIDE_CLIENT, "0123456789abcdef");
    g_autofree char *manual = read_manual();
    ck_assert_ptr_nonnull(strstr(manual, proof.text));
    ck_assert(!ms_tokens_equal(proof,
                               ms_challenge_proof(&challenge, MS_SIDE_DAEMON, "0123456789abcdef")));
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_the_manual, 0, G_N_ELEMENTS(names));
    tcase_add_loop_test(tests, an_added_replica_takes_its_share_and_no_more, 1, 9);
    tcase_add_test(tests, the_mac_agrees_with_glib_at_every_length);
    tcase_add_test(tests, the_proof_agrees_with_the_manual);
}
