#include "fuzz/indexes.h"

#include <glob.h>

#include "fuzz/fuzz.h"

GPtrArray *fuzz_case_messages(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found;
    g_assert_cmpint(glob(TEST_SOURCE_DIR "/tests/cases/*/*.eml", 0, nullptr, &found), ==, 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static void store_mail(void)
{
    g_autoptr(GPtrArray) paths = fuzz_case_messages();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *message = nullptr;
        size_t len;
        g_assert_true(g_file_get_contents(paths->pdata[i], &message, &len, nullptr));
        g_autofree char *name = g_strdup_printf("mail/" FUZZ_USER "/cur/%u:2,S", 1000 + i);
        fuzz_write(name, (struct ms_bytes){(const uint8_t *)message, len});
    }
}

static struct ms_service *index_mail(const char *engine)
{
    struct ms_config *config = ms_config_new();
    g_free(config->state_dir);
    config->state_dir = g_build_filename(fuzz_dir(), engine, nullptr);
    config->engine = g_strdup(engine);
    config->mail_location = g_strdup_printf("maildir:%s/mail/%%u", fuzz_dir());
    config->scan_time_ms = 60000;
    config->min_free_disk = 0;
    struct ms_service *service = nullptr;
    fuzz_assert_ok(ms_service_open(config, &service, &err));
    struct ms_slice_result result;
    do {
        fuzz_assert_ok(
            ms_service_index_slice(service, FUZZ_USER, &(struct ms_mailbox_ref){"INBOX", "", 0},
                                   &(struct ms_slice){.max_uid = UINT32_MAX}, &result, &err));
    } while (result.remaining > 0);
    return service;
}

struct ms_service *fuzz_service(const char *engine)
{
    static GHashTable *services;
    if (services == nullptr) {
        store_mail();
        services = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!g_hash_table_contains(services, engine))
        g_hash_table_insert(services, g_strdup(engine), index_mail(engine));
    return g_hash_table_lookup(services, engine);
}
