#include "base/fault_guard.h"

#include <signal.h>

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction former_actions[G_N_ELEMENTS(fault_signals)];
static _Thread_local struct ms_fault_guard *volatile innermost;

void ms_fault_guard_trip(void)
{
    if (innermost != nullptr)
        siglongjmp(innermost->jump, 1);
}

static void on_fault(int number, siginfo_t *info, void *)
{
    bool was_sent = info->si_code <= 0;
    if (!was_sent)
        ms_fault_guard_trip();
    /* The instruction faults again when we return, and then meets the former action. */
    for (size_t i = 0; i < G_N_ELEMENTS(fault_signals); i++)
        sigaction(fault_signals[i], &former_actions[i], nullptr);
    if (was_sent)
        raise(number);
}

void ms_fault_guard_enter(struct ms_fault_guard *guard)
{
    static bool installed;
    /* Not deferred, so that a jump out of the handler needs no system call to restore the mask. */
    static const struct sigaction action = {.sa_sigaction = on_fault,
                                            .sa_flags = SA_SIGINFO | SA_NODEFER};
    for (size_t i = 0; !installed && i < G_N_ELEMENTS(fault_signals); i++)
        sigaction(fault_signals[i], &action, &former_actions[i]);
    installed = true;
    guard->outer = innermost;
    innermost = guard;
}

void ms_fault_guard_leave(struct ms_fault_guard *guard)
{
    innermost = guard->outer;
}
