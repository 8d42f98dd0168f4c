/* The NEON primitives that ARMv7 and AArch64 share. scalar.h and vector.h say what each means. */
#ifndef EXACTQ_ISA_ARM_H
#define EXACTQ_ISA_ARM_H

#define VECTOR_BYTES 16
#define HAS_STREAMING 0
#define ROUNDING_SATURATES 1
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 1

#include "isa/vector.h"

#include <arm_neon.h>

INLINE uint8x8_t load_four_bytes(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return vreinterpret_u8_u32(vdup_n_u32(word));
}

INLINE vi32 load_u8(const void *from) {
    return (vi32)vmovl_u16(vget_low_u16(vmovl_u8(load_four_bytes(from))));
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const uint8x16_t bytes = (uint8x16_t)load32(batch);
    const uint8x8_t half = r < 2 ? vget_low_u8(bytes) : vget_high_u8(bytes);
    const vi16 wide = is_signed ? (vi16)vmovl_s8(vreinterpret_s8_u8(half)) : (vi16)vmovl_u8(half);
    return vmovl_s16(r % 2 == 0 ? vget_low_s16(wide) : vget_high_s16(wide));
}

INLINE vi32 load_u16(const void *from) {
    return (vi32)vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

INLINE vu16 load_bytes_as16(const void *from) {
    return vmovl_u8(vld1_u8(from));
}

INLINE void store_low16(void *to, vi32 v) {
    vst1_u8(to, vreinterpret_u8_s16(vmovn_s32(v)));
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    vst1_u8(to, vmovn_u16(v));
}

INLINE vi16 narrow16(vi32 first, vi32 second) {
    return vcombine_s16(vqmovn_s32(first), vqmovn_s32(second));
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    return (vu8)vcombine_s8(vqmovn_s16(first), vqmovn_s16(second));
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return vqaddq_s16(a, b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return vbslq_s32((uint32x4_t)mask, if_set, otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return vminq_s32(a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return vmaxq_s32(a, b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)vminq_u32((uint32x4_t)a, (uint32x4_t)b);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    return vqrdmulhq_s32(a, b);
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    const uint64x2_t low = vmull_u32(vget_low_u32((uint32x4_t)a), vget_low_u32((uint32x4_t)b));
    const uint64x2_t high = vmull_u32(vget_high_u32((uint32x4_t)a), vget_high_u32((uint32x4_t)b));
    return (vi32)vcombine_u32(vrshrn_n_u64(low, 32), vrshrn_n_u64(high, 32));
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return vshlq_s32(v, -count);
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)vshlq_u32((uint32x4_t)v, -count);
}

/* kernels/rounding_shifts.h says what the next six mean. */

INLINE vi32 subtract_saturate(vi32 a, vi32 b) {
    return vqsubq_s32(a, b);
}

INLINE vi32 shift_left_saturate(vi32 v, vi32 count, bool same) {
    (void)same;
    return vqshlq_s32(v, count);
}

INLINE vi32 shift_round_up(vi32 v, vi32 count, bool same) {
    (void)same;
    return vrshlq_s32(v, -count);
}

INLINE vi32 shift_round_away(vi32 v, vi32 count, bool same) {
    /* Taking 1 from a negative value turns its ties downward. -count has no sign if it is 0. */
    return shift_round_up(vsraq_n_s32(v, v & -count, 31), count, same);
}

INLINE vi32 multiply_round_up(vi32 v, vi32 multiplier, vi32 count, bool same) {
    /* The bits that the truncating multiply drops lie below the one that decides. */
    return shift_round_up(vqdmulhq_s32(v, multiplier), count, same);
}

INLINE vi32 multiply_round_away(vi32 v, vi32 multiplier, vi32 count, bool same) {
    const vi32 nothing_dropped = is_equal(multiply_low(v, multiplier) & INT32_MAX, splat(0));
    const vi32 high = vsraq_n_s32(vqdmulhq_s32(v, multiplier), v & nothing_dropped, 31);
    return shift_round_up(high, count, same);
}

INLINE vf32 to_f32(vi32 v) {
    return vcvtq_f32_s32(v);
}

/* vmin and vmax would pass on a NaN, and so would vminnm a signalling one. */

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    return (vf64)vzipq_s32(low, high).val[half];
}

/* kernels/optional.h says what these mean. */

#define max_u32 max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return (vi32)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b);
}

#define load_high16 load_high16
INLINE vi32 load_high16(const void *from) {
    return (vi32)vshll_n_u16(vreinterpret_u16_u8(vld1_u8(from)), 16);
}

#define store_low16_pair store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    store32(to, (vi32)vuzpq_s16((vi16)first, (vi16)second).val[0]);
}

#endif
