/* From a YAML node to the value of one key. */
#pragma once

#include "service/config/config_keys.h"
#include "service/config/config_yaml.h"

/* An empty node leaves the default. */
enum ms_status ms_config_load_value(struct ms_config *config, const struct ms_config_key *key,
                                    yaml_document_t *document, const yaml_node_t *node,
                                    struct ms_error *err);
