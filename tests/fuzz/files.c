/* Targets for the files that other programs and people write. */
#include "fuzz/fuzz.h"
#include "service/config/config.h"
#include "service/users/user_paths.h"
#include "source/mbox_format.h"
#include "source/uidlist.h"
#include "source/unpack.h"
#include "source/yarilo_index.h"

enum {
    UNPACKED_MAX_BYTES = 1 << 20
};

static struct ms_root scratch_root(void)
{
    struct ms_root root = MS_ROOT_INIT(fuzz_dir());
    fuzz_assert_ok(ms_root_refresh(&root, &err));
    return root;
}

static void check_uid_order(const GArray *records)
{
    for (guint i = 1; i < records->len; i++)
        g_assert_cmpuint(ms_records_at(records, i - 1)->uid, <, ms_records_at(records, i)->uid);
    g_assert_true(records->len == 0 || ms_records_at(records, 0)->uid != 0);
}

void fuzz_uidlist(struct ms_bytes input)
{
    fuzz_write(MS_UIDLIST_NAME, input);
    MS_AUTO(ms_root_clear) struct ms_root root = scratch_root();
    MS_AUTO(ms_key_changes_clear) struct ms_key_changes changes = {};
    MS_AUTO(ms_roster_clear) struct ms_roster roster;
    ms_roster_init(&roster, &changes);
    struct ms_uidlist list = {.root = &root, .path = (char[]){MS_UIDLIST_NAME}};
    struct ms_mailbox_id id;
    struct ms_error err;
    if (ms_uidlist_read(&list, &roster, &id, &err) == MS_OK)
        check_uid_order(roster.records);
}

void fuzz_yarilo(struct ms_bytes input)
{
    fuzz_write("yarilo.index", fuzz_take_part(&input));
    fuzz_write("yarilo.index.log", fuzz_take_part(&input));
    fuzz_write("yarilo.index.names", input);
    MS_AUTO(ms_root_clear) struct ms_root root = scratch_root();
    MS_AUTO(ms_key_changes_clear) struct ms_key_changes changes = {};
    MS_AUTO(ms_roster_clear) struct ms_roster roster;
    ms_roster_init(&roster, &changes);
    MS_AUTO(ms_yarilo_index_forget)
    struct ms_yarilo_index index = {.root = &root, .dir = (char[]){""}};
    MS_AUTO_UIDS struct ms_uids live = {};
    struct ms_mailbox_id id;
    uint32_t last_uid;
    struct ms_error err;
    (void)ms_yarilo_index_identify(&index, &id, &err);
    if (ms_yarilo_index_read(&index, &id, &live, &last_uid, &err) != MS_OK)
        return;
    g_assert_cmpuint(ms_uids_last(&live), <=, last_uid);
    if (ms_yarilo_index_read_names(&index, &roster, &err) == MS_OK)
        check_uid_order(roster.records);
}

void fuzz_mbox(struct ms_bytes input)
{
    fuzz_write("mbox", input);
    MS_AUTO(ms_root_clear) struct ms_root root = scratch_root();
    MS_AUTO(ms_mbox_file_close) struct ms_mbox_file *file = nullptr;
    g_autoptr(GArray) records = ms_records_new();
    struct ms_error ignored;
    if (ms_mbox_file_open(&root, "mbox", &file, &ignored) != MS_OK || !ms_mbox_is_mbox(file) ||
        ms_mbox_scan(file, 0, 0, records, &ignored) != MS_OK)
        return;
    /* Whatever the scan lists can be read, as long as the file stays the same. */
    g_autoptr(GString) message = g_string_new(nullptr);
    int64_t received;
    for (guint i = 0; i < records->len; i++)
        fuzz_assert_ok(ms_mbox_read(file, ms_records_at(records, i), message, &received, &err));
}

void fuzz_unpack(struct ms_bytes input)
{
    g_autoptr(GString) data = g_string_new_len((const char *)input.data, (gssize)input.len);
    struct ms_error err;
    if (ms_unpack(data, UNPACKED_MAX_BYTES, &err) == MS_OK)
        g_assert_cmpuint(data->len, <=, MAX(input.len, UNPACKED_MAX_BYTES));
}

/* This reaches the path templates and mail locations too. */
void fuzz_config(struct ms_bytes input)
{
    MS_AUTO(ms_config_free) struct ms_config *config = nullptr;
    struct ms_error err;
    if (ms_config_load(fuzz_write("mailseek.yaml", input), &config, &err) != MS_OK)
        return;
    g_assert_cmpuint(ms_config_checksum(config, ms_engine_find(config->engine)), !=, 0);
    MS_AUTO(ms_user_paths_clear) struct ms_user_paths paths = {};
    (void)ms_user_paths_resolve(config, "user1@example.org", &paths, &err);
}
