/* ARMv7 NEON primitives. scalar.h says what each means. NEON flushes subnormals here, so planning
 * uses it only where that changes nothing. Division and f64 go lane by lane through VFP. */
#ifndef EXACTQ_ISA_ARMV7_H
#define EXACTQ_ISA_ARMV7_H

#define HAS_FMA 0
#define HAS_F16 0
#define FLUSHES_SUBNORMALS 1

#include "isa/arm.h"
#include "isa/f64_by_lanes.h"

/* gcc writes the intrinsics for these three as operators, and then keeps them off NEON. */

INLINE vf32 add_f32(vf32 a, vf32 b) {
    __asm__("vadd.f32 %q0, %q1, %q2" : "=w"(a) : "w"(a), "w"(b));
    return a;
}

INLINE vf32 subtract_f32(vf32 a, vf32 b) {
    __asm__("vsub.f32 %q0, %q1, %q2" : "=w"(a) : "w"(a), "w"(b));
    return a;
}

INLINE vf32 multiply_f32(vf32 a, vf32 b) {
    __asm__("vmul.f32 %q0, %q1, %q2" : "=w"(a) : "w"(a), "w"(b));
    return a;
}

INLINE vi32 is_less_f32(vf32 a, vf32 b) {
    return (vi32)vcltq_f32(a, b);
}

INLINE vi32 is_number(vf32 v) {
    return (vi32)vceqq_f32(v, v);
}

/* Keeps a NaN, which the conversion then takes to 0. */
INLINE vf32 bound_for_rounding(vf32 v) {
    return vminq_f32(vmaxq_f32(v, vdupq_n_f32(-0x1p21F)), vdupq_n_f32(0x1p21F));
}

/* The conversion only truncates, so round first: at this size the last bit is worth 1. */
INLINE vi32 round_bounded(vf32 v) {
    const vf32 large = vdupq_n_f32(0x1.8p23F);
    return vcvtq_s32_f32(subtract_f32(add_f32(v, large), large));
}

INLINE vi32 round_even(vf32 v) {
    return round_bounded(bound_for_rounding(v));
}

INLINE vi32 round_away(vf32 v) {
    return round_bounded(as_f32(as_i32(bound_for_rounding(v)) | 1));
}

INLINE vi32 round_down(vf32 v) {
    const vi32 nearest = round_even(v);
    return nearest + is_less_f32(v, to_f32(nearest));
}

/* An index beyond an eighth of the table leaves what was found before. */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    uint8x8_t low = vdup_n_u8(0);
    uint8x8_t high = low;
    UNROLLED_EIGHT for (int first = 0; first < TABLE_BYTES; first += 32) {
        uint8x8x4_t part;
        memcpy(&part, table + first, sizeof part);
        const uint8x16_t index = (uint8x16_t)((vu8)bytes - splat8(first));
        low = vtbx4_u8(low, part, vget_low_u8(index));
        high = vtbx4_u8(high, part, vget_high_u8(index));
    }
    return (vi32)vcombine_u8(low, high);
}

#endif
