#include "worker/float_state.h"

#include <stddef.h>

typedef struct register_layout {
    uint64_t initial;     /* as a program starts */
    uint64_t rounding[4]; /* to nearest, down, up, towards zero */
    uint64_t flush, traps, flags;
    uint64_t scratch; /* neither a control nor a sticky flag */
} register_layout;

#if defined(__x86_64__)

/* MXCSR, where a set bit masks a trap. */
static const register_layout layout = {.initial = 0x1f80,
                                       .rounding = {0, 0x2000, 0x4000, 0x6000},
                                       .flush = 0x8040,
                                       .traps = 0x1f80,
                                       .flags = 0x3f};

uint64_t float_state_read(void) {
    uint32_t mxcsr = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    return mxcsr;
}

void float_state_write(uint64_t state) {
    uint32_t mxcsr = (uint32_t)state;
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    /* fesetround sets the x87 unit's mode too, and that is the one that fegetround reads. */
    uint16_t x87 = (uint16_t)(0x37f | ((mxcsr & 0x6000) >> 3));
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
}

#elif defined(__aarch64__) || defined(__arm__)

/* Helium's field LTPSIZE must be 4 outside a tail-predicated loop. */
#ifdef __ARM_FEATURE_MVE
enum { INITIAL_FPSCR = 4 << 16 };
#else
enum { INITIAL_FPSCR = 0 };
#endif

/* FPSCR. AArch64 keeps the same bits in two registers, FPCR and FPSR. */
static const register_layout layout = {.initial = INITIAL_FPSCR,
                                       .rounding = {0, 0x800000, 0x400000, 0xc00000},
                                       .flush = 0x1080000,
                                       .traps = 0x9f00,
                                       .flags = 0x800009f,
                                       .scratch = 0xf0000000};

#if defined(__aarch64__)

uint64_t float_state_read(void) {
    uint64_t fpcr = 0;
    uint64_t fpsr = 0;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(fpcr), "=r"(fpsr) : : "memory");
    return fpcr | fpsr;
}

void float_state_write(uint64_t state) {
    uint64_t fpsr = state & (layout.flags | layout.scratch);
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(state ^ fpsr), "r"(fpsr) : "memory");
}

#else

uint64_t float_state_read(void) {
    uint32_t fpscr = 0;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(fpscr) : : "memory");
    return fpscr;
}

void float_state_write(uint64_t state) {
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)state) : "memory");
}

#endif

#elif defined(__s390x__)

/* The FPC, which has no flush to zero. Its scratch byte is the data-exception code. */
static const register_layout layout = {
    .rounding = {0, 3, 2, 1}, .traps = 0xf8000000, .flags = 0xf80000, .scratch = 0xff00};

uint64_t float_state_read(void) {
    uint32_t fpc = 0;
    __asm__ volatile("efpc %0" : "=d"(fpc) : : "memory");
    return fpc;
}

void float_state_write(uint64_t state) {
    __asm__ volatile("sfpc %0" : : "d"((uint32_t)state) : "memory");
}

#elif defined(__riscv)

/* fcsr, which has neither traps nor flush to zero. */
static const register_layout layout = {.rounding = {0, 0x40, 0x60, 0x20}, .flags = 0x1f};

uint64_t float_state_read(void) {
    unsigned long fcsr = 0;
    __asm__ volatile("frcsr %0" : "=r"(fcsr) : : "memory");
    return fcsr;
}

void float_state_write(uint64_t state) {
    __asm__ volatile("fscsr %0" : : "r"((unsigned long)state) : "memory");
}

#else
#error "describe this architecture's floating-point register here"
#endif

uint64_t float_state_of(const modifiers *how) {
    uint64_t state = layout.initial | layout.rounding[how->rounding % 4];
    if (how->flush_to_zero)
        state |= layout.flush;
    if (how->traps)
        state ^= layout.traps;
    if (how->sticky_flags)
        state |= layout.flags;
    return state;
}

const char *float_state_fault(uint64_t before, uint64_t after) {
    if ((before ^ after) & ~(layout.flags | layout.scratch))
        return "changed the caller's floating-point mode";
    if (before & ~after & layout.flags)
        return "cleared a sticky floating-point flag";
    return NULL;
}
