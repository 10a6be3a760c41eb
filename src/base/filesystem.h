/* Kinds of file system, by the f_type of statfs(). */
#pragma once

#include <stdint.h>

/* The name of a kind that several machines can share, or NULL. */
const char *ms_filesystem_network_name(uint32_t type);

/* True for those, and for kinds that do not tell where their data is. */
bool ms_filesystem_may_be_remote(uint32_t type);

/* True for the kinds that are known to change only through this machine's kernel. */
bool ms_filesystem_is_local(uint32_t type);
