/* Identities for folders whose store keeps no GUID. */
#pragma once

#include "base/mailbox_id.h"

/* Makes the GUID from the UIDVALIDITY and the path, so every process arrives at the same one. */
void ms_identity_derive_guid(struct ms_mailbox_id *id, const char *path);
