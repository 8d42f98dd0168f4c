/* Puts the floating-point unit in its default mode for the length of a call: round to nearest,
 * subnormals kept, no traps. Leaving restores the caller's mode and clears none of its flags.
 *
 * Compilers move arithmetic across these calls, but not loads and stores. So what is computed
 * between them must come from memory and go to memory. */
#ifndef EXACTQ_ISA_FP_MODE_H
#define EXACTQ_ISA_FP_MODE_H

#include "isa/inline.h"

#include <stdint.h>

#if defined(__x86_64__) || defined(__SSE2_MATH__)
typedef uint32_t fp_mode;
enum { FP_DEFAULT = 0x1f80, FP_FLAGS = 0x3f };
#define FP_READ(mode) __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory")
#define FP_WRITE(mode) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory")

#elif defined(__aarch64__)
typedef uint64_t fp_mode;
enum { FP_DEFAULT = 0, FP_FLAGS = 0 };
#define FP_READ(mode) __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory")
#define FP_WRITE(mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory")

#elif defined(__arm__) && defined(__ARM_FP)
typedef uint32_t fp_mode;
/* All but the rounding, flush, default-NaN and trap bits are left alone. */
enum { FP_DEFAULT = 0, FP_FLAGS = ~0x07c09f00 };
#define FP_READ(mode) __asm__ volatile("vmrs %0, fpscr" : "=r"(mode) : : "memory")
#define FP_WRITE(mode) __asm__ volatile("vmsr fpscr, %0" : : "r"(mode) : "memory")

#elif defined(__s390x__)
typedef uint32_t fp_mode;
enum { FP_DEFAULT = 0, FP_FLAGS = 0x00ffff00 };
#define FP_READ(mode) __asm__ volatile("efpc %0" : "=d"(mode) : : "memory")
#define FP_WRITE(mode) __asm__ volatile("sfpc %0" : : "d"(mode) : "memory")

#elif defined(__riscv_flen)
typedef unsigned long fp_mode;
enum { FP_DEFAULT = 0, FP_FLAGS = 0 };
#define FP_READ(mode) __asm__ volatile("frrm %0" : "=r"(mode) : : "memory")
#define FP_WRITE(mode) __asm__ volatile("fsrm %0" : : "r"(mode) : "memory")

#elif defined(__SOFTFP__) && !defined(__linux__)
/* Software floating point has only the default mode. */
typedef uint32_t fp_mode;
enum { FP_DEFAULT = 0, FP_FLAGS = 0 };
#define FP_READ(mode) ((mode) = FP_DEFAULT)
#define FP_WRITE(mode) ((void)(mode))
#endif

#ifdef FP_READ

/* Writing the register is the slow part, and most callers never need it. */
INLINE fp_mode fp_enter(void) {
    fp_mode callers;
    FP_READ(callers);
    const fp_mode ours = (callers & (fp_mode)FP_FLAGS) | FP_DEFAULT;
    if (ours != callers)
        FP_WRITE(ours);
    return callers;
}

INLINE void fp_leave(fp_mode callers) {
    if ((callers & ~(fp_mode)FP_FLAGS) != FP_DEFAULT)
        FP_WRITE(callers);
}

#else
#include <fenv.h>

typedef fenv_t fp_mode;

INLINE fp_mode fp_enter(void) {
    fp_mode callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

INLINE void fp_leave(fp_mode callers) {
    fesetenv(&callers);
}

#endif

#endif
