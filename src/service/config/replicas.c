#include "service/config/replicas.h"

#include "base/host_port.h"
#include "proto/line.h"
#include "proto/placement.h"
#include "service/config/network.h"
#include "service/users/user_paths.h"

static bool parse_place(const char *text, uint32_t *place_r)
{
    return ms_number_parse_u32(text, place_r) && *place_r < MS_REPLICAS_MAX;
}

/* Whether one is the other, or the other with a domain added. */
static bool names_agree(const char *a, const char *b)
{
    size_t len = MIN(strlen(a), strlen(b));
    char next = a[len] != '\0' ? a[len] : b[len];
    return g_ascii_strncasecmp(a, b, len) == 0 && (next == '\0' || next == '.');
}

enum ms_status ms_replicas_find_self(const struct ms_config *config, uint32_t *self_r,
                                     struct ms_error *err)
{
    *self_r = 0;
    const char *name = g_getenv("MAILSEEK_REPLICA");
    if (name == nullptr || *name == '\0')
        name = config->replica != nullptr ? config->replica : g_get_host_name();
    if (config->replicas[0] == nullptr || parse_place(name, self_r))
        return MS_OK;

    uint32_t count = g_strv_length(config->replicas);
    uint32_t matches = 0;
    for (uint32_t place = 0; place < count; place++) {
        struct ms_host_port address;
        MS_TRY(ms_host_port_parse(config->replicas[place], &address, err));
        if (names_agree(name, address.host) && matches++ == 0)
            *self_r = place;
    }
    /* A StatefulSet's pod may start before the list has it, or outlast its entry. */
    const char *dash = strrchr(name, '-');
    if (matches == 1 ||
        (matches == 0 && dash != nullptr && parse_place(dash + 1, self_r) && *self_r >= count))
        return MS_OK;
    return ms_fail(err, MS_INVALID,
                   "\"%.128s\" names %u hosts of fts_replicas; set $MAILSEEK_REPLICA or "
                   "fts_replica to this daemon's place in the list, from 0",
                   name, matches);
}

static bool listens_on_tcp(const struct ms_config *config)
{
    char **address = config->listen;
    while (*address != nullptr && ms_network_unix_path(*address) != nullptr)
        address++;
    return *address != nullptr;
}

/* Names that differ in their domain are placed apart, so they must not share an index. */
static enum ms_status check_names_stay_apart(const struct ms_config *config, struct ms_error *err)
{
    if (config->userdb_address != nullptr)
        return MS_OK;
    g_autofree char *template = ms_user_paths_index_template(config);
    struct ms_coverage index;
    MS_TRY(ms_template_analyse(template, &index, err));
    if (index.spells_out != MS_PART_WHOLE)
        return ms_fail(err, MS_INVALID,
                       "users are placed by their whole names, so fts_index_root needs %%u, or "
                       "both %%n and %%d");
    return MS_OK;
}

enum ms_status ms_replicas_check(struct ms_config *config, struct ms_error *err)
{
    if (config->replicas[0] == nullptr)
        return MS_OK;
    if (g_strv_length(config->replicas) > MS_REPLICAS_MAX)
        return ms_fail(err, MS_INVALID, "there can be at most %d", MS_REPLICAS_MAX);
    for (char **text = config->replicas; *text != nullptr; text++) {
        struct ms_host_port address;
        if (ms_host_port_parse(*text, &address, err) != MS_OK || address.port == 0 ||
            address.host[0] == '\0')
            return ms_fail(err, MS_INVALID, "\"%.128s\" is not HOST:PORT or [IPV6]:PORT", *text);
        if (g_strv_contains((const char *const *)text + 1, *text))
            return ms_fail(err, MS_INVALID, "%s is given twice; keep one", *text);
    }
    if (!listens_on_tcp(config))
        return ms_fail(err, MS_INVALID, "replicas talk over TCP; add :PORT to fts_listen");
    return check_names_stay_apart(config, err);
}
