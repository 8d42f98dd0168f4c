/* The vector table, and faults as the crashes that they would be on Linux. */
#include "worker/cortex_m/guards.h"
#include "worker/platform.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

enum { CFSR = 0xd28, MMFAR = 0xd34, BFAR = 0xd38 };

/* Bits of CFSR. */
enum {
    HAS_MPU_ADDRESS = 1 << 7,
    HAS_BUS_ADDRESS = 1 << 15,
    BAD_INSTRUCTION = 0xf << 16,
    UNALIGNED = 1 << 24
};

/* The start of what the CPU pushes when it takes an exception. */
typedef struct exception_frame {
    uint32_t r0_to_r3[4], r12, lr;
    uintptr_t pc;
    uint32_t xpsr;
} exception_frame;

static jmp_buf *volatile landing;
static volatile crash caught;

static void resume_after_crash(void) {
    /* The fault may have come in the middle of Helium's predication. With FPCA clear, the next
     * instruction of the FPU starts from a clean state. */
    __asm__ volatile("msr control, %0\n\tisb" : : "r"(0) : "memory");
    enum { SHELL_SIGNAL_BASE = 128 };
    if (!landing)
        _Exit(SHELL_SIGNAL_BASE + SIGSEGV);
    longjmp(*landing, 1);
}

static crash crash_of(uint32_t status, const exception_frame *frame) {
    if (status & HAS_MPU_ADDRESS)
        return (crash){SIGSEGV, *system_register(MMFAR)};
    if (status & HAS_BUS_ADDRESS)
        return (crash){SIGBUS, *system_register(BFAR)};
    if (status & UNALIGNED)
        return (crash){SIGBUS, 0};
    /* No bit is set for a breakpoint. */
    return (crash){status & BAD_INSTRUCTION ? SIGILL : status ? SIGSEGV : SIGTRAP, frame->pc};
}

__attribute__((used)) static void handle_fault(exception_frame *frame) {
    enum { THUMB = 1 << 24, STACK_WAS_ALIGNED = 1 << 9 };
    const uint32_t status = *system_register(CFSR);
    *system_register(CFSR) = status;
    if ((status & HAS_MPU_ADDRESS) && guards_admit(*system_register(MMFAR)))
        return;
    caught = crash_of(status, frame);
    frame->pc = (uintptr_t)resume_after_crash & ~(uintptr_t)1;
    frame->xpsr = (frame->xpsr & STACK_WAS_ALIGNED) | THUMB;
}

/* No other fault is enabled, so each arrives here. The MPU is off while this runs. */
__attribute__((naked)) static void on_hard_fault(void) {
    __asm__("mov r0, sp\n\tb handle_fault");
}

extern char stack_top[] __asm__("__stack");
void start_program(void) __asm__("_start");

/* The link flags put this at address 0, ahead of picolibc's own table. */
const struct {
    char *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vector_table
    __attribute__((section(".vectors"))) = {stack_top, start_program, on_hard_fault, on_hard_fault};

void platform_watch_crashes(void) {}

crash platform_catch_crash(void (*body)(void *context), void *context) {
    jmp_buf here;
    caught.signal = 0;
    if (setjmp(here) == 0) {
        landing = &here;
        body(context);
    }
    landing = NULL;
    return caught;
}
