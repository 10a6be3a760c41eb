/* The definitions of our settings for Dovecot 2.4. Its config process refuses keys that it does not
 * know, so this file is also built alone, as a module for that process. */
#include "dovecot/options.h"

#if MS_DOVECOT_2_4
#include <settings-parser.h>

#define DEFINE(type, name) \
    SETTING_DEFINE_STRUCT_##type("fts_mailseek_" #name, name, struct ms_options)

static const struct setting_define defines[] = {
    {.type = SET_FILTER_NAME, .key = "fts_mailseek"},
    DEFINE(STR, addr),
    DEFINE(TIME_MSECS, timeout),
    DEFINE(STR, secret_file),
    DEFINE(STR, tls_cert),
    DEFINE(STR, tls_key),
    DEFINE(STR, tls_ca),
    DEFINE(STR, tls_server_name),
    DEFINE(BOOL, strict),
    DEFINE(BOOL, index_encrypted),
    SETTING_DEFINE_LIST_END,
};

static const struct ms_options defaults = MS_OPTIONS_DEFAULTS;

const struct setting_parser_info ms_options_info = {
    .name = "fts_mailseek",
    .defines = defines,
    .defaults = &defaults,
    .struct_size = sizeof(struct ms_options),
    .pool_offset1 = 1 + offsetof(struct ms_options, pool),
};

MS_EXPORT const char *fts_mailseek_settings_version = DOVECOT_ABI_VERSION;
MS_EXPORT const struct setting_parser_info *fts_mailseek_settings_set_infos[] = {&ms_options_info,
                                                                                 nullptr};
#endif
