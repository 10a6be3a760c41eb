/* Filters: the leaves of a query that ask about a message, and not about its text. */
#pragma once

#include "base/bitset.h"
#include "base/error.h"

#define MS_LABEL_MAX_BYTES 255

enum ms_filter_kind {
    MS_FILTER_NONE,
    MS_FILTER_LABEL,
    MS_FILTER_BOOST, /* holds for every message; those with the label rank higher */
    MS_FILTER_FOLDER,
    MS_FILTER_BEFORE,
    MS_FILTER_AFTER,
    MS_FILTER_LARGER,
    MS_FILTER_SMALLER,
    MS_FILTER_SAVED, /* replaced by its query before a search, unless that has a limit */
    MS_FILTER_ATTACHMENT,
    MS_FILTER_FILENAME,
    MS_FILTER_LANGUAGE,
    MS_FILTER_KINDS,
};

struct ms_filter {
    enum ms_filter_kind kind;
    char *text;     /* in the form that is compared; of a date or a size, as it was typed */
    int64_t number; /* seconds since 1970, bytes, or the language as the catalog numbers it */
    /* The indexed messages that have the label. Borrowed, and set before the index is asked. */
    const struct ms_bitset *members;
    /* What a saved search with a limit found: UIDs by folder, as in base/flags.h. */
    GHashTable *cut;
};

/* As a query writes it, without the last colon. */
const char *ms_filter_name(enum ms_filter_kind kind);

/* Reads what follows the colon. On MS_OK the caller frees filter_r->text. The error does not quote
 * the text. */
enum ms_status ms_filter_parse(enum ms_filter_kind kind, const char *typed,
                               struct ms_filter *filter_r, struct ms_error *err);

/* What filters ask of one copy of a message. A caller fills in what its filters need. */
struct ms_facts {
    const char *folder;
    uint32_t uid;
    uint32_t date;
    uint32_t size;
    bool has_attachment;
    const char *file_names; /* folded, each followed by LF */
    const char *language;
    bool (*has_label)(const struct ms_facts *facts, const struct ms_filter *filter);
    void *context;
};

bool ms_filter_holds(const struct ms_filter *filter, const struct ms_facts *facts);

/* Of a filter on the date or the size, given that number. */
static inline bool ms_filter_admits(const struct ms_filter *filter, uint32_t number)
{
    if (filter->kind == MS_FILTER_AFTER)
        return number >= filter->number;
    return filter->kind == MS_FILTER_LARGER ? number > filter->number : number < filter->number;
}

/* What all spellings of a label share: "$Junk" and "Spam" give "junk". NULL for a name that no
 * label can have. The caller frees it. */
char *ms_label_name(const char *typed);
/* The same, with an error that says what a name may be. */
enum ms_status ms_label_parse(const char *typed, char **name_r, struct ms_error *err);
/* Whether the name is the parent's, or lies below it as "work/tax" does below "work". */
bool ms_label_is_within(const char *name, const char *parent);
