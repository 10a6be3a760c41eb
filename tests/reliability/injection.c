#include "reliability/injection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/scope.h"

enum {
    SKIPPED_SECONDS = 3
};

struct control *control;

void injection_start(void)
{
    const char *path = test_path("control");
    MS_AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(ftruncate(fd, sizeof *control), 0);
    control = mmap(nullptr, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ck_assert_ptr_ne(control, MAP_FAILED);
    g_setenv(CONTROL_VARIABLE, path, TRUE);
    g_setenv("LD_PRELOAD", TEST_BINARY_DIR "/tests/reliability_shim.so", TRUE);
    /* ASan wants to come first. It then misses only the calls that the shim replaces. */
    const char *options = g_getenv("ASAN_OPTIONS");
    g_setenv("ASAN_OPTIONS", test_keep(g_strconcat("verify_asan_link_order=0:", options, nullptr)),
             TRUE);
}

void injection_arm(const char *scope, struct fault fault)
{
    g_strlcpy(control->scope, scope, sizeof control->scope);
    control->fault = fault;
    control->calls_seen = 0;
    control->armed = true;
}

void injection_disarm(void)
{
    control->armed = false;
}

bool injection_has_struck(void)
{
    return control->calls_seen > control->fault.spared;
}

static bool is_drained_or_gone(struct world *world)
{
    if (!world_ask(world, "QUEUE"))
        return true;
    const char *reply = world->reply->str;
    if (strstr(reply, "\trunning=0\t") == nullptr || strstr(reply, "\tready=0\t") == nullptr)
        return false;
    if (strstr(reply, "\tdeferred=0\t") != nullptr)
        return true;
    control->monotonic_shift += SKIPPED_SECONDS;
    return false;
}

bool injection_drain_queue(struct world *world)
{
    wait_until(is_drained_or_gone(world));
    return world->reply->len > 0;
}
