#include "engine/budget.h"

#include <time.h>

static int64_t processor_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct ms_budget ms_budget_start(uint32_t ms)
{
    return (struct ms_budget){.end_ms = processor_ms() + ms};
}

bool ms_budget_is_spent(const struct ms_budget *budget)
{
    return budget != nullptr && processor_ms() >= budget->end_ms;
}

bool ms_budget_take_value(struct ms_budget *budget)
{
    return ++budget->values <= MS_BUDGET_FREE_STEPS || !ms_budget_is_spent(budget);
}
