#include "base/filesystem.h"

#include <glib.h>
#include <linux/magic.h>

/* Not in <linux/magic.h>. */
#define GFS2_TYPE 0x01161970
#define GPFS_TYPE 0x47504653
#define LUSTRE_TYPE 0x0bd00bd0
#define ZFS_TYPE 0x2fc12fc1

const char *ms_filesystem_network_name(uint32_t type)
{
    static const struct {
        uint32_t type;
        const char *name;
    } kinds[] = {
        {NFS_SUPER_MAGIC, "NFS"},   {SMB_SUPER_MAGIC, "SMB"},     {SMB2_SUPER_MAGIC, "SMB"},
        {CIFS_SUPER_MAGIC, "CIFS"}, {CEPH_SUPER_MAGIC, "CephFS"}, {AFS_SUPER_MAGIC, "AFS"},
        {AFS_FS_MAGIC, "AFS"},      {CODA_SUPER_MAGIC, "Coda"},   {OCFS2_SUPER_MAGIC, "OCFS2"},
        {GFS2_TYPE, "GFS2"},        {GPFS_TYPE, "GPFS"},          {LUSTRE_TYPE, "Lustre"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].type == type)
            return kinds[i].name;
    }
    return nullptr;
}

bool ms_filesystem_may_be_remote(uint32_t type)
{
    return type == FUSE_SUPER_MAGIC || type == V9FS_MAGIC ||
           ms_filesystem_network_name(type) != nullptr;
}

bool ms_filesystem_is_local(uint32_t type)
{
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == ZFS_TYPE || type == F2FS_SUPER_MAGIC || type == TMPFS_MAGIC ||
           type == OVERLAYFS_SUPER_MAGIC;
}
