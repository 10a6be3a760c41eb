/* From a YAML document to a config, by the table of keys. */
#include "base/spelling.h"
#include "service/config/config_value.h"

enum {
    MAX_MAPPINGS = 100 /* sections and what they merge in; this also ends a cycle */
};

struct loader {
    const char *path;
    yaml_document_t *document;
    struct ms_config *config;
    unsigned mappings;
};

/* `section` is "" at the top level. */
static enum ms_status load_mapping(struct loader *loader, const char *section,
                                   const yaml_node_t *node, struct ms_error *err);

static size_t line_of(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

/* `line` is 0 for the file as a whole. */
static enum ms_status at_line(const struct loader *loader, size_t line, struct ms_error *err)
{
    if (line == 0)
        return ms_error_prefix(err, "%s", loader->path);
    return ms_error_prefix(err, "%s:%zu", loader->path, line);
}

#define fail_at(loader, node, err, ...) \
    (ms_error_set((err), MS_INVALID, __VA_ARGS__), at_line((loader), line_of(node), (err)))

static const yaml_node_t *node_at(const struct loader *loader, int index)
{
    return yaml_document_get_node(loader->document, index);
}

/* Of the names that may stand in the section. */
static const char *nearest_key(const char *section, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (strcmp(key->section, section) == 0)
            g_ptr_array_add(names, (char *)key->name);
    }
    for (const char *const *other = ms_config_session_keys; *other != nullptr; other++)
        g_ptr_array_add(names, (char *)*other);
    g_ptr_array_add(names, nullptr);
    return ms_nearest_name(name, (const char *const *)names->pdata);
}

static enum ms_status load_key(struct loader *loader, const struct ms_config_key *key,
                               const yaml_node_t *name, const yaml_node_t *value,
                               struct ms_error *err)
{
    /* What a mapping says itself comes before what it merges in. */
    if (g_hash_table_contains(loader->config->given, key))
        return MS_OK;
    g_hash_table_insert(loader->config->given, (void *)key, GSIZE_TO_POINTER(line_of(name)));
    if (ms_config_load_value(loader->config, key, loader->document, value, err) == MS_OK)
        return MS_OK;
    (void)ms_error_prefix(err, "%s", key->name);
    return at_line(loader, line_of(name), err);
}

/* Whether a key stands in the section, or in one inside it. */
static bool holds_keys(const char *section)
{
    size_t length = strlen(section);
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (length > 0 && strncmp(key->section, section, length) == 0 &&
            (key->section[length] == '\0' || key->section[length] == '.'))
            return true;
    }
    return false;
}

static enum ms_status check_own_name(const struct loader *loader, const yaml_node_t *name,
                                     struct ms_error *err)
{
    g_autofree char *lower = g_ascii_strdown(ms_yaml_text(name), -1);
    if (g_strv_contains(ms_config_session_keys, lower))
        return MS_OK;
    if (holds_keys(lower))
        return fail_at(loader, name, err, "\"%s:\" is a section of its own; do not indent it",
                       lower);
    const char *nearest = nearest_key(MS_CONFIG_OWN_SECTION, lower);
    if (nearest != nullptr)
        return fail_at(loader, name, err, "unknown key \"%.64s\"; did you mean \"%s\"?",
                       ms_yaml_text(name), nearest);
    return fail_at(loader, name, err, "unknown key \"%.64s\"; see docs/configuration.md",
                   ms_yaml_text(name));
}

/* The section that `name` is a slip for, going by its spelling and the keys below it, or NULL. */
static const char *section_meant(const struct loader *loader, const char *name,
                                 const yaml_node_t *value)
{
    if (value->type != YAML_MAPPING_NODE)
        return nullptr;
    for (const yaml_node_pair_t *pair = value->data.mapping.pairs.start;
         pair < value->data.mapping.pairs.top; pair++) {
        const char *member = ms_yaml_text(node_at(loader, pair->key));
        const struct ms_config_key *key = member ? ms_config_find_key(nullptr, member) : nullptr;
        /* Names such as "enabled" and "listen" stand in many of a mail server's sections. */
        if (key != nullptr && g_str_has_prefix(key->name, MS_CONFIG_OWN_SECTION "_") &&
            ms_nearest_name(name, (const char *const[]){key->section, nullptr}) != nullptr)
            return key->section;
    }
    return nullptr;
}

/* The file may be shared with a mail server, so only what is plainly meant for us is an error. */
static enum ms_status check_top_name(const struct loader *loader, const yaml_node_t *name,
                                     const yaml_node_t *value, struct ms_error *err)
{
    const char *text = ms_yaml_text(name);
    const char *section = section_meant(loader, text, value);
    if (section != nullptr)
        return fail_at(loader, name, err, "unknown section \"%.64s\"; did you mean \"%s\"?", text,
                       section);
    const struct ms_config_key *key = ms_config_find_key(MS_CONFIG_OWN_SECTION, text);
    if (key != nullptr)
        return fail_at(loader, name, err, "%s belongs under \"%s:\", indented", key->name,
                       key->section);
    if (value->type == YAML_SCALAR_NODE && g_str_has_prefix(text, MS_CONFIG_OWN_SECTION "_"))
        return fail_at(loader, name, err, "\"%.64s\" stands outside any section", text);
    return MS_OK;
}

static enum ms_status load_pair(struct loader *loader, const char *section, const yaml_node_t *name,
                                const yaml_node_t *value, struct ms_error *err)
{
    const struct ms_config_key *key = ms_config_find_key(section, ms_yaml_text(name));
    if (key != nullptr)
        return load_key(loader, key, name, value, err);
    g_autofree char *lower = g_ascii_strdown(ms_yaml_text(name), -1);
    g_autofree char *inner = g_strconcat(section, *section != '\0' ? "." : "", lower, nullptr);
    if (holds_keys(inner)) {
        g_hash_table_add(loader->config->sections, g_strdup(inner));
        return load_mapping(loader, inner, value, err);
    }
    if (strcmp(section, MS_CONFIG_OWN_SECTION) == 0)
        return check_own_name(loader, name, err);
    return *section == '\0' ? check_top_name(loader, name, value, err) : MS_OK;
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

static enum ms_status check_names(const struct loader *loader, const char *section,
                                  const yaml_node_t *mapping, struct ms_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(loader, pair->key);
        if (ms_yaml_text(name) == nullptr)
            return fail_at(loader, name, err, "a key must be one line of text");
        const struct ms_config_key *key = ms_config_find_key(section, ms_yaml_text(name));
        g_autofree char *lower =
            g_ascii_strdown(key != nullptr ? key->name : ms_yaml_text(name), -1);
        const yaml_node_t *first = g_hash_table_lookup(seen, lower);
        if (first != nullptr)
            return fail_at(loader, name, err, "\"%.64s\" was already given on line %zu; keep one",
                           lower, line_of(first));
        g_hash_table_insert(seen, g_steal_pointer(&lower), (void *)name);
    }
    return MS_OK;
}

static enum ms_status load_mapping(struct loader *loader, const char *section,
                                   const yaml_node_t *node, struct ms_error *err)
{
    if (node == nullptr || ms_yaml_is_empty(node))
        return MS_OK;
    if (node->type != YAML_MAPPING_NODE)
        return fail_at(loader, node, err, "expected lines of the form \"key: value\"");
    if (++loader->mappings > MAX_MAPPINGS)
        return fail_at(loader, node, err, "\"<<\" merges in a circle, or too many mappings");
    MS_TRY(check_names(loader, section, node, err));

    const yaml_node_t *merged = nullptr;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(loader, pair->key);
        const yaml_node_t *value = node_at(loader, pair->value);
        if (g_strcmp0(ms_yaml_text(name), "<<") == 0)
            merged = value;
        else
            MS_TRY(load_pair(loader, section, name, value, err));
    }
    return merged != nullptr ? load_merged(loader, section, merged, err) : MS_OK;
}

static enum ms_status check_values(const struct loader *loader, struct ms_error *err)
{
    for (const struct ms_config_key *key = ms_config_keys; key->name != nullptr; key++) {
        if (key->check != nullptr && key->check(loader->config, err) != MS_OK) {
            (void)ms_error_prefix(err, "%s", key->name);
            void *line = g_hash_table_lookup(loader->config->given, key);
            return at_line(loader, GPOINTER_TO_SIZE(line), err);
        }
    }
    return MS_OK;
}

enum ms_status ms_config_load(const char *path, struct ms_config **config_r, struct ms_error *err)
{
    *config_r = nullptr;
    MS_AUTO(yaml_document_delete) yaml_document_t document = {};
    MS_TRY(ms_config_read_yaml(path, &document, err));

    MS_AUTO(ms_config_free) struct ms_config *config = ms_config_new();
    struct loader loader = {.path = path, .document = &document, .config = config};
    MS_TRY(load_mapping(&loader, "", yaml_document_get_root_node(&document), err));
    MS_TRY(check_values(&loader, err));
    *config_r = g_steal_pointer(&config);
    return MS_OK;
}
