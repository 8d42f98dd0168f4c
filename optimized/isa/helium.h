/* Helium's primitives. scalar.h and vector.h say what each means. The vector unit flushes
 * subnormals, so planning uses it only where that changes nothing. Division and f64 go lane by lane
 * through the FPU. A load or store faults unless it is aligned to its element in memory, so only
 * those of bytes touch the caller's buffers. */
#ifndef EXACTQ_ISA_HELIUM_H
#define EXACTQ_ISA_HELIUM_H

#define VECTOR_BYTES 16
#define HAS_FMA 1
#define HAS_F16 0 /* binutils 2.40 assembles its conversions with the wrong source register */
#define HAS_STREAMING 0
#define ROUNDING_SATURATES 1
#define FLUSHES_SUBNORMALS 1
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 1

#include "isa/vector.h"

#include "isa/f64_by_lanes.h"

#include <arm_mve.h>

INLINE vi32 load32(const void *from) {
    return (vi32)vldrbq_u8(from);
}

INLINE void store32(void *to, vi32 v) {
    vstrbq_u8(to, (uint8x16_t)v);
}

INLINE vi32 load_u8(const void *from) {
    return (vi32)vldrbq_u32(from);
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const void *from = batch + r * LANES;
    return is_signed ? (vi32)vldrbq_s32(from) : load_u8(from);
}

INLINE vu16 load_bytes_as16(const void *from) {
    return vldrbq_u16(from);
}

INLINE vi32 load_u16(const void *from) {
    const vu32 pairs = (vu32)load_bytes_as16(from);
    return (vi32)((pairs | pairs >> 8) & 0xffff);
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    vstrbq_u16(to, v);
}

INLINE void store_low16(void *to, vi32 v) {
    store_16_as_bytes(to, (vu16)vsliq_n_s32(v, v >> 8, 16));
}

/* The lanes of the two alternate. */
INLINE vi16 narrow16(vi32 first, vi32 second) {
    return vqmovntq_s32(vqmovnbq_s32((vi16)first, first), second);
}

/* Helium has no permute, but its stores narrow. */
INLINE void store_alternate_lanes(int8_t to[2 * LANES], vi16 v) {
    const vi32 pairs = (vi32)vqmovnbq_s16((int8x16_t)v, v);
    vstrbq_s32(to, pairs);
    vstrbq_s32(to + LANES, pairs >> 16);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    int8_t bytes[VECTOR_BYTES];
    store_alternate_lanes(bytes, first);
    store_alternate_lanes(bytes + VECTOR_BYTES / 2, second);
    return (vu8)load32(bytes);
}

#define store_as_bytes store_as_bytes
INLINE void store_as_bytes(void *to, vi32 v, vi32 offset, int32_t min, int32_t max) {
    vstrbq_s32(to, vminq_s32(vmaxq_s32(vqaddq_s32(v, offset), splat(min)), splat(max)));
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return vqaddq_s16(a, b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return (mask & if_set) | (~mask & otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return vminq_s32(a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return vmaxq_s32(a, b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)vminq_u32((vu32)a, (vu32)b);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    return vqrdmulhq_s32(a, b);
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    return (vi32)vrmulhq_u32((vu32)a, (vu32)b);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return vshlq_s32(v, -count);
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)vshlq_u32((vu32)v, -count);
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
    return shift_round_up(add_wrap(v, (v & -count) >> 31), count, same);
}

INLINE vi32 multiply_round_up(vi32 v, vi32 multiplier, vi32 count, bool same) {
    /* The bits that the truncating multiply drops lie below the one that decides. */
    return shift_round_up(vqdmulhq_s32(v, multiplier), count, same);
}

INLINE vi32 multiply_round_away(vi32 v, vi32 multiplier, vi32 count, bool same) {
    const vi32 nothing_dropped = is_equal(multiply_low(v, multiplier) & INT32_MAX, splat(0));
    const vi32 high = add_wrap(vqdmulhq_s32(v, multiplier), (v & nothing_dropped) >> 31);
    return shift_round_up(high, count, same);
}

INLINE vf32 add_f32(vf32 a, vf32 b) {
    return vaddq_f32(a, b);
}

INLINE vf32 subtract_f32(vf32 a, vf32 b) {
    return vsubq_f32(a, b);
}

INLINE vf32 multiply_f32(vf32 a, vf32 b) {
    return vmulq_f32(a, b);
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return vfmaq_f32(c, a, b);
}

INLINE vi32 mask_of(mve_pred16_t holds) {
    return vpselq_s32(splat(-1), splat(0), holds);
}

/* The instruction for "less than" also holds for a NaN, and the one for "greater than" does not.
 * clang 19 takes one for the other if it sees an operand of 0, so the operands are hidden from it.
 */
INLINE vf32 hidden(vf32 v) {
    __asm__("" : "+w"(v));
    return v;
}

INLINE mve_pred16_t lanes_below(vf32 a, vf32 b) {
    return vcmpgtq_f32(hidden(b), hidden(a));
}

INLINE vi32 is_less_f32(vf32 a, vf32 b) {
    return mask_of(lanes_below(a, b));
}

INLINE vi32 is_number(vf32 v) {
    return mask_of(vcmpeqq_f32(v, hidden(v)));
}

/* vminnm would pass on a signalling NaN. */

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return vpselq_f32(a, b, lanes_below(a, b));
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return vpselq_f32(a, b, lanes_below(b, a));
}

/* clang 19 would merge this with a multiply by a power of two, and at times with a wrong power. */
INLINE vf32 to_f32(vi32 v) {
    return hidden(vcvtq_f32_s32(v));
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

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    return (vf64)(vi32){low[2 * half], high[2 * half], low[2 * half + 1], high[2 * half + 1]};
}

INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    return (vi32)vldrbq_gather_offset_u8(table, (vu8)bytes);
}

#endif
