/* The vector primitives that z14 and z15 share. scalar.h and vector.h say what each means. */
#ifndef EXACTQ_ISA_S390X_H
#define EXACTQ_ISA_S390X_H

#define VECTOR_BYTES 16
#define HAS_FMA 1
#define HAS_F16 0
#define HAS_STREAMING 0
#define FLUSHES_SUBNORMALS 0
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 0

#include "isa/vector.h"

#include <vecintrin.h>

typedef __vector signed char z_i8;
typedef __vector signed long long z_i64;

/* The leftmost lanes, which the unpack "high" instructions widen, come first in memory. */

INLINE vu8 load_four_bytes(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return (vu8)splat(word);
}

INLINE vu8 load_eight_bytes(const void *from) {
    int64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (vu8)(vi64){bytes, bytes};
}

INLINE void store_eight_bytes(void *to, vi64 v) {
    const int64_t bytes = v[0];
    memcpy(to, &bytes, sizeof bytes);
}

INLINE vi32 load_u8(const void *from) {
    return (vi32)vec_unpackh(vec_unpackh(load_four_bytes(from)));
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const vu8 bytes = (vu8)load32(batch);
    const vi16 first = is_signed ? vec_unpackh((z_i8)bytes) : (vi16)vec_unpackh(bytes);
    const vi16 second = is_signed ? vec_unpackl((z_i8)bytes) : (vi16)vec_unpackl(bytes);
    const vi16 wide = r < 2 ? first : second;
    return r % 2 == 0 ? vec_unpackh(wide) : vec_unpackl(wide);
}

INLINE vi32 load_u16(const void *from) {
    return (vi32)vec_unpackh((vu16)load_eight_bytes(from));
}

INLINE vu16 load_bytes_as16(const void *from) {
    return vec_unpackh(load_eight_bytes(from));
}

INLINE void store_low16(void *to, vi32 v) {
    store_eight_bytes(to, (vi64)vec_pack(v, v));
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    store_eight_bytes(to, (vi64)vec_pack(v, v));
}

INLINE vi16 narrow16(vi32 first, vi32 second) {
    return vec_packs(first, second);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    return (vu8)vec_packs(first, second);
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    /* There is no saturating add, but the limits depend only on b, which loops hold constant. */
    const vi16 lowest = splat16(INT16_MIN) - vec_min(b, splat16(0));
    const vi16 highest = splat16(INT16_MAX) - vec_max(b, splat16(0));
    return vec_min(vec_max(a, lowest), highest) + b;
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)vec_min((z_i8)a, (z_i8)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return vec_sel(otherwise, if_set, (vu32)mask);
}

INLINE vi32 choose_by_sign(vi32 v, vi32 if_negative, vi32 otherwise) {
    return choose(v >> 31, if_negative, otherwise);
}

INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return choose(is_greater(b, a), if_less, otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return vec_min(a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return vec_max(a, b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)vec_min((vu32)a, (vu32)b);
}

INLINE vi32 multiply_high(vi32 a, vi32 b) {
    return vec_mulh(a, b);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    const z_i64 half = {1 << 30, 1 << 30};
    const z_i64 even = vec_meadd(a, b, half) >> 31;
    const z_i64 odd = vec_moadd(a, b, half) >> 31;
    const vu8 low_words = {4, 5, 6, 7, 20, 21, 22, 23, 12, 13, 14, 15, 28, 29, 30, 31};
    return vec_perm((vi32)even, (vi32)odd, low_words);
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    return (vi32)vec_mhadd((vu32)a, (vu32)b, (vu32)splat(INT32_MIN));
}

INLINE vi32 shift_left(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)((vu32)v << (vu32)count);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return v >> count;
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)((vu32)v >> (vu32)count);
}

INLINE vi32 shift_magnitude(vi32 v, vi32 term, vi32 count, bool same) {
    (void)same;
    const vi32 sign = v >> 31;
    return subtract_wrap((vi32)((vu32)add_wrap(vec_abs(v), term) >> (vu32)count) ^ sign, sign);
}

/* vec_min and vec_max would pass on a signalling NaN. */

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return vec_sel(b, a, vec_cmplt(a, b));
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return vec_sel(b, a, vec_cmpgt(a, b));
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return vec_madd(a, b, c);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    return (vf64)(half ? vec_mergel(high, low) : vec_mergeh(high, low));
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return vec_double(half ? vec_unpackl(v) : vec_unpackh(v));
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return vec_doublee(half ? vec_mergel(v, v) : vec_mergeh(v, v));
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return vec_pack(vec_signed(first), vec_signed(second));
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    const vu8 even_words = {0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27};
    return vec_perm(vec_floate(first), vec_floate(second), even_words);
}

/* A permute reads the low five bits of each index. The other three pick among eight permutes. */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    const vu8 index = (vu8)bytes;
    vu8 found = splat8(0);
    UNROLLED_EIGHT for (int first = 0; first < TABLE_BYTES; first += 32) {
        const vu8 part =
            vec_perm((vu8)load32(table + first), (vu8)load32(table + first + 16), index);
        found = vec_sel(found, part, (vu8)(index >= splat8(first)));
    }
    return (vi32)found;
}

/* kernels/optional.h says what these mean. */

#define max_u32 max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return (vi32)vec_max((vu32)a, (vu32)b);
}

#define store_low16_pair store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    store32(to, (vi32)vec_pack(first, second));
}

#define floor_f32 floor_f32
INLINE vf32 floor_f32(vf32 v) {
    return vec_floor(v);
}

#define floor_f64 floor_f64
INLINE vf64 floor_f64(vf64 v) {
    return vec_floor(v);
}

#endif
