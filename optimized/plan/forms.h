/* A fixed-point factor, in the forms that kernels take it. Below, d is what it multiplies. */
#ifndef EXACTQ_PLAN_FORMS_H
#define EXACTQ_PLAN_FORMS_H

#include "plan/job.h"

static inline int32_t clamp(int32_t value, int32_t min, int32_t max) {
    return value < min ? min : value > max ? max : value;
}

/* In 32-bit lanes: shift left with saturation, multiply, shift right. */
static inline lane_form lane_form_of(const job *j, fixed_point f) {
    /* |d * m| is below 2^62, so dividing by 2^63 or more gives 0, in one rounding or two. */
    if (f.shift < -31 || f.multiplier == 0)
        return (lane_form){0, 0, 2};
    /* One rounding needs a right shift of 2 or more, which a left shift makes up for. */
    const int32_t right = clamp(-f.shift, j->variant->rounds_twice ? 0 : 2, 31);
    return (lane_form){clamp(f.shift, -31, 31 - right) + right, f.multiplier, right};
}

/* Half of what the right shift divides by, or 0 if there is no such shift. */
static inline int32_t half_unit_of(lane_form form) {
    return (1 << 30) >> (31 - form.right);
}

/* For rescale_f64. |d * m| is 0, or in 1..2^64. So every result is 0 from a shift of -49 down, and
 * is 0 or beyond 2^40 from 71 up. Clamping the shift to those keeps the kernel's powers of two in
 * range. */
static inline lane_form wide_form_of(const job *j, fixed_point f) {
    const int32_t shift = clamp(f.shift, -49, 71);
    const int32_t second = j->variant->rounds_twice && shift < 0 ? -shift : 0;
    return (lane_form){shift + second - 31, f.multiplier, second};
}

#endif
