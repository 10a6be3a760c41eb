/* The JSON output format: one object a line. */
#pragma once

#include <jansson.h>

/* Prints the object on standard output and releases it. Characters that could harm a terminal
 * are escaped, so values stay exact. */
void json_line_print(json_t *object);
