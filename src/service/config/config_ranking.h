/* The rules of fts_ranking and the strategies of fts_merge. */
#pragma once

#include "base/error.h"
#include "query/filter.h"

struct ms_config;

/* Each is a number from 0 to 1 for a message. */
enum ms_signal {
    MS_SIGNAL_TEXT,
    MS_SIGNAL_SPAN,
    MS_SIGNAL_SUBJECT,
    MS_SIGNAL_AGE,
    MS_SIGNAL_RECEIVED,
    MS_SIGNAL_LABEL,
    MS_SIGNAL_FOLDER,
};

struct ms_rank_rule {
    char *name; /* as the config has it, without the weight */
    enum ms_signal signal;
    float weight;
    uint32_t days;           /* at which an age counts half */
    struct ms_filter filter; /* for a label or a folder */
};

/* Which value a message has, when its copies disagree. */
enum ms_merge {
    MS_MERGE_MAX, /* of flags: those that any copy has */
    MS_MERGE_MIN, /* those that all have */
    MS_MERGE_NEWEST,
};

/* The keys' checks, which also fill in what the lists come to. */
enum ms_status ms_config_check_ranking(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_merge(struct ms_config *config, struct ms_error *err);

/* The moment from which ages count: the end of today in UTC, so that an order holds all day. 0 if
 * no rule asks for an age. */
int64_t ms_config_ranking_time(const struct ms_config *config);
