#include "service/config/network.h"

#include <gio/gio.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/un.h>

#include "base/host_port.h"
#include "base/ids.h"
#include "base/scope.h"
#include "service/config/config_text.h"

#define UNIX_PREFIX "unix:"

enum {
    MAPPED_PREFIX_BYTES = 12 /* of ::ffff:a.b.c.d */
};

struct ms_networks {
    GPtrArray *masks;
};

const char *ms_network_unix_path(const char *address)
{
    return g_str_has_prefix(address, UNIX_PREFIX) ? address + strlen(UNIX_PREFIX) : nullptr;
}

/* NULL if the text is no network. */
static GInetAddressMask *parse_mask(const char *text)
{
    g_autoptr(GInetAddressMask) mask = g_inet_address_mask_new_from_string(text, nullptr);
    if (mask == nullptr || g_inet_address_mask_get_family(mask) != G_SOCKET_FAMILY_IPV6)
        return g_steal_pointer(&mask);
    struct in6_addr start;
    memcpy(&start, g_inet_address_to_bytes(g_inet_address_mask_get_address(mask)), sizeof start);
    if (!IN6_IS_ADDR_V4MAPPED(&start))
        return g_steal_pointer(&mask);
    g_autoptr(GInetAddress) plain =
        g_inet_address_new_from_bytes(start.s6_addr + MAPPED_PREFIX_BYTES, G_SOCKET_FAMILY_IPV4);
    guint length = g_inet_address_mask_get_length(mask) - MAPPED_PREFIX_BYTES * CHAR_BIT;
    return g_inet_address_mask_new(plain, length, nullptr);
}

enum ms_status ms_networks_parse(char *const *items, struct ms_networks **networks_r,
                                 struct ms_error *err)
{
    g_autoptr(GPtrArray) masks = g_ptr_array_new_with_free_func(g_object_unref);
    for (; *items != nullptr; items++) {
        GInetAddressMask *mask = parse_mask(*items);
        if (mask == nullptr)
            return ms_fail(err, MS_INVALID,
                           "\"%.64s\" is neither an address nor a network given by its first "
                           "address, as in 10.1.0.0/16",
                           *items);
        g_ptr_array_add(masks, mask);
    }
    *networks_r = g_new(struct ms_networks, 1);
    (*networks_r)->masks = g_steal_pointer(&masks);
    return MS_OK;
}

void ms_networks_free(struct ms_networks **networks)
{
    if (*networks != nullptr)
        g_ptr_array_unref((*networks)->masks);
    g_clear_pointer(networks, g_free);
}

/* NULL unless it is IPv4 or IPv6. GIO takes a mapped address for IPv4. */
static GInetAddress *host_of(const struct sockaddr *address)
{
    if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
        return nullptr;
    size_t len =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    g_autoptr(GSocketAddress) whole = g_socket_address_new_from_native((void *)address, len);
    return g_object_ref(g_inet_socket_address_get_address((GInetSocketAddress *)whole));
}

bool ms_networks_hold(const struct ms_networks *networks, const struct sockaddr *peer)
{
    g_autoptr(GInetAddress) host = host_of(peer);
    for (guint i = 0; host != nullptr && i < networks->masks->len; i++) {
        if (g_inet_address_mask_matches(networks->masks->pdata[i], host))
            return true;
    }
    return false;
}

/* A connection to one of the host's own addresses also comes from it. NULL if none is allowed. */
static char *allowed_own_address(const struct ms_networks *allowed, bool ipv4_only, uint16_t port)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return nullptr;
    char *address = nullptr;
    for (const struct ifaddrs *own = all; own != nullptr && address == nullptr;
         own = own->ifa_next) {
        if ((own->ifa_flags & IFF_UP) == 0 || !ms_networks_hold(allowed, own->ifa_addr))
            continue;
        g_autoptr(GInetAddress) host = host_of(own->ifa_addr);
        g_autofree char *text = g_inet_address_to_string(host);
        if (own->ifa_addr->sa_family == AF_INET)
            address = g_strdup_printf("%s:%u", text, port);
        else if (!ipv4_only && !g_inet_address_get_is_link_local(host))
            address = g_strdup_printf("[%s]:%u", text, port);
    }
    freeifaddrs(all);
    return address;
}

static bool takes_credentials(const struct ms_config *config)
{
    return config->secret_file != nullptr || config->tls.cert != nullptr;
}

enum ms_status ms_network_own_address(const struct ms_config *config, char **address_r,
                                      struct ms_error *err)
{
    for (char **address = config->listen; *address != nullptr; address++) {
        if (ms_network_unix_path(*address) != nullptr) {
            *address_r = g_strdup(*address);
            return MS_OK;
        }
    }
    struct ms_host_port parsed;
    MS_TRY(ms_host_port_parse(config->listen[0], &parsed, err));
    bool ipv4_only = strcmp(parsed.host, "0.0.0.0") == 0;
    if (*parsed.host != '\0' && !ipv4_only && strcmp(parsed.host, "::") != 0) {
        *address_r = g_strdup(config->listen[0]);
        return MS_OK;
    }
    if (takes_credentials(config)) {
        *address_r = g_strdup_printf("127.0.0.1:%u", parsed.port);
        return MS_OK;
    }
    MS_AUTO(ms_networks_free) struct ms_networks *allowed = nullptr;
    MS_TRY(ms_networks_parse(config->allow_networks, &allowed, err));
    *address_r = allowed_own_address(allowed, ipv4_only, parsed.port);
    if (*address_r == nullptr)
        return ms_fail(err, MS_INVALID,
                       "fts_allow_networks holds no address of this host; add 127.0.0.1 to it, "
                       "or a unix:PATH to fts_listen");
    return MS_OK;
}

enum ms_status ms_network_check_allowed(struct ms_config *config, struct ms_error *err)
{
    MS_AUTO(ms_networks_free) struct ms_networks *networks = nullptr;
    return ms_networks_parse(config->allow_networks, &networks, err);
}

static enum ms_status check_socket_path(const char *path, struct ms_error *err)
{
    size_t longest = sizeof((struct sockaddr_un){}).sun_path - 1;
    if (strlen(path) > longest)
        return ms_fail(err, MS_INVALID, "a socket's path has at most %zu bytes", longest);
    return ms_config_check_absolute(path, err);
}

static enum ms_status check_guarded(const struct ms_config *config, const char *address,
                                    struct ms_error *err)
{
    struct ms_host_port parsed;
    if (ms_host_port_parse(address, &parsed, err) != MS_OK || parsed.port == 0)
        return ms_fail(err, MS_INVALID,
                       "\"%.128s\" is not unix:PATH, HOST:PORT, [IPV6]:PORT or :PORT", address);
    if (config->allow_networks[0] != nullptr || takes_credentials(config))
        return MS_OK;
    return ms_fail(err, MS_INVALID,
                   "anyone who can reach %s could search all mail; under \"fts:\" add the line "
                   "fts_allow_networks: [127.0.0.1, \"::1\"] and list the mail servers in it, "
                   "or set fts_secret_file or fts_tls_cert",
                   address);
}

enum ms_status ms_network_check_listen(struct ms_config *config, struct ms_error *err)
{
    if (config->listen[0] == nullptr)
        return ms_fail(err, MS_INVALID, "name at least one address");
    for (char **address = config->listen; *address != nullptr; address++) {
        const char *path = ms_network_unix_path(*address);
        MS_TRY(path != nullptr ? check_socket_path(path, err)
                               : check_guarded(config, *address, err));
        if (g_strv_contains((const char *const *)address + 1, *address))
            return ms_fail(err, MS_INVALID, "%s is given twice; keep one", *address);
    }
    return MS_OK;
}

static enum ms_status read_mode(const struct ms_config *config, mode_t *mode_r,
                                struct ms_error *err)
{
    guint64 mode = config->listen_group != nullptr ? 0660 : 0600;
    if (config->listen_mode != nullptr &&
        !g_ascii_string_to_unsigned(config->listen_mode, 8, 0600, 0777, &mode, nullptr))
        return ms_fail(err, MS_INVALID, "expected an octal mode from 0600 to 0777, such as 0660");
    *mode_r = (mode_t)mode;
    return MS_OK;
}

enum ms_status ms_network_check_mode(struct ms_config *config, struct ms_error *err)
{
    mode_t mode;
    return read_mode(config, &mode, err);
}

enum ms_status ms_network_socket_access(const struct ms_config *config,
                                        struct ms_socket_access *access_r, struct ms_error *err)
{
    access_r->group = (gid_t)-1;
    MS_TRY(read_mode(config, &access_r->mode, err));
    if (config->listen_group != nullptr &&
        ms_group_find(config->listen_group, &access_r->group, err) != MS_OK)
        return ms_error_prefix(err, "fts_listen_group");
    return MS_OK;
}
