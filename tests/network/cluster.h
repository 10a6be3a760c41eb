/* Up to four replicas behind a secret and TLS. Raw requests go to their unix sockets. */
#pragma once

#include "network/node.h"

enum {
    NODES = 4
};

extern struct node nodes[NODES];

/* Starts `count` replicas, each with these further lines of config. */
void cluster_start(uint32_t count, const char *config);
void cluster_stop(void);

/* The config of one replica that has a list of `count`. */
const char *replica_config(uint32_t place, uint32_t count);
/* Starts it, or if it runs, reloads it. */
void replica_set(uint32_t place, uint32_t count);
/* Waits until each running replica has heard the others' news. */
void cluster_settle(void);

/* One that knows the first `count` replicas. The caller closes it. */
struct mailseek *cluster_client(uint32_t count);

const char *user_name(unsigned number);
/* The first user whom lists of three and of four put in those places. */
const char *user_placed(uint32_t of_three, uint32_t of_four);
bool has_index(uint32_t place, const char *user);

/* The definite matches of "quince", as "1:3,5", asked of that replica; or the whole NO. */
const char *matches_at(uint32_t place, const char *user, const char *folder);
/* The JSON of a LOOKUP for it in INBOX, or the whole NO. */
const char *lookup_at(uint32_t place, const char *user);
