#include "daemon/workers/title.h"

#include <glib.h>
#include <string.h>
#include <sys/prctl.h>

static char *arguments;
static size_t arguments_size;

void ms_title_init(int argc, char **argv)
{
    arguments = argv[0];
    for (int i = 0; i < argc; i++)
        arguments_size += strlen(argv[i]) + 1;
}

void ms_title_set(const char *title)
{
    prctl(PR_SET_NAME, title);
    if (arguments == nullptr)
        return;
    memset(arguments, 0, arguments_size);
    g_strlcpy(arguments, title, arguments_size);
}
