/* Where a daemon listens, and how to reach it. */
#pragma once

#include <mailseek.h>
#include <sys/un.h>

#define MS_UNIX_PREFIX "unix:"
#define MS_HOST_MAX 256
#define MS_PORT_MAX sizeof "65535"

struct ms_address {
    char text[MS_HOST_MAX + MS_PORT_MAX + 2]; /* as it was given */
    struct sockaddr_un local;                 /* in use if its family is set */
    char host[MS_HOST_MAX];
    char port[MS_PORT_MAX];
};

enum mailseek_status ms_address_parse(const char *text, struct ms_address *address_r,
                                      struct mailseek_error *err);

/* Gives a non-blocking socket that is closed on exec. A host's name is resolved each time, within
 * the resolver's own time limits. */
enum mailseek_status ms_address_connect(const struct ms_address *address, int64_t deadline,
                                        int *fd_r, struct mailseek_error *err);
