/* Dividing by a multiply and an FMA.
 *
 * Let `high` be the greatest f32 below 1/s, and `low` the rest, rounded. Both are positive, so
 * q' = fma(x, high, x * low) is monotone in x, keeps infinities and the sign of zero, and is a NaN
 * only if x is. q' is not always q = f32(x/s). But an output of at most 8 bits depends only on how
 * q compares with numbers of at most 9 significant bits: the ties up to 255.5, or a float8's.
 *
 * For every significand of s but the 22 below, q' compares with each such number as q does.
 * tests/library/test_reciprocal.c proves that, by trying the floats on both sides of each number
 * for all 2^23 significands. Exponents change nothing while no operation underflows or overflows:
 * for s in 2^-60..2^60, `low` is normal, and so is x * low wherever |q| is above 2^-20. */
#ifndef EXACTQ_PLAN_RECIPROCAL_H
#define EXACTQ_PLAN_RECIPROCAL_H

#include "plan/types.h"

typedef struct split_reciprocal {
    float high, low;
} split_reciprocal;

#define LEAST_SPLIT_SCALE 0x1p-60F
#define GREATEST_SPLIT_SCALE 0x1p60F
enum { LEAST_EXCEPTION_END = 0xfffd }; /* the low 16 bits of each exception are at least this */

static inline bool reciprocal_is_exact(float scale) {
    static const int32_t exceptions[] = {0x11ffff, 0x38ffff, 0x3effff, 0x3fffff, 0x47fffe, 0x4affff,
                                         0x4dffff, 0x4effff, 0x53ffff, 0x59fffe, 0x61ffff, 0x65fffe,
                                         0x66fffd, 0x67ffff, 0x68fffd, 0x69fffe, 0x6bffff, 0x6ffffe,
                                         0x71ffff, 0x74ffff, 0x75fffd, 0x7dffff};
    const int32_t significand = bits_of_f32(scale) & 0x7fffff;
    if ((significand & 0xffff) >= LEAST_EXCEPTION_END) {
        for (size_t i = 0; i < sizeof exceptions / sizeof *exceptions; i++) {
            if (significand == exceptions[i])
                return false;
        }
    }
    return scale >= LEAST_SPLIT_SCALE && scale <= GREATEST_SPLIT_SCALE;
}

/* The f64 products and the difference are exact. Doubling the scale changes no result, and keeps
 * compilers for s390x from MDEBR, the f32 by f32 to f64 multiply, which qemu 7.2 gets wrong. */
static inline split_reciprocal split_reciprocal_of(float scale) {
    const float nearest = 1 / scale;
    const double doubled = 2.0 * scale;
    const float high = f32_of_bits(bits_of_f32(nearest) - (nearest * doubled >= 2));
    return (split_reciprocal){high, (float)((2 - high * doubled) / doubled)};
}

#endif
