/* The imap driver against scripted servers on loopback that misbehave. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>

#include "source/store.h"

#define PASSWORD "hunter2"
#define STATE "* 2 EXISTS\r\n* OK [UIDVALIDITY 7] {9}\r\n* OK [UIDNEXT 3] .\r\n"
#define FIRST "* 1 FETCH (BODY[] {3}\r\none UID 1 INTERNALDATE \" 2-Feb-2001 01:00:00 +0100\")\r\n"

/* The answer to a command that holds `asked`. "$" stands for the tag, and one that ends with "!"
 * closes the connection. */
struct rule {
    const char *asked;
    const char *answer;
};

static const struct rule usual[] = {
    {"CAPABILITY", "* CAPABILITY IMAP4rev1\r\n$ OK\r\n"},
    {"LIST", "* LIST () \".\" INBOX\r\n$ OK\r\n"},
    {"STATUS", "* STATUS INBOX (MESSAGES 2 UIDNEXT 3 UIDVALIDITY 7)\r\n$ OK\r\n"},
    {"EXAMINE", STATE "$ OK\r\n"},
    {"SEARCH", "* SEARCH 2 1\r\n$ OK\r\n"},
    {"SIZE", "* 1 FETCH (UID 1 RFC822.SIZE 3)\r\n* 2 FETCH (UID 2 RFC822.SIZE 3)\r\n$ OK\r\n"},
    {"FETCH 1 ", FIRST "$ OK\r\n"},
    {"", "$ OK\r\n"},
};

static struct rule special; /* comes before the usual ones */
static struct ms_imap_settings settings;
static struct ms_imap_pool *pool;

static void converse(int fd)
{
    FILE *in = fdopen(fd, "r");
    dprintf(fd, "* OK ready\r\n");
    for (char line[1024]; fgets(line, sizeof line, in) != nullptr;) {
        const struct rule *rule = strstr(line, special.asked) != nullptr ? &special : usual;
        while (strstr(line, rule->asked) == nullptr)
            rule++;
        g_autoptr(GString) answer = g_string_new(rule->answer);
        line[strcspn(line, " ")] = '\0';
        g_string_replace(answer, "$", line, 0);
        bool closes = g_string_replace(answer, "!", "", 0) > 0;
        send(fd, answer->str, answer->len, MSG_NOSIGNAL);
        if (closes)
            break;
    }
    fclose(in);
}

static void *serve(void *listener)
{
    for (int fd; (fd = accept(GPOINTER_TO_INT(listener), nullptr, nullptr)) >= 0;)
        converse(fd);
    return nullptr;
}

static struct ms_source *open_with(const char *asked, const char *answer)
{
    special = (struct rule){asked, answer};
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t len = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(listener, (struct sockaddr *)&address, len) == 0 && listen(listener, 4) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &len) == 0);
    g_thread_unref(g_thread_new("server", serve, GINT_TO_POINTER(listener)));

    settings = (struct ms_imap_settings){
        .password = PASSWORD, .allow_plaintext = true, .timeout_ms = 30000, .max_connections = 1};
    pool = ms_imap_pool_new(&settings);
    g_autofree char *url = g_strdup_printf("imap://user1@127.0.0.1:%u", ntohs(address.sin_port));
    struct ms_source *source;
    assert_ok(ms_source_open(url, test_path("state"), &source, &err));
    ms_source_use_pool(source, pool);
    return source;
}

static enum ms_status read_first(struct ms_source *source, struct ms_stored_message *message_r,
                                 struct ms_error *err)
{
    struct ms_folder *folder;
    MS_TRY(ms_source_find_folder(source, "INBOX", &folder, err));
    return ms_folder_read(folder, 1, message_r, err);
}

static const struct {
    struct rule rule;
    enum ms_status status;
    const char *error;
} faults[] = {
    {{"LOGIN", "$ NO [EXPIRED] " PASSWORD "\r\n"}, MS_FAILED, "refused the login (EXPIRED)"},
    {{"LOGIN", "$ BAD [" PASSWORD "]\r\n"}, MS_FAILED, "refused the login"},
    {{"LIST", "$ OK\r\n"}, MS_FAILED, "lists no folder"},
    {{"STATUS", "$ NO busy\033[2J\r\n"}, MS_FAILED, "busy?[2J"},
    {{"STATUS", "$ NO [NONEXISTENT]\r\n"}, MS_NOT_FOUND, "no such folder"},
    {{"STATUS", "$ OK\r\n"}, MS_FAILED, "lacks UIDVALIDITY"},
    {{"STATUS", "* STATUS INBOX (MESSAGES 99999999999)\r\n$ OK\r\n"}, MS_FAILED, "malformed"},
    {{"EXAMINE", STATE "* OK [UIDVALIDITY 8]\r\n$ OK\r\n"}, MS_FAILED, "new UIDVALIDITY"},
    {{"SEARCH", "$ OK\r\n"}, MS_FAILED, "0 UIDs for 2"},
    {{"SEARCH", "* ESEARCH UID ALL 1:4000000000\r\n$ OK\r\n"}, MS_FAILED, "UIDs for 2"},
    {{"FETCH", "* 1 FETCH (UID 1 BODY[] {99999999999999999999999}\r\n"}, MS_LIMIT, "256 MiB"},
    {{"FETCH", "* 1 FETCH (UID 1 BODY[] {200000000}\r\nshort!"}, MS_FAILED, "closed"},
    {{"FETCH", "* 1 FETCH (UID 1 BODY[] NIL)\r\n$ OK\r\n"}, MS_FAILED, "no text"},
    {{"FETCH", "* 2 FETCH (UID 2 BODY[] \"two\")\r\n$ OK\r\n"}, MS_NOT_FOUND, "expunged"},
};

START_TEST(faults_are_errors)
{
    AUTO_SOURCE *source = open_with(faults[_i].rule.asked, faults[_i].rule.answer);
    struct ms_stored_message message;
    struct ms_error err;
    ck_assert_int_eq(read_first(source, &message, &err), faults[_i].status);
    ck_assert_msg(strstr(err.text, faults[_i].error) != nullptr, "got: %s", err.text);
    ck_assert_ptr_null(strcasestr(err.text, "hunter"));
}
END_TEST

START_TEST(a_dropped_connection_is_opened_again)
{
    AUTO_SOURCE *source = open_with("FETCH", FIRST "$ OK\r\n* BYE idle\r\n!");
    for (int i = 0; i < 2; i++) {
        struct ms_stored_message message = {};
        assert_ok(read_first(source, &message, &err));
        ck_assert_str_eq(message.data, "one");
        ck_assert_int_eq(message.received, 981072000);
    }
}
END_TEST

START_TEST(a_broken_batch_costs_one_message)
{
    AUTO_SOURCE *source = open_with("1:2 (INTERNALDATE", FIRST "* 2 FETCH (UID 2 BODY[] {3}\r\nt!");
    struct ms_folder *folder = store_find(source, "INBOX");
    const struct ms_listing *listing;
    assert_ok(ms_folder_list(folder, &listing, &err));
    ms_folder_expect(folder, &listing->uids);
    assert_message(folder, 1, "one");
    assert_unreadable(folder, 2, MS_NOT_FOUND, "expunged");
}
END_TEST

START_TEST(silence_times_out)
{
    AUTO_SOURCE *source = open_with("FETCH", "");
    settings.timeout_ms = 1500;
    struct ms_folder *folder = store_find(source, "INBOX");
    assert_unreadable(folder, 1, MS_FAILED, "in time");
    ck_assert(ms_folder_is_cut_off(folder));
}
END_TEST

START_TEST(no_password_without_tls_or_from_an_open_file)
{
    AUTO_SOURCE *source = open_with("LOGIN", "!");
    struct ms_stored_message message;
    settings.allow_plaintext = false;
    assert_fails(read_first(source, &message, &err), MS_FAILED, "no STARTTLS");

    const char *path = test_path("passwords");
    test_write(path, "\xef\xbb\xbfuser10:other\r\nuser1:a: b\r\n", -1);
    MS_AUTO(ms_password_free) char *password = nullptr;
    chmod(path, 0604);
    assert_fails(ms_password_read(path, "user1", &password, &err), MS_FAILED, "open to others");
    chmod(path, 0600);
    assert_ok(ms_password_read(path, "user1", &password, &err));
    ck_assert_str_eq(password, "a: b");
    assert_fails(ms_source_check_location("imaps://a:b@localhost", &err), MS_INVALID, "password");
    assert_fails(ms_source_check_location("imaps://%n@%d", &err), MS_INVALID, "variable");
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, faults_are_errors, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, a_dropped_connection_is_opened_again);
    tcase_add_test(tests, a_broken_batch_costs_one_message);
    tcase_add_test(tests, silence_times_out);
    tcase_add_test(tests, no_password_without_tls_or_from_an_open_file);
}
