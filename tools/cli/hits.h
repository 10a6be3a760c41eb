/* A page of hits on standard output, in either format of docs/cli.md. */
#pragma once

#include <mailseek.h>

void hits_print_text(const struct mailseek_result *result);
void hits_print_json(const struct mailseek_result *result);
