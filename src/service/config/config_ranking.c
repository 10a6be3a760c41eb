#include "service/config/config_ranking.h"

#include <math.h>

#include "service/config/config.h"
#include "service/config/config_text.h"

enum {
    RULES_MAX = 64,
    WEIGHT_MAX = 1000,
    DEFAULT_DAYS = 30,
    DAYS_MAX = 36500,
    DAY_SECONDS = 24 * 3600,
};

static const char *const signals[] = {
    [MS_SIGNAL_TEXT] = "text",         [MS_SIGNAL_SPAN] = "span",
    [MS_SIGNAL_SUBJECT] = "subject",   [MS_SIGNAL_AGE] = "age",
    [MS_SIGNAL_RECEIVED] = "received", [MS_SIGNAL_LABEL] = "label",
    [MS_SIGNAL_FOLDER] = "folder",
};

/* In force until a rule of the same name replaces them. */
static const char *const default_rules[] = {"text=1", "span=1"};

static void rule_free(void *element)
{
    struct ms_rank_rule *rule = element;
    g_free(rule->name);
    g_free(rule->filter.text);
    g_free(rule);
}

/* `argument` is what follows the signal's colon, or NULL. */
static enum ms_status parse_argument(struct ms_rank_rule *rule, const char *argument,
                                     struct ms_error *err)
{
    if (rule->signal == MS_SIGNAL_AGE || rule->signal == MS_SIGNAL_RECEIVED) {
        rule->days = DEFAULT_DAYS;
        return argument != nullptr ? ms_config_parse_number(argument, 1, DAYS_MAX, &rule->days, err)
                                   : MS_OK;
    }
    const char *signal = signals[rule->signal];
    if (rule->signal != MS_SIGNAL_LABEL && rule->signal != MS_SIGNAL_FOLDER)
        return argument != nullptr ? ms_fail(err, MS_INVALID, "%s takes no colon", signal) : MS_OK;
    if (argument == nullptr || *argument == '\0')
        return ms_fail(err, MS_INVALID, "say which, as in %s:NAME=0.5", signal);
    return ms_filter_parse(rule->signal == MS_SIGNAL_LABEL ? MS_FILTER_LABEL : MS_FILTER_FOLDER,
                           argument, &rule->filter, err);
}

static enum ms_status parse_rule(const char *text, struct ms_rank_rule *rule, struct ms_error *err)
{
    const char *equals = strrchr(text, '=');
    char *end = nullptr;
    double weight = equals != nullptr ? g_ascii_strtod(equals + 1, &end) : NAN;
    if (equals == nullptr || !(fabs(weight) <= WEIGHT_MAX) || end == equals + 1 || *end != '\0')
        return ms_fail(err, MS_INVALID, "write SIGNAL=WEIGHT, with a weight from -%d to %d",
                       WEIGHT_MAX, WEIGHT_MAX);
    rule->weight = (float)weight;
    rule->name = g_strstrip(g_utf8_make_valid(text, equals - text));
    g_auto(GStrv) parts = g_strsplit(rule->name, ":", 2);
    for (size_t i = 0; parts[0] != nullptr && i < G_N_ELEMENTS(signals); i++) {
        rule->signal = (enum ms_signal)i;
        if (g_ascii_strcasecmp(parts[0], signals[i]) == 0)
            return parse_argument(rule, parts[1], err);
    }
    return ms_fail(err, MS_INVALID,
                   "the signals are text, span, subject, age, received, label and folder");
}

static bool is_same_signal(const struct ms_rank_rule *a, const struct ms_rank_rule *b)
{
    return a->signal == b->signal && a->days == b->days &&
           g_strcmp0(a->filter.text, b->filter.text) == 0;
}

static enum ms_status add_rule(GPtrArray *rules, const char *text, bool is_default,
                               struct ms_error *err)
{
    struct ms_rank_rule *rule = g_new0(struct ms_rank_rule, 1);
    g_ptr_array_add(rules, rule);
    if (parse_rule(text, rule, err) != MS_OK)
        return ms_error_prefix(err, "\"%.64s\"", text);
    for (guint i = 0; i + 1 < rules->len; i++) {
        if (!is_same_signal(rules->pdata[i], rule))
            continue;
        if (!is_default)
            return ms_fail(err, MS_INVALID, "\"%.64s\" is given twice; keep one", rule->name);
        g_ptr_array_remove_index(rules, rules->len - 1);
        break;
    }
    return MS_OK;
}

enum ms_status ms_config_check_ranking(struct ms_config *config, struct ms_error *err)
{
    if (g_strv_length(config->ranking) > RULES_MAX)
        return ms_fail(err, MS_INVALID, "there may be at most %d rules", RULES_MAX);
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    for (char **text = config->ranking; *text != nullptr; text++)
        MS_TRY(add_rule(rules, *text, false, err));
    for (size_t i = 0; i < G_N_ELEMENTS(default_rules); i++)
        MS_TRY(add_rule(rules, default_rules[i], true, err));
    g_clear_pointer(&config->rank_rules, g_ptr_array_unref);
    config->rank_rules = g_steal_pointer(&rules);
    return MS_OK;
}

static enum ms_status set_strategy(struct ms_config *config, const char *text, struct ms_error *err)
{
    const struct {
        const char *text;
        enum ms_merge *field;
        enum ms_merge strategy;
    } table[] = {
        {"flags=union", &config->merge_flags, MS_MERGE_MAX},
        {"flags=max", &config->merge_flags, MS_MERGE_MAX},
        {"flags=min", &config->merge_flags, MS_MERGE_MIN},
        {"flags=newest", &config->merge_flags, MS_MERGE_NEWEST},
        {"received=min", &config->merge_received, MS_MERGE_MIN},
        {"received=max", &config->merge_received, MS_MERGE_MAX},
        {"received=newest", &config->merge_received, MS_MERGE_NEWEST},
    };
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, " ", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_ascii_strcasecmp(plain->str, table[i].text) == 0) {
            *table[i].field = table[i].strategy;
            return MS_OK;
        }
    }
    return ms_fail(err, MS_INVALID,
                   "\"%.64s\" is unknown; write flags=union, min, max or newest, and "
                   "received=min, max or newest",
                   text);
}

enum ms_status ms_config_check_merge(struct ms_config *config, struct ms_error *err)
{
    config->merge_flags = MS_MERGE_MAX;
    config->merge_received = MS_MERGE_MIN;
    for (char **text = config->merge; *text != nullptr; text++)
        MS_TRY(set_strategy(config, *text, err));
    return MS_OK;
}

int64_t ms_config_ranking_time(const struct ms_config *config)
{
    for (guint i = 0; i < config->rank_rules->len; i++) {
        if (((const struct ms_rank_rule *)config->rank_rules->pdata[i])->days != 0)
            return (g_get_real_time() / G_USEC_PER_SEC / DAY_SECONDS + 1) * DAY_SECONDS;
    }
    return 0;
}
