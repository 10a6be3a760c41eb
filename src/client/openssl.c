#include "client/openssl.h"

#include <dlfcn.h>
#include <pthread.h>

static struct ms_openssl functions;
static bool complete;

static void load(void)
{
    void *library = dlopen(MS_OPENSSL_LIBRARY, RTLD_NOW);
    if (library == nullptr)
        return;
    complete = true;
#define LOAD(name) complete &= (functions.name = dlsym(library, #name)) != nullptr;
    MS_OPENSSL_FUNCTIONS(LOAD)
}

const struct ms_openssl *ms_openssl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return complete ? &functions : nullptr;
}
