/* A small YAML file as a libyaml document. */
#pragma once

#include <yaml.h>

#include "base/error.h"

/* Errors start with "PATH:LINE: ". On MS_OK the caller deletes *document_r, which has no root if
 * the file is empty. Aliases are shared nodes, so the document may hold cycles. */
enum ms_status ms_config_read_yaml(const char *path, yaml_document_t *document_r,
                                   struct ms_error *err);

/* NULL unless the node is one line of text. */
const char *ms_yaml_text(const yaml_node_t *node);
/* Whether the node is nothing, "", ~ or null. */
bool ms_yaml_is_empty(const yaml_node_t *node);
