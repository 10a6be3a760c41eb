#include "base/ids.h"

#include <grp.h>

bool ms_id_parse(const char *text, id_t *id_r)
{
    guint64 number = 0;
    /* The highest value is no ID: to the kernel it means "leave unchanged". */
    bool valid = g_ascii_string_to_unsigned(text, 10, 0, (id_t)-2, &number, nullptr);
    *id_r = (id_t)number;
    return valid;
}

enum ms_status ms_group_find(const char *text, gid_t *gid_r, struct ms_error *err)
{
    if (ms_id_parse(text, gid_r))
        return MS_OK;
    const struct group *group = getgrnam(text);
    if (group == nullptr)
        return ms_fail(err, MS_INVALID, "there is no group \"%s\"", text);
    *gid_r = group->gr_gid;
    return MS_OK;
}
