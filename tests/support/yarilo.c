#include "support/yarilo.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/scope.h"

enum {
    BASE_HEADER_BYTES = 120,
    RECORD_BYTES = 48,
    LOG_HEADER_BYTES = 40,
    INDEX_ID = 77,
};

static void pad_to(GString *data, size_t len)
{
    while (data->len < len)
        g_string_append_c(data, '\0');
}

static void append_file(const char *path, const void *data, size_t len)
{
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    assert_ok(ms_write_all(fd, data, len, path, &err));
}

static void replace_file(const char *path, const GString *data)
{
    ck_assert(g_file_set_contents_full(path, data->str, (gssize)data->len,
                                       G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr));
}

const char *test_yarilo_file(const struct test_yarilo *folder, const char *suffix)
{
    return test_keep(g_strconcat(folder->index_dir, "/yarilo.index", suffix, nullptr));
}

static void put_extension(GString *index, const char *name, const void *data, size_t len)
{
    ms_put_u32(index, (uint32_t)len);
    ms_put_u64(index, 0);
    ms_put_u32(index, (uint32_t)strlen(name) << 16);
    g_string_append(index, name);
    pad_to(index, (index->len + 7) / 8 * 8);
    g_string_append_len(index, data, (gssize)len);
    pad_to(index, (index->len + 7) / 8 * 8);
}

void test_yarilo_write_index(const struct test_yarilo *folder, uint32_t first, uint32_t last)
{
    g_autoptr(GString) index = g_string_new(nullptr);
    ms_put_u32(index, 7 | BASE_HEADER_BYTES << 16);
    pad_to(index, BASE_HEADER_BYTES);
    uint8_t dbox_header[24] = {};
    memset(dbox_header + 4, (uint8_t)folder->uidvalidity, 16);
    put_extension(index, "hdr-vsize", "odd", 3);
    put_extension(index, "dbox-hdr", dbox_header, sizeof dbox_header);
    ms_store_u32(index->str + 4, (uint32_t)index->len);
    ms_store_u32(index->str + 8, RECORD_BYTES);
    ms_store_u32(index->str + 16, INDEX_ID);
    ms_store_u32(index->str + 24, folder->uidvalidity);
    ms_store_u32(index->str + 28, last + 1);
    ms_store_u32(index->str + 32, last + 1 - first);
    for (uint32_t uid = first; uid <= last; uid++) {
        ms_put_u32(index, uid);
        pad_to(index, index->len + RECORD_BYTES - sizeof uid);
    }
    replace_file(test_yarilo_file(folder, ""), index);
}

void test_yarilo_reset_log(const struct test_yarilo *folder)
{
    g_autoptr(GString) log = g_string_new(nullptr);
    ms_put_u32(log, 1 | LOG_HEADER_BYTES << 16);
    ms_put_u32(log, INDEX_ID);
    pad_to(log, LOG_HEADER_BYTES);
    replace_file(test_yarilo_file(folder, ".log"), log);
}

struct test_yarilo test_yarilo_create(const char *maildir, const char *index_dir, uint8_t number)
{
    GString *guid = g_string_new(nullptr);
    for (int i = 0; i < 16; i++)
        g_string_append_printf(guid, "%02x", number);
    struct test_yarilo folder = {maildir, index_dir, test_keep(g_string_free(guid, FALSE)),
                                 0x60000000 + number};
    assert_ok(ms_make_dirs(test_keep(g_strconcat(maildir, "/cur", nullptr)), &err));
    assert_ok(ms_make_dirs(index_dir, &err));
    test_yarilo_write_index(&folder, 1, 0);
    test_yarilo_reset_log(&folder);
    return folder;
}

void test_yarilo_log(const struct test_yarilo *folder, uint32_t type, const void *payload,
                     size_t len)
{
    g_autoptr(GString) entry = g_string_new(nullptr);
    size_t words = (8 + len) / 4;
    for (int shift = 21; shift >= 0; shift -= 7)
        g_string_append_c(entry, (char)(0x80 | (words >> shift & 0x7f)));
    ms_put_u32(entry, type);
    g_string_append_len(entry, payload, (gssize)len);
    append_file(test_yarilo_file(folder, ".log"), entry->str, entry->len);
}

void test_yarilo_log_next_uid(const struct test_yarilo *folder, uint32_t next_uid)
{
    uint8_t patch[8] = {28, 0, 4, 0};
    ms_store_u32(patch + 4, next_uid);
    test_yarilo_log(folder, 0x20, patch, sizeof patch);
}

void test_yarilo_log_add(const struct test_yarilo *folder, uint32_t uid)
{
    uint8_t group_len[4];
    ms_store_u32(group_len, 12 + (8 + RECORD_BYTES) + 16);
    test_yarilo_log(folder, 0x80000, group_len, sizeof group_len);
    uint8_t record[RECORD_BYTES] = {};
    ms_store_u32(record, uid);
    test_yarilo_log(folder, 0x2, record, sizeof record);
    test_yarilo_log_next_uid(folder, uid + 1);
}

void test_yarilo_log_expunge(const struct test_yarilo *folder, uint32_t uid)
{
    uint8_t item[28] = {};
    ms_store_u32(item, uid);
    test_yarilo_log(folder, 0xed90, item, sizeof item);
}

const char *test_yarilo_save(const struct test_yarilo *folder, uint32_t uid, const char *message)
{
    const char *path = test_keep(g_strdup_printf("%s/cur/1.M%u.host:2,", folder->maildir, uid));
    test_write(path, message, -1);
    return path;
}

void test_yarilo_name(const struct test_yarilo *folder, uint32_t uid)
{
    g_autofree char *line = g_strdup_printf("%u\t1.M%u.host:2,\t100\n", uid, uid);
    append_file(test_yarilo_file(folder, ".names"), line, strlen(line));
}

const char *test_yarilo_deliver(const struct test_yarilo *folder, uint32_t uid, const char *message)
{
    const char *path = test_yarilo_save(folder, uid, message);
    test_yarilo_log_add(folder, uid);
    test_yarilo_name(folder, uid);
    return path;
}

/* A server that also sets SO_REUSEADDR can take the port over, as long as we do not listen. */
static int bind_loopback(uint16_t *port_r)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t len = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, len), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &len), 0);
    *port_r = ntohs(address.sin_port);
    return fd;
}

uint16_t test_reserve_port(void)
{
    uint16_t port;
    bind_loopback(&port);
    return port;
}

void test_userdb_answer(const char *user, const char *answer)
{
    test_write(test_path("userdb/%s", user), answer, -1);
}

static void serve_userdb(int fd, const char *answers)
{
    dprintf(fd, "VERSION\tyarilo-auth-master\t1\t0\nSPID\t1\nDONE\n");
    char request[512] = "";
    char user[256];
    if (read(fd, request, sizeof request - 1) <= 0 || sscanf(request, "USER 1 %255s", user) != 1)
        return;
    g_autofree char *path = g_build_filename(answers, user, nullptr);
    g_autofree char *answer = nullptr;
    dprintf(fd, "%s",
            g_file_get_contents(path, &answer, nullptr, nullptr) ? answer : "NOTFOUND\t1\n");
    while (g_strcmp0(answer, "") == 0 && read(fd, request, sizeof request) > 0)
        continue;
}

const char *test_userdb_start(void)
{
    uint16_t port;
    MS_AUTO_FD int listener = bind_loopback(&port);
    ck_assert_int_eq(listen(listener, SOMAXCONN), 0);
    const char *answers = test_path("userdb");
    if (fork() != 0)
        return test_keep(g_strdup_printf("127.0.0.1:%u", port));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        MS_AUTO_FD int fd = accept(listener, nullptr, nullptr);
        serve_userdb(fd, answers);
    }
}
