/* LMDB and Xapian trust their files, so a damaged one can make them read wild memory. Inside a
 * guard, such a fault becomes MS_CORRUPT instead of the end of the process, which would otherwise
 * come again with every request for that user. Outside a guard, faults are as deadly as ever. */
#pragma once

#include <setjmp.h>

#include "base/error.h"
#include "base/scope.h"

struct ms_fault_guard {
    sigjmp_buf jump;
    struct ms_fault_guard *outer;
};

void ms_fault_guard_enter(struct ms_fault_guard *guard);
void ms_fault_guard_leave(struct ms_fault_guard *guard);
/* Acts as a fault, if there is a guard. For a library's failed assertion. */
void ms_fault_guard_trip(void);

/* Guards the rest of the function. A fault skips the cleanup of variables declared after this, and
 * leaves whatever the library was changing fit only to be closed. */
#define MS_GUARD_FAULTS(err, what)                                    \
    MS_AUTO(ms_fault_guard_leave) struct ms_fault_guard fault_guard_; \
    ms_fault_guard_enter(&fault_guard_);                              \
    if (sigsetjmp(fault_guard_.jump, 0) != 0)                         \
    return ms_fail((err), MS_CORRUPT, "%s is damaged so that reading it faults", (what))
