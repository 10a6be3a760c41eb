#include "source/identity.h"

#include <glib.h>

void ms_identity_derive_guid(struct ms_mailbox_id *id, const char *path)
{
    g_autofree char *seed = g_strdup_printf("%u %s", id->uidvalidity, path);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    memcpy(id->guid, hash, MS_GUID_LEN);
    id->guid_is_ours = true;
}
