/* Kernels are specialised by inlining functions with constant arguments. */
#ifndef EXACTQ_ISA_INLINE_H
#define EXACTQ_ISA_INLINE_H

#include <float.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "exactq must be compiled with -fno-fast-math -ffp-contract=off"
#endif
/* 16 differs from 0 only for _Float16. */
_Static_assert(FLT_EVAL_METHOD == 0 || FLT_EVAL_METHOD == 16,
               "float expressions must be evaluated in their own type");

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define IS_SANITIZED
#endif
#endif

/* Unoptimised builds keep one copy of each function, so that coverage counts a branch once.
 * Sanitized ones leave it to the compiler, since checks in each copy compile eight times slower. */
#if defined(__OPTIMIZE__) && !defined(IS_SANITIZED)
#define IS_SPECIALISED
#define INLINE static inline __attribute__((always_inline, unused))
#define UNROLLED _Pragma("GCC unroll 5") /* enough for a batch, and for the columns of a table */
#define UNROLLED_EIGHT _Pragma("GCC unroll 8")
#else
#define INLINE static inline __attribute__((unused))
#define UNROLLED
#define UNROLLED_EIGHT
#endif

#endif
