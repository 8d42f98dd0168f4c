#include "worker/crash.h"

#include <pthread.h>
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

static void install_handlers(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    /* With SA_NODEFER there is no mask to restore, which saves a system call on every case. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, &earlier[signals[i]]);
}

crash crash_catch(void (*body)(void *context), void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    sigjmp_buf here;
    caught.signal = 0;
    if (sigsetjmp(here, 0) == 0) {
        landing = &here;
        body(context);
    }
    landing = NULL;
    return caught;
}
