/* What the benchmark asks of a product. To add one, fill in a contender and list it in main.c. */
#pragma once

#include "system.h"
#include "workload.h"

#define MAX_WAYS 3
#define IN_PROCESS "in process" /* the name of the way that is a function call */

/* One variant of one contender, with a directory of its own. */
struct entry {
    const struct contender *contender;
    const char *variant;
    char *name;
    char *dir;
    char *log; /* the standard error of its processes */
    const struct corpus *corpus;
    const char *dovecot_root; /* a Debian tree with Dovecot 2.4, which holds dir and the corpus */
};

struct answer {
    struct ms_uids definite;
    struct ms_uids maybe;
};

static inline void answer_clear(struct answer *answer)
{
    ms_uids_clear(&answer->definite);
    ms_uids_clear(&answer->maybe);
}

/* An interface through which a contender is searched. */
struct way {
    const char *name;
    bool first_page_only; /* it gives no answer to check, only a time */
    /* Sets *session_r even on failure; close() takes it in any state. */
    enum ms_status (*open)(const struct entry *entry, void **session_r, struct ms_error *err);
    enum ms_status (*search)(void *session, const struct search *search, bool strict,
                             struct answer *answer, struct ms_error *err);
    void (*close)(void *session);
    /* Of IMAP alone: sends a command, without its tag and its end. */
    enum ms_status (*command)(void *session, const char *text, struct ms_error *err);
};

struct contender {
    const char *name;
    /* Held to the scan exactly, with stems and without. A peer's errors only lower its score. */
    bool is_ours;
    bool is_in_dovecot; /* Dovecot reads the mail, and no daemon of ours does */
    /* The name of the variant with that index, or NULL after the last. */
    const char *(*variant)(size_t index);
    const char *slow_variant; /* left out unless it is asked for; or NULL */
    /* Optional. What it cannot express is not asked, and not held against it. */
    bool (*can_express)(const struct entry *entry, const struct search *search);
    /* Whatever an operator has in place before indexing starts. Optional, and not measured. */
    enum ms_status (*prepare)(const struct entry *entry, struct ms_error *err);
    /* These two do all their work in child processes, which have ended when they return. */
    enum ms_status (*index)(const struct entry *entry, struct meter *meter, struct ms_error *err);
    enum ms_status (*optimize)(const struct entry *entry, struct meter *meter,
                               struct ms_error *err);
    const char *index_dir;     /* a directory or file below the entry's directory */
    struct way ways[MAX_WAYS]; /* the main one first; unused ones have no name */
};

/* The caller frees the path. */
static inline char *entry_index_path(const struct entry *entry)
{
    return g_build_filename(entry->dir, entry->contender->index_dir, nullptr);
}

/* No session may be open. */
static inline void entry_evict_index(const struct entry *entry)
{
    g_autofree char *path = entry_index_path(entry);
    evict_files(path);
}

extern const struct contender mailseek_contender;
extern const struct contender plugin_contender;
extern const struct contender dovecot_contender;
extern const struct contender fts5_contender;
