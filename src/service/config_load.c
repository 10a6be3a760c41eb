/* From a YAML document to a config, by the table of keys. */
#include "base/log.h"
#include "base/spelling.h"
#include "service/config_keys.h"
#include "service/config_yaml.h"

enum {
    MAX_MAPPINGS = 100 /* sections and what they merge in; this also ends a cycle */
};

struct loader {
    const char *path;
    yaml_document_t *document;
    struct ms_config *config;
    GHashTable *given; /* from a row of ms_config_keys to the node of its name */
    unsigned mappings;
};

/* `section` is NULL at the top level. */
static enum ms_status load_mapping(struct loader *loader, const char *section,
                                   const yaml_node_t *node, struct ms_error *err);

static enum ms_status at_line(const struct loader *loader, const yaml_node_t *node,
                              struct ms_error *err)
{
    if (node == NULL)
        return ms_error_prefix(err, "%s", loader->path);
    return ms_error_prefix(err, "%s:%zu", loader->path, node->start_mark.line + 1);
}

#define fail_at(loader, node, err, ...) \
    (ms_error_set((err), MS_INVALID, __VA_ARGS__), at_line((loader), (node), (err)))

static const yaml_node_t *node_at(const struct loader *loader, int index)
{
    return yaml_document_get_node(loader->document, index);
}

/* NULL unless the node is one line of text. */
static const char *text_of(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return NULL;
    const char *text = (const char *)node->data.scalar.value;
    for (size_t i = 0; i < node->data.scalar.length; i++) {
        if (g_ascii_iscntrl(text[i]))
            return NULL;
    }
    return text;
}

static bool is_empty(const yaml_node_t *node)
{
    const char *text = text_of(node);
    if (text == NULL)
        return false;
    bool is_null = strcmp(text, "~") == 0 || g_ascii_strcasecmp(text, "null") == 0;
    return *text == '\0' || (is_null && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
}

static enum ms_status load_list(struct loader *loader, const struct ms_config_key *key,
                                const yaml_node_t *node, struct ms_error *err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        const char *text = text_of(node_at(loader, *item));
        if (text == NULL)
            return ms_fail(err, MS_INVALID, "each item must be one line of text");
        g_strv_builder_add(builder, text);
    }
    g_auto(GStrv) items = g_strv_builder_end(builder);
    ms_config_set_list(loader->config, key, items);
    return MS_OK;
}

static enum ms_status load_value(struct loader *loader, const struct ms_config_key *key,
                                 const yaml_node_t *node, struct ms_error *err)
{
    if (is_empty(node))
        return MS_OK;
    if (key->type == MS_CONFIG_LIST && node->type == YAML_SEQUENCE_NODE)
        return load_list(loader, key, node, err);
    if (text_of(node) == NULL)
        return ms_fail(err, MS_INVALID, "expected one value on one line");
    return ms_config_set(loader->config, key, text_of(node), err);
}

/* The nearest key of the section or, if that is NULL, the nearest section. */
static const char *nearest_in(const char *section, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct ms_config_key *key = ms_config_keys; key->name != NULL; key++) {
        if (section == NULL || strcmp(key->section, section) == 0)
            g_ptr_array_add(names, (char *)(section == NULL ? key->section : key->name));
    }
    g_ptr_array_add(names, NULL);
    return ms_nearest_name(name, (const char *const *)names->pdata);
}

static enum ms_status load_key(struct loader *loader, const char *section, const yaml_node_t *name,
                               const yaml_node_t *value, struct ms_error *err)
{
    const struct ms_config_key *key = ms_config_find_key(section, text_of(name));
    if (key == NULL) {
        const char *nearest = nearest_in(section, text_of(name));
        if (nearest != NULL)
            return fail_at(loader, name, err, "unknown key \"%.64s\"; did you mean \"%s\"?",
                           text_of(name), nearest);
        return fail_at(loader, name, err, "unknown key \"%.64s\"; see docs/configuration.md",
                       text_of(name));
    }
    /* What a mapping says itself comes before what it merges in. */
    if (g_hash_table_contains(loader->given, key))
        return MS_OK;
    g_hash_table_insert(loader->given, (void *)key, (void *)name);
    if (load_value(loader, key, value, err) == MS_OK)
        return MS_OK;
    ms_error_prefix(err, "%s", key->name);
    return at_line(loader, name, err);
}

/* The file may be shared with a mail server, so a section that is no slip for ours is passed over.
 */
static enum ms_status load_section(struct loader *loader, const yaml_node_t *name,
                                   const yaml_node_t *value, struct ms_error *err)
{
    const char *text = text_of(name);
    const char *section = nearest_in(NULL, text);
    if (section != NULL && g_ascii_strcasecmp(section, text) == 0)
        return load_mapping(loader, section, value, err);
    if (section != NULL)
        return fail_at(loader, name, err, "unknown section \"%.64s\"; did you mean \"%s\"?", text,
                       section);
    const struct ms_config_key *key = ms_config_find_key(NULL, text);
    if (key != NULL)
        return fail_at(loader, name, err, "%s belongs under \"%s:\", indented", key->name,
                       key->section);
    if (value->type == YAML_SCALAR_NODE && !is_empty(value))
        return fail_at(loader, name, err, "\"%.64s\" stands outside any section", text);
    ms_log(MS_LOG_WARN, "configuration section is not used", "section", text, NULL);
    return MS_OK;
}

/* "<<: *anchor", or a list of anchors. */
static enum ms_status load_merged(struct loader *loader, const char *section,
                                  const yaml_node_t *node, struct ms_error *err)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return load_mapping(loader, section, node, err);
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        MS_TRY(load_mapping(loader, section, node_at(loader, *item), err));
    return MS_OK;
}

static enum ms_status check_names(const struct loader *loader, const yaml_node_t *mapping,
                                  struct ms_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(loader, pair->key);
        if (text_of(name) == NULL)
            return fail_at(loader, name, err, "a key must be one line of text");
        g_autofree char *lower = g_ascii_strdown(text_of(name), -1);
        const yaml_node_t *first = g_hash_table_lookup(seen, lower);
        if (first != NULL)
            return fail_at(loader, name, err, "\"%.64s\" was already given on line %zu; keep one",
                           lower, first->start_mark.line + 1);
        g_hash_table_insert(seen, g_steal_pointer(&lower), (void *)name);
    }
    return MS_OK;
}

static enum ms_status load_mapping(struct loader *loader, const char *section,
                                   const yaml_node_t *node, struct ms_error *err)
{
    if (node == NULL || is_empty(node))
        return MS_OK;
    if (node->type != YAML_MAPPING_NODE)
        return fail_at(loader, node, err, "expected lines of the form \"key: value\"");
    if (++loader->mappings > MAX_MAPPINGS)
        return fail_at(loader, node, err, "\"<<\" merges in a circle, or too many mappings");
    MS_TRY(check_names(loader, node, err));

    const yaml_node_t *merged = NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(loader, pair->key);
        const yaml_node_t *value = node_at(loader, pair->value);
        if (g_strcmp0(text_of(name), "<<") == 0)
            merged = value;
        else if (section == NULL)
            MS_TRY(load_section(loader, name, value, err));
        else
            MS_TRY(load_key(loader, section, name, value, err));
    }
    return merged != NULL ? load_merged(loader, section, merged, err) : MS_OK;
}

static enum ms_status check_values(const struct loader *loader, struct ms_error *err)
{
    for (const struct ms_config_key *key = ms_config_keys; key->name != NULL; key++) {
        if (key->check != NULL && key->check(loader->config, err) != MS_OK) {
            ms_error_prefix(err, "%s", key->name);
            return at_line(loader, g_hash_table_lookup(loader->given, key), err);
        }
    }
    return MS_OK;
}

enum ms_status ms_config_load(const char *path, struct ms_config **config_r, struct ms_error *err)
{
    *config_r = NULL;
    MS_AUTO(yaml_document_delete) yaml_document_t document = {0};
    MS_TRY(ms_config_read_yaml(path, &document, err));

    MS_AUTO(ms_config_free) struct ms_config *config = ms_config_new();
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    struct loader loader = {.path = path, .document = &document, .config = config, .given = given};
    MS_TRY(load_mapping(&loader, NULL, yaml_document_get_root_node(&document), err));
    MS_TRY(check_values(&loader, err));
    *config_r = g_steal_pointer(&config);
    return MS_OK;
}
