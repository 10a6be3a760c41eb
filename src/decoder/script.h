/* The script protocol, as both its ends know it. docs/attachments.md describes it. */
#pragma once

#include "base/error.h"

#define MS_SCRIPT_HELLO "VERSION\tyarilo-fts-decoder\t1"
#define MS_SCRIPT_WELCOME "VERSION\t1\tOK"

/* The path in "unix:///PATH", "unix:/PATH" or "/PATH". NULL for any other address, and for a path
 * that is too long for a socket. */
const char *ms_script_socket_path(const char *address);
