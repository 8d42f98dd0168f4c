/* z15 primitives. scalar.h says what each means. */
#ifndef EXACTQ_ISA_Z15_H
#define EXACTQ_ISA_Z15_H

/* vcfeb does saturate, but it takes a NaN to INT32_MIN. */
#define ROUNDING_SATURATES 0

#include "isa/s390x.h"

INLINE vi16 min_i16(vi16 a, vi16 b) {
    return vec_min(a, b);
}

INLINE bool any_set(vi16 mask) {
    return vec_any_ne(mask, splat16(0));
}

INLINE vf32 to_f32(vi32 v) {
    return vec_float(v);
}

/* The last operand of vcfeb is the rounding mode, which no intrinsic can set. */

INLINE vi32 round_even(vf32 v) {
    vi32 rounded;
    __asm__("vcfeb %0,%1,0,4" : "=v"(rounded) : "v"(v));
    return rounded;
}

INLINE vi32 round_away(vf32 v) {
    vi32 rounded;
    __asm__("vcfeb %0,%1,0,1" : "=v"(rounded) : "v"(v));
    return rounded;
}

INLINE vi32 round_down(vf32 v) {
    vi32 rounded;
    __asm__("vcfeb %0,%1,0,7" : "=v"(rounded) : "v"(v));
    return rounded;
}

#endif
