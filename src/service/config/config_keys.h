/* The table of configuration keys. A new key is a member of struct ms_config, a row in
 * config_keys.c and a row in docs/configuration.md; a test holds the last two together. */
#pragma once

#include "service/config/config.h"

/* With the type of the member. Lists, maps and records are never NULL. */
enum ms_config_type {
    MS_CONFIG_STRING,   /* char *, NULL if not set */
    MS_CONFIG_LIST,     /* char **, ending with NULL */
    MS_CONFIG_NUMBER,   /* uint32_t */
    MS_CONFIG_BOOL,     /* bool */
    MS_CONFIG_SIZE,     /* uint64_t, in bytes */
    MS_CONFIG_DURATION, /* uint32_t, in milliseconds */
    MS_CONFIG_MAP,      /* GHashTable *, from a name to a list (char **) */
    MS_CONFIG_RECORDS,  /* GPtrArray * of GHashTable *, each from a lower-case name to its text */
};

struct ms_config_key {
    const char *section; /* nested ones with dots, as in "protocol.imap"; "" at the top level */
    const char *name;
    const char *alias; /* another spelling of the name, or NULL */
    enum ms_config_type type;
    size_t offset;        /* in struct ms_config */
    const char *fallback; /* the default as a file would give it, or NULL for none */
    uint32_t min;         /* of a number, or of a duration in milliseconds */
    uint32_t max;
    uint32_t unit_ms;     /* what a duration with no unit counts */
    bool has_words;       /* a list whose items are also parted by spaces, as in Dovecot's files */
    bool zero_is_default; /* "0" stands for the fallback */
    bool shapes_index;    /* the value is in the settings checksum: a change rebuilds indexes */
    bool needs_restart;   /* a reload keeps the old value; for a string, a list or a number */
    const char *engine;   /* the only engine that uses the key, or NULL */
    /* Optional. Runs once the whole file is read, in the table's order, whether or not the file
     * gave the key. It may put the value into its plain form. */
    enum ms_status (*check)(struct ms_config *config, struct ms_error *err);
};

/* The one section that is ours alone. In the others, a key that we do not know is the mail
 * server's. */
#define MS_CONFIG_OWN_SECTION "fts"

/* Ends with a row whose name is NULL. */
extern const struct ms_config_key ms_config_keys[];
/* Keys of our section that only the mail server's sessions use. Ends with NULL. */
extern const char *const ms_config_session_keys[];

/* By name or alias in any letter case, in one section or, if that is NULL, in any. NULL if there
 * is none. */
const struct ms_config_key *ms_config_find_key(const char *section, const char *name);

/* Whether the config's engine uses the key. */
bool ms_config_key_applies(const struct ms_config *config, const struct ms_config_key *key);

/* The key's member. */
static inline void *ms_config_place(const struct ms_config *config, const struct ms_config_key *key)
{
    return (char *)config + key->offset;
}

/* Replaces the key's value. A list's items are separated by commas. */
enum ms_status ms_config_set(struct ms_config *config, const struct ms_config_key *key,
                             const char *text, struct ms_error *err);
/* Replaces the value of a list by `items`, which it takes over. */
void ms_config_set_list(struct ms_config *config, const struct ms_config_key *key, char **items);
