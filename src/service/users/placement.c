/* The file "placement" in the state directory is one line of four fields with TABs between: the
 * format's version, the replica's place, the list's length, and the table. Its modification time
 * is when that list was last in force. A daemon that has never had a list has no such file. */
#include "service/users/placement.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "proto/line.h"
#include "service/config/replicas.h"

#define FORMAT_VERSION "1"
/* The year 2255. The sum of a full table fits 64 bits. */
#define TIME_MAX ((uint64_t)1 << 53)

bool ms_placement_owns(const struct ms_placement *placement, const char *user)
{
    return placement == nullptr || ms_user_replica(user, placement->count) == placement->self;
}

uint64_t ms_placement_tenure(const struct ms_placement *placement, const char *user)
{
    uint64_t tenure = 0;
    for (uint32_t count = 1; placement != nullptr && count <= MS_REPLICAS_MAX; count++) {
        if (placement->ended[count] != 0 && ms_user_replica(user, count) != placement->self)
            tenure += placement->ended[count];
    }
    return tenure;
}

bool ms_placement_may_have_moved(const struct ms_placement *placement, const char *user)
{
    return placement != nullptr &&
           (placement->count > 1 || ms_placement_tenure(placement, user) > 0);
}

/* The time rises even if the clock is behind another replica's. */
static void end_at(struct ms_placement *placement, uint32_t count, int64_t time)
{
    uint64_t least = placement->ended[count] + 1;
    placement->ended[count] = MIN(MAX((uint64_t)time, least), TIME_MAX);
}

void ms_placement_end(struct ms_placement *placement, uint32_t count)
{
    end_at(placement, count, g_get_real_time());
}

void ms_placement_format(const struct ms_placement *placement, GString *out)
{
    const char *comma = "";
    for (uint32_t count = 1; count <= MS_REPLICAS_MAX; count++) {
        if (placement->ended[count] == 0)
            continue;
        g_string_append_printf(out, "%s%u:%" PRIu64, comma, count, placement->ended[count]);
        comma = ",";
    }
}

bool ms_placement_merge(struct ms_placement *placement, const char *text, bool *changed)
{
    while (*text != '\0') {
        uint64_t count;
        uint64_t time;
        if (!ms_number_take(&text, MS_REPLICAS_MAX, &count) || count == 0 || *text++ != ':' ||
            !ms_number_take(&text, TIME_MAX, &time) || (*text != '\0' && *text++ != ','))
            return false;
        *changed |= time > placement->ended[count];
        placement->ended[count] = MAX(placement->ended[count], time);
    }
    return true;
}

static char *path_of(const struct ms_config *config)
{
    return g_build_filename(config->state_dir, "placement", nullptr);
}

static enum ms_status load(const char *path, struct ms_placement *placement, struct ms_error *err)
{
    g_autofree char *text = nullptr;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(path, &text, nullptr, &error))
        return ms_fail(err, MS_FAILED, "%s", error->message);
    text[strcspn(text, "\n")] = '\0';
    g_auto(GStrv) fields = g_strsplit(text, "\t", -1);
    bool changed = false;
    if (g_strv_length(fields) != 4 || strcmp(fields[0], FORMAT_VERSION) != 0 ||
        !ms_number_parse_u32(fields[1], &placement->self) ||
        !ms_number_parse_u32(fields[2], &placement->count) || placement->count == 0 ||
        placement->count > MS_REPLICAS_MAX || !ms_placement_merge(placement, fields[3], &changed))
        return ms_fail(err, MS_CORRUPT,
                       "%s is damaged; remove it, and the other replicas supply what it held",
                       path);
    return MS_OK;
}

enum ms_status ms_placement_adopt(const struct ms_config *config, struct ms_placement *placement_r,
                                  struct ms_error *err)
{
    uint32_t listed = g_strv_length(config->replicas);
    uint32_t count = MAX(listed, 1);
    uint32_t self;
    MS_TRY(ms_replicas_find_self(config, &self, err));
    *placement_r = (struct ms_placement){.self = self, .count = count};
    g_autofree char *path = path_of(config);
    struct stat info;
    if (stat(path, &info) < 0)
        return listed > 0 ? ms_placement_store(config, placement_r, err) : MS_OK;

    MS_TRY(load(path, placement_r, err));
    if (listed > 0 && placement_r->count > 1 && placement_r->self != self)
        return ms_fail(err, MS_INVALID,
                       "%s is that of replica %u, not %u; give each its own fts_state_dir, and "
                       "never reorder fts_replicas",
                       config->state_dir, placement_r->self, self);
    /* Not "now": after a long stop, that would discredit all that the others have built since. */
    if (placement_r->count != count)
        end_at(placement_r, placement_r->count,
               info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000);
    placement_r->self = self;
    placement_r->count = count;
    return ms_placement_store(config, placement_r, err);
}

enum ms_status ms_placement_store(const struct ms_config *config,
                                  const struct ms_placement *placement, struct ms_error *err)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, FORMAT_VERSION "\t%u\t%u\t", placement->self, placement->count);
    ms_placement_format(placement, line);
    g_string_append_c(line, '\n');
    g_autofree char *path = path_of(config);
    MS_TRY(ms_make_dirs(config->state_dir, err));
    return ms_replace_file(path, line->str, line->len, err);
}

void ms_placement_touch(const struct ms_config *config)
{
    g_autofree char *path = path_of(config);
    /* The kernel's own "now" is some milliseconds behind. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, 0);
}
