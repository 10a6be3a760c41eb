/* How folders are named and told apart. */
#pragma once

#include <stdint.h>
#include <string.h>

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

static inline bool ms_mailbox_id_equal(const struct ms_mailbox_id *a, const struct ms_mailbox_id *b)
{
    return a->uidvalidity == b->uidvalidity && strcmp(a->guid, b->guid) == 0;
}
