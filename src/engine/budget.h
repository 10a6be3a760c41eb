/* The processor time that one search may spend in the index, so that no query holds a worker for
 * long. What is left of the query then gives maybes. Waiting for a disk costs none of it. */
#pragma once

#include <stdint.h>

/* This many values of a query, and tokens of a phrase, are looked up whatever they cost, so that
 * the searches of people never depend on the time. */
#define MS_BUDGET_FREE_STEPS 32

struct ms_budget {
    int64_t end_ms; /* on the thread's processor clock */
    uint32_t values;
};

struct ms_budget ms_budget_start(uint32_t ms);

/* A NULL budget never is. */
bool ms_budget_is_spent(const struct ms_budget *budget);
/* Counts a value or a filter, and says whether to look it up. */
bool ms_budget_take_value(struct ms_budget *budget);
