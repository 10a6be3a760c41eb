/* The keys that decide what a search matches: languages, their filters, and prefix search. */
#pragma once

#include "language/languages.h"
#include "service/config/config.h"

/* Checks for the table of keys. */
enum ms_status ms_config_check_languages(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_filter_overrides(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_filters(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_sample_bytes(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_tokenizer(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_wb5a(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_explicit_prefix(struct ms_config *config, struct ms_error *err);
enum ms_status ms_config_check_prefix_search(struct ms_config *config, struct ms_error *err);

/* On MS_OK the caller owns *languages_r. */
enum ms_status ms_config_languages(const struct ms_config *config,
                                   struct ms_languages **languages_r, struct ms_error *err);

/* Whether the engine leaves out the stopwords that the filters name. */
bool ms_config_uses_stopwords(const struct ms_config *config);

/* The rule for a search that does not match inside words, or NULL if it does. */
const struct ms_prefix_rule *ms_config_prefix_rule(const struct ms_config *config);

/* This file's share of ms_config_log_remarks(). */
void ms_config_log_search_remarks(const struct ms_config *config);
