/* yarilo's settings: where they put a user's mail and index, and what its userdb adds. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/scope.h"
#include "service/config/exclusions.h"
#include "service/service.h"
#include "service/users/index_volume.h"
#include "service/users/user_paths.h"
#include "service/users/userdb_wire.h"
#include "service/users/users.h"
#include "support/yarilo.h"

#define USER "u1@d00001.test"
#define AUTO_CONFIG MS_AUTO(ms_config_free) struct ms_config

/* Takes the place of the C library's: all under /nfs is a network mount. */
int statfs(const char *file, struct statfs *buf)
{
    if (strcmp(file, "/nfs") != 0 && strcmp(file, "/") != 0)
        return -1;
    *buf = (struct statfs){.f_type = file[1] != '\0' ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC};
    return 0;
}

/* `rest` starts inside the fts section. */
static enum ms_status load(const char *rest, struct ms_config **config_r, struct ms_error *err)
{
    g_autofree char *text = g_strconcat("fts:\n  fts_engine: flatcurve\n", rest, "\n", nullptr);
    test_write(test_path("yarilo.yaml"), text, -1);
    return ms_config_load(test_path("yarilo.yaml"), config_r, err);
}

static const struct {
    const char *config;
    const char *userdb; /* its pairs, or NULL for no userdb */
    const char *location;
    const char *index_root;
} places[] = {
    {"storage:", nullptr,
     "yarilo:/var/mail/vhosts/d00001.test/" USER "/Maildir:INDEX=/var/mail/vhosts/d00001.test/" USER
     ":UTF-8",
     "/var/lib/mailseek/users/" USER},
    {"  fts_index_root: posix:prefix=%h/fts/\n"
     "storage: {maildir_root: /m, mail_home_template: '%2.256Nu/%Lu%/%u', index: file}",
     nullptr, "yarilo:/m/97/%Lu%/" USER "/Maildir:INDEX=/m/97/%Lu%/" USER ":UTF-8",
     "/m/97/%Lu%/" USER "/fts"},
    {"  fts_index_root: ~/fts\n"
     "storage: {maildir_root: /m, mail_home_template: '%n', mail_path: '~/a:b'}",
     nullptr, "yarilo:/m/u1/a::b:INDEX=/m/u1/a::b:UTF-8", "/m/u1/fts"},
    {"  fts_index_root: ''\n"
     "storage: {mail_path: '/m/%n', index_dir: '/i/%d/%n', mailbox_list_utf8: false,\n"
     "  mailbox_list_normalize_to_nfc: false, mailbox_list_storage_escape_char: '%'}\n"
     "namespaces: [{type: shared, separator: '|'}, {type: personal, separator: /, prefix: P/}]",
     nullptr, "yarilo:/m/u1:INDEX=/i/d00001.test/u1:SEPARATOR=/:PREFIX=P/:ESCAPE=%:NO-NFC",
     "/i/d00001.test/u1"},
    {"  fts_mail_location: maildir:/m/%u\n  fts_index_root: /i/%u\nstorage: {mailbox: mdbox}",
     nullptr, "maildir:/m/" USER, "/i/" USER},
    {"  fts_index_root: '%h/fts'", "\tuid=5\thome=/h/a\\\\%u",
     "yarilo:/h/a\\%u/Maildir:INDEX=/h/a\\%u:UTF-8", "/h/a\\%u/fts"},
    {"  fts_index_root: /i/%u\nstorage: {mailbox: mdbox, maildir_root: /m, mail_path: /no}",
     "\thome=h\tmail=maildir:~/mail:CONTROL=/c:INDEX=/x/%n", "yarilo:/m/h/mail:INDEX=/x/u1:UTF-8",
     "/i/" USER},
    {"  fts_index_root: ''",
     "\tmail_path=/p\tmail_location=maildir:/no:INDEX=/no\tindex_dir=/x\tmail_inbox_path=/in/%n",
     "yarilo:/p:INDEX=/x:INBOX=/in/u1:UTF-8", "/x"},
};

static struct ms_config *config_with_userdb(const char *rest)
{
    struct ms_config *config;
    g_autofree char *text =
        g_strdup_printf("  fts_auth_master_addr: %s\n%s", test_userdb_start(), rest);
    assert_ok(load(text, &config, &err));
    return config;
}

START_TEST(finds_the_places)
{
    AUTO_CONFIG *config = nullptr;
    if (places[_i].userdb != nullptr) {
        config = config_with_userdb(places[_i].config);
        test_userdb_answer(
            USER, test_keep(g_strconcat("USER\t1\t" USER, places[_i].userdb, "\n", nullptr)));
    } else {
        assert_ok(load(places[_i].config, &config, &err));
    }
    ck_assert(ms_config_has_source(config));
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_ok(ms_user_paths_resolve(config, USER, &paths, &err));
    ck_assert_str_eq(paths.mail_location, places[_i].location);
    ck_assert_str_eq(paths.index_dir,
                     test_keep(g_strconcat(places[_i].index_root, "/mailseek", nullptr)));
}
END_TEST

START_TEST(finds_users_with_and_without_a_domain)
{
    AUTO_CONFIG *config = nullptr;
    assert_ok(load(test_keep(g_strconcat("storage:\n  maildir_root: ", test_path("m"), nullptr)),
                   &config, &err));
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    assert_fails(ms_user_paths_resolve(config, "../u1", &paths, &err), MS_INVALID, "user name");
    assert_ok(ms_user_paths_resolve(config, "u1", &paths, &err));
    ck_assert_ptr_nonnull(strstr(paths.mail_location, "/m//u1/Maildir:"));

    test_write(test_path("m/d00001.test/" USER "/Maildir/cur/1"), "", -1);
    g_autoptr(GPtrArray) names = nullptr;
    assert_ok(ms_users_list(config, &names, nullptr, &err));
    ck_assert_uint_eq(names->len, 1);
    ck_assert_str_eq(names->pdata[0], USER);
}
END_TEST

START_TEST(a_failing_userdb_does_not_pass_for_no_users)
{
    AUTO_CONFIG *config =
        config_with_userdb(test_keep(g_strconcat("  fts_state_dir: ", test_path("s"), nullptr)));
    test_write(test_path("s/users/" USER "/mailseek/file"), "", -1);
    test_userdb_answer(USER, "FAIL\t1\n");
    g_autoptr(GPtrArray) names = nullptr;
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    assert_ok(ms_users_list(config, &names, faults, &err));
    ck_assert_uint_eq(faults->len, 1);
}
END_TEST

START_TEST(exclusions_follow_the_personal_namespace)
{
    AUTO_CONFIG *config = nullptr;
    assert_ok(load("  fts_autoindex_exclude: ['Lists/*']\nstorage:\n"
                   "namespaces: [{type: personal, separator: /, prefix: INBOX/}]",
                   &config, &err));
    ck_assert(ms_exclusions_match(config, "Lists/v1.2"));
    ck_assert(ms_exclusions_match(config, "inbox/Lists/a"));
    ck_assert(!ms_exclusions_match(config, "Lists/a/b"));
}
END_TEST

static const struct {
    const char *config;
    const char *error;
} mistakes[] = {
    {"storage: {mailbox: mbox}", "yarilo.yaml:3: mailbox: \"mbox\" is not maildir"},
    {"storage: {maildir_root: mail}", "not an absolute path"},
    {"storage: {mailbox_list_storage_escape_char: ab}", "not one visible ASCII character"},
    {"namespaces: [{type: personal, separator: '::'}]", "not one visible ASCII character"},
    {"  fts_index_root: /fts\nstorage:", "names no user"},
    {"  fts_index_root: /fts/%n\nstorage:", "different domains"},
    {"  fts_index_root: '%h/fts'\nstorage: {mail_home_template: '%d'}", "names no user"},
    {"  fts_index_root: fts/%u\nstorage:", "not an absolute path"},
    {"  fts_auth_master_addr: auth", "is not HOST:PORT"},
    {"  fts_auth_master_addr: localhost:9102\ninternal_tls: {enabled: true}",
     "needs internal_tls.cert"},
    {"  fts_auth_master_addr: localhost:9102\n  fts_mail_location: maildir:/m/%u", "keep one"},
    {"  fts_storage_type: nfs", "put it on a local disk"},
    {"  fts_storage_type: ssd", "neither local nor nfs"},
};

START_TEST(refuses_settings)
{
    AUTO_CONFIG *config = nullptr;
    assert_fails(load(mistakes[_i].config, &config, &err), MS_INVALID, mistakes[_i].error);
}
END_TEST

static enum ms_status look_up(struct ms_userdb *userdb, int64_t now, struct ms_error *err)
{
    const struct ms_userdb_entry *entry;
    return ms_userdb_lookup(userdb, USER, now, &entry, err);
}

START_TEST(answers_expire_and_faults_are_not_kept)
{
    AUTO_CONFIG *config = config_with_userdb("");
    MS_AUTO(ms_userdb_free) struct ms_userdb *userdb = ms_userdb_new(config);
    assert_fails(look_up(userdb, 0, &err), MS_INVALID, "user not found");
    test_userdb_answer(USER, "USER\t1\t" USER "\n");
    int64_t now = MS_USERDB_UNKNOWN_TTL;
    assert_fails(look_up(userdb, now - 1, &err), MS_INVALID, "user not found");
    assert_ok(look_up(userdb, now, &err));

    test_userdb_answer(USER, "FAIL\t1\treason=database down\n");
    now += MS_USERDB_KNOWN_TTL;
    assert_ok(look_up(userdb, now - 1, &err));
    assert_fails(look_up(userdb, now, &err), MS_FAILED, "database down");
    test_userdb_answer(USER, "USER\t1\t" USER "\n");
    assert_ok(look_up(userdb, now + G_TIME_SPAN_MINUTE, &err));
}
END_TEST

static const char *const bad_answers[] = {
    "", "\n", "USER\t1\n", "USER\t2\tother\n", "USER\t1\tcut\thome=/h", "USER\t1\tu\thome=/a\\0b\n",
};

START_TEST(a_bad_answer_is_a_passing_fault)
{
    const char *address = test_userdb_start();
    test_userdb_answer(USER, bad_answers[_i]);
    struct ms_userdb_deadlines deadlines = MS_USERDB_DEADLINES;
    if (*bad_answers[_i] == '\0')
        deadlines.answer_ms = 10;
    struct ms_userdb_entry entry;
    struct ms_error err;
    ck_assert_int_eq(ms_userdb_ask(address, nullptr, USER, deadlines, &entry, &err), MS_FAILED);
}
END_TEST

START_TEST(a_userdb_that_is_down_is_a_passing_fault)
{
    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", test_reserve_port());
    struct ms_config config = {.userdb_address = address};
    MS_AUTO(ms_userdb_free) struct ms_userdb *userdb = ms_userdb_new(&config);
    assert_fails(look_up(userdb, 0, &err), MS_FAILED, "cannot connect");
}
END_TEST

static const struct {
    const char *config;
    bool refused;
} volumes[] = {
    {"  fts_state_dir: /nfs/state", true},
    {"  fts_index_root: /nfs/fts/%u", true},
    {"  fts_index_root: '%h/fts'\nstorage: {maildir_root: /nfs}", true},
    {"  fts_index_root: /nfs%u", false},
    {"storage: {maildir_root: /nfs}", false},
};

START_TEST(checks_the_index_volume_at_startup)
{
    AUTO_CONFIG *config = nullptr;
    assert_ok(load(volumes[_i].config, &config, &err));
    if (volumes[_i].refused)
        assert_fails(ms_index_volume_check_config(config, &err), MS_INVALID, "is on NFS");
    else
        assert_ok(ms_index_volume_check_config(config, &err));
}
END_TEST

START_TEST(checks_the_index_volume_of_each_user)
{
    AUTO_CONFIG *config = config_with_userdb("  fts_index_root: '%h/fts'");
    test_userdb_answer(USER, "USER\t1\t" USER "\thome=/nfs/u1\n");
    assert_ok(ms_index_volume_check_config(config, &err));
    MS_AUTO(ms_service_close) struct ms_service *service = nullptr;
    assert_ok(ms_service_open(config, &service, &err));
    assert_fails(ms_service_check(service, USER, &err), MS_INVALID, "put it on a local disk");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, finds_the_places, 0, G_N_ELEMENTS(places));
    tcase_add_test(tests, finds_users_with_and_without_a_domain);
    tcase_add_test(tests, a_failing_userdb_does_not_pass_for_no_users);
    tcase_add_test(tests, exclusions_follow_the_personal_namespace);
    tcase_add_loop_test(tests, refuses_settings, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, answers_expire_and_faults_are_not_kept);
    tcase_add_loop_test(tests, a_bad_answer_is_a_passing_fault, 0, G_N_ELEMENTS(bad_answers));
    tcase_add_test(tests, a_userdb_that_is_down_is_a_passing_fault);
    tcase_add_loop_test(tests, checks_the_index_volume_at_startup, 0, G_N_ELEMENTS(volumes));
    tcase_add_test(tests, checks_the_index_volume_of_each_user);
}
