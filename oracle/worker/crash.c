#include "worker/crash.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static struct sigaction earlier[NSIG];
static _Thread_local sigjmp_buf *volatile landing;
static _Thread_local volatile crash caught;

static void on_signal(int number, siginfo_t *info, void *context) {
    if (landing) {
        caught.signal = number;
        caught.address = (uintptr_t)info->si_addr;
        siglongjmp(*landing, 1);
    }
    if (earlier[number].sa_flags & SA_SIGINFO) {
        earlier[number].sa_sigaction(number, info, context);
        return;
    }
    sigaction(number, &earlier[number], NULL);
    (void)raise(number);
}

void crash_prepare(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    /* With SA_NODEFER there is no mask to restore, which saves a system call on every case. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction replaced;
        if (sigaction(signals[i], &action, &replaced) == 0 && replaced.sa_sigaction != on_signal)
            earlier[signals[i]] = replaced;
    }
}

crash crash_catch(void (*body)(void *context), void *context) {
    sigjmp_buf here;
    caught.signal = 0;
    if (sigsetjmp(here, 0) == 0) {
        landing = &here;
        body(context);
    }
    landing = NULL;
    return caught;
}
