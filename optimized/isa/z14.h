/* z14 primitives. scalar.h says what each means. z14 has f32 vectors, but no conversion between
 * them and integers, so both directions work on the bits of suitably large floats. */
#ifndef EXACTQ_ISA_Z14_H
#define EXACTQ_ISA_Z14_H

#define ROUNDING_SATURATES 1

#include "isa/s390x.h"

INLINE vf32 to_f32(vi32 v) {
    /* Each half becomes a float exactly, so their sum is the only rounding. */
    const vf32 low = as_f32((v & 0xffff) | 0x4b000000) - 0x1p23F;
    const vf32 high = as_f32((vi32)((vu32)v >> 16) ^ 0x53008000) - (0x1p39F + 0x1p31F);
    return high + low;
}

/* Also takes a NaN to 0. */
INLINE vf32 bound_for_rounding(vf32 v) {
    const vf32 number = as_f32(as_i32(v) & is_number(v));
    return vec_min(vec_max(number, vec_splats(-0x1p21F)), vec_splats(0x1p21F));
}

/* At this size the last bit of an f32 is worth 1. */
INLINE vi32 round_bounded(vf32 v) {
    return as_i32(v + 0x1.8p23F) - as_i32(vec_splats(0x1.8p23F));
}

INLINE vi32 round_even(vf32 v) {
    return round_bounded(bound_for_rounding(v));
}

INLINE vi32 round_away(vf32 v) {
    return round_bounded(as_f32(as_i32(bound_for_rounding(v)) | 1));
}

INLINE vi32 round_down(vf32 v) {
    return round_bounded(vec_floor(bound_for_rounding(v)));
}

#endif
