#include "client/openssl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

static struct ms_openssl functions;
static bool complete;

static void load(void)
{
    void *library = dlopen(MS_OPENSSL_LIBRARY, RTLD_NOW);
    if (library == NULL)
        return;
    complete = true;
#define LOAD(name) complete &= (functions.name = dlsym(library, #name)) != NULL;
    MS_OPENSSL_FUNCTIONS(LOAD)
}

const struct ms_openssl *ms_openssl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return complete ? &functions : NULL;
}
