#include "worker/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int from_host, to_host;

#if defined(__riscv)
/* qemu 7.2 aborts on some instructions, and its signal then comes here. The program's own comes as
 * a system call returns. */
static void on_abort(int number, siginfo_t *info, void *context) {
    enum { SHELL_SIGNAL_BASE = 128 };
    static const uint8_t ecall[] = {0x73, 0, 0, 0};
    const uint8_t *next = NULL;
    memcpy((void *)&next, &((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC], sizeof next);
    const bool is_own = memcmp(next - sizeof ecall, ecall, sizeof ecall) == 0;
    (void)info;
    _exit(is_own ? SHELL_SIGNAL_BASE + number : WORKER_EMULATOR_ABORTED);
}
#endif

void platform_open_link(void) {
#if defined(__riscv)
    sigaction(SIGABRT, &(struct sigaction){.sa_sigaction = on_abort, .sa_flags = SA_SIGINFO}, NULL);
#endif
    from_host = dup(STDIN_FILENO);
    to_host = dup(STDOUT_FILENO);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool transfer(int file, uint8_t *bytes, size_t count, bool writing) {
    while (count) {
        ssize_t moved = writing ? write(file, bytes, count) : read(file, bytes, count);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        count -= (size_t)moved;
    }
    return true;
}

bool platform_read(void *bytes, size_t count) {
    return transfer(from_host, bytes, count, false);
}

bool platform_write(const void *bytes, size_t count) {
    return transfer(to_host, (uint8_t *)bytes, count, true);
}

_Noreturn void platform_out_of_memory(const char *problem) {
    perror(problem);
    exit(2);
}

uint8_t *platform_map_guarded(size_t bytes) {
    uint8_t *mapping = mmap(NULL, bytes + (2 * (size_t)GUARD_BYTES), PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED ||
        mprotect(mapping + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) != 0)
        platform_out_of_memory("exactq: cannot map a guarded buffer");
    return mapping + GUARD_BYTES;
}

void platform_unmap_guarded(uint8_t *start, size_t bytes) {
    munmap(start - GUARD_BYTES, bytes + (2 * (size_t)GUARD_BYTES));
}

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

void platform_watch_crashes(void) {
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

crash platform_catch_crash(void (*body)(void *context), void *context) {
    sigjmp_buf here;
    caught.signal = 0;
    if (sigsetjmp(here, 0) == 0) {
        landing = &here;
        body(context);
    }
    landing = NULL;
    return caught;
}
