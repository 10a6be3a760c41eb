#include "fuzz/fuzz.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scope.h"

const struct fuzz_target fuzz_targets[] = {
    {"mail", fuzz_mail},
    {"html", fuzz_html},
    {"fold", fuzz_fold},
    {"query", fuzz_query},
    {"request", fuzz_request},
    {"lookup", fuzz_lookup},
    {"import", fuzz_import},
    {"reply", fuzz_reply},
    {"userdb", fuzz_userdb},
    {"imap", fuzz_imap},
    {"mbox", fuzz_mbox},
    {"uidlist", fuzz_uidlist},
    {"yarilo", fuzz_yarilo},
    {"unpack", fuzz_unpack},
    {"config", fuzz_config},
    {"segment", fuzz_segment},
    {"vocabulary", fuzz_vocabulary},
    {"journal", fuzz_journal},
    {"uid_map", fuzz_uid_map},
    {nullptr, nullptr},
};

static const char *scratch_dir;

void fuzz_start(const char *dir)
{
    scratch_dir = dir;
    ms_log_set_level(MS_LOG_OFF);
    /* GLib only logs a call with bad arguments. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

const char *fuzz_dir(void)
{
    return scratch_dir;
}

const char *fuzz_write(const char *name, struct ms_bytes content)
{
    static char path[PATH_MAX];
    g_snprintf(path, sizeof path, "%s/%s", scratch_dir, name);
    g_autofree char *dir = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(dir, 0700), ==, 0);
    /* A new file, as truncating an old one makes some file systems wait for the disk. */
    unlink(path);
    MS_AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fuzz_assert_ok(ms_write_all(fd, content.data, content.len, path, &err));
    return path;
}

struct ms_bytes fuzz_take_part(struct ms_bytes *input)
{
    const uint8_t *end = input->data + input->len;
    const uint8_t *mark = memmem(input->data, input->len, FUZZ_NEXT_PART, strlen(FUZZ_NEXT_PART));
    struct ms_bytes part = {input->data, (size_t)((mark != nullptr ? mark : end) - input->data)};
    input->data = mark != nullptr ? mark + strlen(FUZZ_NEXT_PART) : end;
    input->len = (size_t)(end - input->data);
    return part;
}

char *fuzz_string(struct ms_bytes input)
{
    const char *data = (const char *)input.data;
    return g_strndup(data, strnlen(data, input.len));
}

char *fuzz_text(struct ms_bytes input)
{
    return g_utf8_make_valid((const char *)input.data, (gssize)input.len);
}
