/* The table of configuration keys. A new key is a member of struct ms_config, a row in
 * config_keys.c and a row in docs/configuration.md; a test holds the last two together. */
#pragma once

#include "service/config.h"

enum ms_config_type {
    MS_CONFIG_STRING, /* char * */
    MS_CONFIG_LIST,   /* char **, ending with NULL */
    MS_CONFIG_NUMBER, /* uint32_t */
    MS_CONFIG_BOOL,   /* bool */
};

struct ms_config_key {
    const char *section;
    const char *name;
    enum ms_config_type type;
    size_t offset;        /* in struct ms_config */
    const char *fallback; /* the default as a file would give it, or NULL for none */
    uint32_t min;
    uint32_t max;
    /* Optional. Runs once the whole file is read, in the table's order, whether or not the file
     * gave the key. It may put the value into its plain form. */
    enum ms_status (*check)(struct ms_config *config, struct ms_error *err);
};

/* Ends with a row whose name is NULL. */
extern const struct ms_config_key ms_config_keys[];

/* By name in any letter case, in one section or, if that is NULL, in any. NULL if there is none. */
const struct ms_config_key *ms_config_find_key(const char *section, const char *name);

/* Replaces the key's value. A list's items are separated by commas or spaces. */
enum ms_status ms_config_set(struct ms_config *config, const struct ms_config_key *key,
                             const char *text, struct ms_error *err);
/* Replaces the value of a list by a copy of `items`, which ends with NULL. */
void ms_config_set_list(struct ms_config *config, const struct ms_config_key *key, char **items);
