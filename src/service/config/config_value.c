#include "service/config/config_value.h"

#include "service/config/config_text.h"

/* The caller owns *list_r. */
static enum ms_status read_list(yaml_document_t *document, const yaml_node_t *node, char ***list_r,
                                struct ms_error *err)
{
    if (ms_yaml_text(node) != nullptr) {
        *list_r = ms_config_parse_list(ms_yaml_is_empty(node) ? "" : ms_yaml_text(node));
        return MS_OK;
    }
    if (node->type != YAML_SEQUENCE_NODE)
        return ms_fail(err, MS_INVALID, "expected a list, as in [a, b]");
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        const char *text = ms_yaml_text(yaml_document_get_node(document, *item));
        if (text == nullptr)
            return ms_fail(err, MS_INVALID, "each item must be one line of text");
        if (*text != '\0')
            g_strv_builder_add(list, text);
    }
    *list_r = g_strv_builder_end(list);
    return MS_OK;
}

static enum ms_status read_map(yaml_document_t *document, const yaml_node_t *node, GHashTable *map,
                               struct ms_error *err)
{
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = ms_yaml_text(yaml_document_get_node(document, pair->key));
        if (name == nullptr)
            return ms_fail(err, MS_INVALID, "each name must be one line of text");
        char **list = nullptr;
        MS_TRY(read_list(document, yaml_document_get_node(document, pair->value), &list, err));
        if (!g_hash_table_insert(map, g_strdup(name), list))
            return ms_fail(err, MS_INVALID, "\"%.64s\" is given twice; keep one", name);
    }
    return MS_OK;
}

/* Keeps the members that are one line of text. */
static GHashTable *read_record(yaml_document_t *document, const yaml_node_t *node)
{
    GHashTable *record = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = ms_yaml_text(yaml_document_get_node(document, pair->key));
        const yaml_node_t *value = yaml_document_get_node(document, pair->value);
        if (name != nullptr && ms_yaml_text(value) != nullptr && !ms_yaml_is_empty(value))
            g_hash_table_insert(record, g_ascii_strdown(name, -1), g_strdup(ms_yaml_text(value)));
    }
    return record;
}

static enum ms_status read_records(yaml_document_t *document, const yaml_node_t *node,
                                   GPtrArray *records, struct ms_error *err)
{
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        const yaml_node_t *record = yaml_document_get_node(document, *item);
        if (record->type != YAML_MAPPING_NODE)
            return ms_fail(err, MS_INVALID, "each item must be lines of the form \"key: value\"");
        g_ptr_array_add(records, read_record(document, record));
    }
    return MS_OK;
}

enum ms_status ms_config_load_value(struct ms_config *config, const struct ms_config_key *key,
                                    yaml_document_t *document, const yaml_node_t *node,
                                    struct ms_error *err)
{
    if (ms_yaml_is_empty(node))
        return MS_OK;
    if (key->type == MS_CONFIG_LIST) {
        char **list = nullptr;
        MS_TRY(read_list(document, node, &list, err));
        ms_config_set_list(config, key, list);
        return MS_OK;
    }
    if (key->type == MS_CONFIG_MAP && node->type == YAML_MAPPING_NODE)
        return read_map(document, node, *(GHashTable **)ms_config_place(config, key), err);
    if (key->type == MS_CONFIG_RECORDS && node->type == YAML_SEQUENCE_NODE)
        return read_records(document, node, *(GPtrArray **)ms_config_place(config, key), err);
    if (key->type == MS_CONFIG_MAP || key->type == MS_CONFIG_RECORDS)
        return ms_config_set(config, key, "", err);
    if (ms_yaml_text(node) == nullptr)
        return ms_fail(err, MS_INVALID, "expected one value on one line");
    return ms_config_set(config, key, ms_yaml_text(node), err);
}
