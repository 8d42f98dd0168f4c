/* AArch64 NEON primitives. scalar.h says what each means. */
#ifndef EXACTQ_ISA_NEON_H
#define EXACTQ_ISA_NEON_H

#define HAS_FMA 1
#define HAS_F16 1
#define FLUSHES_SUBNORMALS 0

#include "isa/arm.h"

INLINE vf32 load_f16(const void *from) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

INLINE void store_f16(void *to, vf32 v) {
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32(v)));
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return vfmaq_f32(c, a, b);
}

INLINE vi32 round_even(vf32 v) {
    return vcvtnq_s32_f32(v);
}

INLINE vi32 round_away(vf32 v) {
    return vcvtaq_s32_f32(v);
}

INLINE vi32 round_down(vf32 v) {
    return vcvtmq_s32_f32(v);
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return vcvtq_f64_s64(half ? vmovl_high_s32(v) : vmovl_s32(vget_low_s32(v)));
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return half ? vcvt_high_f64_f32(v) : vcvt_f64_f32(vget_low_f32(v));
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return vmovn_high_s64(vmovn_s64(vcvtq_s64_f64(first)), vcvtq_s64_f64(second));
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return vcvt_high_f32_f64(vcvt_f32_f64(first), second);
}

/* An index beyond a quarter of the table leaves what was found before. */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table), (uint8x16_t)bytes);
    UNROLLED for (int first = 64; first < TABLE_BYTES; first += 64) {
        found =
            vqtbx4q_u8(found, vld1q_u8_x4(table + first), (uint8x16_t)((vu8)bytes - splat8(first)));
    }
    return (vi32)found;
}

/* kernels/optional.h says what these mean. */

#define whole_f32 whole_f32
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    return ties_away ? vrndaq_f32(v) : vrndnq_f32(v);
}

#define floor_f32 floor_f32
INLINE vf32 floor_f32(vf32 v) {
    return vrndmq_f32(v);
}

#define floor_f64 floor_f64
INLINE vf64 floor_f64(vf64 v) {
    return vrndmq_f64(v);
}

#endif
