/* Cleanup at the end of a scope, for descriptors and our own types. GLib's types use g_autoptr. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* Runs destructor(&variable) when the variable leaves its scope. Our destructors take a pointer
 * to the handle, accept a NULL handle and clear it, so they fit as they are:
 *
 *     MS_AUTO(ms_query_free) struct ms_query *query = nullptr;
 */
#define MS_AUTO(destructor) [[gnu::cleanup(destructor)]]

static inline void ms_close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define MS_AUTO_FD MS_AUTO(ms_close_fd)
