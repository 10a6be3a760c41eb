/* How folders are named and told apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MS_GUID_LEN 32

/* A folder as a request names it. The strings are borrowed. */
struct ms_mailbox_ref {
    const char *name;
    const char *guid;     /* MS_GUID_LEN lower-case hex digits, or "" if not stated */
    uint32_t uidvalidity; /* 0 if not stated */
};

/* What a folder is, whatever its name. */
struct ms_mailbox_id {
    char guid[MS_GUID_LEN + 1];
    bool guid_is_ours; /* the store keeps none, so no request can contradict it */
    uint32_t uidvalidity;
};
