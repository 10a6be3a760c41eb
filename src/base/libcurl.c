#include "base/libcurl.h"

#include <dlfcn.h>

#define LIBRARY "libcurl.so.4"

enum ms_status ms_curl_load(const struct ms_curl **curl_r, struct ms_error *err)
{
    static struct ms_curl curl;
    static bool loaded;
    static GMutex mutex;
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
    *curl_r = &curl;
    if (loaded)
        return MS_OK;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (library == nullptr)
        return ms_fail(err, MS_FAILED, "install libcurl: %s", dlerror());
    bool complete = true;
#define LOAD(name) complete &= (curl.name = dlsym(library, "curl_" #name)) != nullptr;
    MS_CURL_FUNCTIONS(LOAD)
    if (!complete)
        return ms_fail(err, MS_FAILED, LIBRARY " is too old");
    loaded = true;
    return MS_OK;
}
