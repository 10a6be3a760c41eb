/* The settings of the daemon and the embedded service; docs/configuration.md lists the keys. */
#pragma once

#include "base/error.h"
#include "buildmail/settings.h"
#include "client/tls.h"
#include "decoder/settings.h"
#include "engine/engine.h"
#include "service/config/config_ranking.h"
#include "source/imap/address.h"
#include "source/imap/settings.h"

/* yarilo's `storage:` section. The paths are templates in its dialect. */
struct ms_storage_config {
    bool selected; /* mail is found by these settings */
    char *format;
    char *root;
    char *home;
    char *mail_path; /* or NULL */
    char *index_dir; /* or NULL */
    char *escape;    /* one character, or NULL */
    bool utf8;
    bool normalize;
};

struct ms_config {
    GHashTable *given;    /* from each key that the file gave to its line */
    GHashTable *sections; /* the names of those that the file has, of the ones that hold keys */

    char *engine;       /* the name of one of ms_engine_drivers */
    char **listen;      /* "unix:PATH", "HOST:PORT" or ":PORT"; at least one */
    char *listen_group; /* of unix sockets, or NULL */
    char *listen_mode;  /* of unix sockets, in octal, or NULL */
    char **allow_networks;
    char *secret_file;          /* or NULL */
    struct ms_tls_settings tls; /* of fts_listen and the replicas; off without a certificate */
    uint32_t max_connections;
    uint32_t max_handshakes;
    uint32_t handshake_timeout_ms;
    uint64_t max_buffered;
    char **replicas; /* "HOST:PORT" of each, in order; empty for a daemon on its own */
    char *replica;   /* which of them this is, or NULL to go by the host's name */
    const struct ms_placement *placement; /* what the running daemon makes of those, or NULL */
    char *mail_location;                  /* a template, or NULL */
    char *index_root; /* a template, or NULL for a directory per user under state_dir */
    char *state_dir;
    char *run_as;         /* "USER" or "USER:GROUP", or NULL */
    char *index_storage;  /* what kind of file system the operator says the indexes are on */
    char *userdb_address; /* or NULL */
    bool internal_tls;
    struct ms_tls_settings userdb_tls;
    struct ms_storage_config storage;
    struct ms_imap_settings imap;
    GPtrArray *namespaces;
    uint32_t index_workers;
    uint32_t search_workers;
    uint32_t commit_limit;   /* messages per commit; 0 leaves it to the engine */
    uint32_t index_time_ms;  /* the budget of a search in the index */
    uint32_t scan_time_ms;   /* how long a search may scan to settle maybes; 0 = never scan */
    uint32_t prefetch_depth; /* messages; below 2 = off */
    uint64_t prefetch_max_bytes;
    char **autoindex_exclude;
    GHashTable *special_use_defaults; /* from a folder's name to its flags */
    GRegex *excluded_folders;         /* what those two come to; NULL for none */
    char **catalog_only;
    GRegex *catalog_only_folders; /* likewise */
    char **content_labels;        /* as ms_label_name() gives them */
    bool enabled;
    bool search; /* false refuses searches */
    bool search_strict;
    bool substring_search;
    char *prefix_search;
    struct ms_prefix_rule prefix_rule; /* what that text says */
    char **ranking;
    GPtrArray *rank_rules; /* of struct ms_rank_rule: those, and the defaults that they leave */
    char **merge;
    enum ms_merge merge_flags; /* these two are what that list says */
    enum ms_merge merge_received;
    char **languages; /* as ms_language_code() gives them */
    char **language_filters;
    GHashTable *filter_overrides; /* from one of the languages to its own filters */
    struct ms_detection_limits detection;
    bool detect_language; /* at index time, for lang: */
    struct {
        char *algorithm;
        bool wb5a;
        bool explicit_prefix;
    } tokenizer;            /* each has one valid value */
    char *telemetry_listen; /* "HOST:PORT", or NULL */
    char *log_level;
    char *log_format;
    uint32_t index_nice;
    uint64_t min_free_disk;     /* bytes */
    uint32_t sweep_interval_ms; /* 0 = no sweeps */
    bool refresh_saved;         /* in each sweep */
    struct ms_builder_settings builder;
    struct ms_decoder_settings decoder;
    struct ms_engine_settings engine_settings;
};

/* The defaults, with no engine chosen. The caller owns the config, which owns its strings. */
struct ms_config *ms_config_new(void);
/* Reads and checks a YAML file. Errors name the file, the line and the remedy. */
enum ms_status ms_config_load(const char *path, struct ms_config **config_r, struct ms_error *err);
typedef enum ms_status ms_config_vet_fn(void *context, const struct ms_config *fresh,
                                        struct ms_error *err);
/* Loads the file into a config that is in use, so whatever was borrowed from its members ends. Keys
 * that need a restart keep their values, and are logged. `vet` has the last word. On failure
 * nothing has changed. */
enum ms_status ms_config_reload(struct ms_config *config, const char *path, ms_config_vet_fn *vet,
                                void *context, struct ms_error *err);
void ms_config_free(struct ms_config **config);

/* Without a source, pushed mail is all that there is. */
static inline bool ms_config_has_source(const struct ms_config *config)
{
    return config->mail_location != nullptr || config->storage.selected;
}

static inline bool ms_config_reads_imap(const struct ms_config *config)
{
    return config->mail_location != nullptr && ms_imap_is_address(config->mail_location);
}

/* Sets and checks one key that exists, as if a file gave it that text. */
enum ms_status ms_config_override(struct ms_config *config, const char *name, const char *text,
                                  struct ms_error *err);

/* Logs what an operator should know of the settings, once, as the daemon takes them on. */
void ms_config_log_remarks(const struct ms_config *config);

/* Of all that decides what the driver's indexes hold, and of nothing else. Never 0. */
uint32_t ms_config_checksum(const struct ms_config *config, const struct ms_engine_driver *driver);
/* Of all that can change the answer to a search, given that checksum, and of more. */
uint64_t ms_config_digest(const struct ms_config *config);
