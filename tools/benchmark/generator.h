/* Mail as it arrives today, made up. A message depends only on the recipe and its own number. */
#pragma once

#include "base/error.h"

struct style;

struct recipe {
    const struct style *style;
    uint32_t seed;
    uint32_t count;
};

/* MS_INVALID lists the styles that there are. */
enum ms_status style_find(const char *name, const struct style **style_r, struct ms_error *err);
const char *style_name(const struct style *style);

/* Appends message `number`, counted from 1. It may lie beyond recipe->count. */
void generate_message(const struct recipe *recipe, uint32_t number, GString *out);

/* Every message has this word in its From header. */
#define GENERATED_SENDER_WORD "example"
