/* The primitives in plain C, one lane wide. This file says what each means on every ISA.
 * A mask is -1 or 0 in each lane. Kernels also use & | ^ ~ and >> on lanes, and + - * / on f64. */
#ifndef EXACTQ_ISA_SCALAR_H
#define EXACTQ_ISA_SCALAR_H

#include "isa/inline.h"
#include "kernels/kernels.h"

#include <string.h>

/* An ISA with one lane and a richer FPU defines these three itself, and then includes this. */
#ifndef HAS_FMA
#define HAS_FMA 0        /* else kernels/ builds fused_multiply_add */
#define HAS_F16 0        /* load_f16, store_f16 */
#define HAS_ROUND_EVEN 0 /* else it is built below */
#endif

#define VECTOR_BYTES 4
#define HAS_STREAMING 0         /* store_streaming, finish_streaming */
#define ROUNDING_SATURATES 1    /* see round_even */
#define FLUSHES_SUBNORMALS 0    /* in f32 arithmetic and comparisons, whatever the mode */
#define SPREADS_A_BATCH 0       /* see spread */
#define ROUNDS_WHILE_SHIFTING 0 /* else kernels/ builds the rounding shifts and multiplies */

enum { LANES = 1 };
typedef int32_t vi32;
typedef float vf32;
typedef double vf64; /* holds the first or second half of the lanes; here both are the one lane */
typedef int64_t vi64;

/* Moving bits. No address needs alignment. */

INLINE vi32 splat(int32_t value) {
    return value;
}

INLINE vf32 as_f32(vi32 bits) {
    vf32 v;
    memcpy(&v, &bits, sizeof v);
    return v;
}

INLINE vi32 as_i32(vf32 v) {
    vi32 bits;
    memcpy(&bits, &v, sizeof bits);
    return bits;
}

INLINE vi32 load32(const void *from) {
    vi32 v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE vi32 load_u16(const void *from) {
    uint16_t v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE vi32 load_u8(const void *from) {
    return *(const uint8_t *)from;
}

/* Register r of a batch of bytes. ISAs that widen by halves share the work between registers. */
INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    return is_signed ? (int8_t)batch[r] : load_u8(batch + r);
}

INLINE void store32(void *to, vi32 v) {
    memcpy(to, &v, sizeof v);
}

INLINE void store_low16(void *to, vi32 v) {
    const uint16_t low = (uint16_t)v;
    memcpy(to, &low, sizeof low);
}

/* Lane i takes table[index[i]]. The index starts at 0 and rises by 1 at most every third lane.
 * With SPREADS_A_BATCH it may be any below LANES, or below LANES * 3 / 2 if `far`. */
INLINE vi32 spread(const int32_t *table, vi32 index, bool far) {
    (void)far;
    return table[index];
}

/* Integers. */

INLINE vi32 add_wrap(vi32 a, vi32 b) {
    return (vi32)((uint32_t)a + (uint32_t)b);
}

INLINE vi32 subtract_wrap(vi32 a, vi32 b) {
    return (vi32)((uint32_t)a - (uint32_t)b);
}

INLINE vi32 multiply_low(vi32 a, vi32 b) {
    return (vi32)((uint32_t)a * (uint32_t)b);
}

/* floor(a * b / 2^32) */
INLINE vi32 multiply_high(vi32 a, vi32 b) {
    return (vi32)(((int64_t)a * b) >> 32);
}

/* a * b / 2^31 with ties upward, for b >= 0 */
INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    return (vi32)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* a * b / 2^32 with ties upward, all three unsigned */
INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    return (vi32)(((uint64_t)(uint32_t)a * (uint32_t)b + (1U << 31)) >> 32);
}

INLINE vi32 is_greater(vi32 a, vi32 b) {
    return -(a > b);
}

INLINE vi32 is_equal(vi32 a, vi32 b) {
    return -(a == b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return mask ? if_set : otherwise;
}

INLINE vi32 choose_by_sign(vi32 v, vi32 if_negative, vi32 otherwise) {
    return choose(v >> 31, if_negative, otherwise);
}

INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return choose(is_greater(b, a), if_less, otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return a < b ? a : b;
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return a > b ? a : b;
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (uint32_t)a < (uint32_t)b ? a : b;
}

/* Shift counts are 0..31. `same` promises one count in all lanes, which some ISAs do faster. */

INLINE vi32 shift_left_by(vi32 v, int count) {
    return (vi32)((uint32_t)v << count);
}

INLINE vi32 shift_left(vi32 v, vi32 count, bool same) {
    (void)same;
    return shift_left_by(v, count);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return v >> count;
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)((uint32_t)v >> count);
}

/* The magnitude of v plus `term`, unsigned, shifted right, with v's sign; 0 must give 0. */
INLINE vi32 shift_magnitude(vi32 v, vi32 term, vi32 count, bool same) {
    (void)same;
    const vi32 sign = v >> 31;
    const uint32_t magnitude = (uint32_t)subtract_wrap(v ^ sign, sign);
    return subtract_wrap((vi32)((magnitude + (uint32_t)term) >> count) ^ sign, sign);
}

/* f32. Arithmetic rounds to nearest-even. */

INLINE vf32 add_f32(vf32 a, vf32 b) {
    return a + b;
}

INLINE vf32 subtract_f32(vf32 a, vf32 b) {
    return a - b;
}

INLINE vf32 multiply_f32(vf32 a, vf32 b) {
    return a * b;
}

INLINE vf32 divide_f32(vf32 a, vf32 b) {
    return a / b;
}

INLINE vi32 is_less_f32(vf32 a, vf32 b) {
    return -(a < b);
}

INLINE vi32 is_number(vf32 v) {
    return -!__builtin_isnan(v);
}

/* These two give b if a is a NaN. Between zeros they give either. */

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return a < b ? a : b;
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return a > b ? a : b;
}

INLINE vf32 to_f32(vi32 v) {
    return (vf32)v;
}

/* The three roundings to an integer are exact up to a magnitude of 2^21. From there to 2^31 they
 * give at least 2^21, with the sign. Where ROUNDING_SATURATES that holds for the rest too, and a
 * NaN gives 0; elsewhere both may give INT32_MIN. */
INLINE vi32 round_even(vf32 v);

#if !HAS_ROUND_EVEN
INLINE vi32 round_even(vf32 v) {
    const vf32 bounded = min_f32(max_f32(v, -0x1p21F), 0x1p21F);
    /* At this size the last bit of an f32 is worth 1. */
    return (as_i32(bounded + 0x1.8p23F) - as_i32(0x1.8p23F)) & is_number(v);
}
#endif

INLINE vi32 round_away(vf32 v) {
    /* Up to 2^21, the last bit of a tie is 0. Setting it moves a tie just away from zero. Any other
     * value either has that bit already, or moves to an odd neighbour, which is not a tie either.
     */
    const vf32 bounded = min_f32(max_f32(v, -0x1p21F), 0x1p21F);
    return round_even(as_f32(as_i32(bounded) | 1)) & is_number(v);
}

INLINE vi32 round_down(vf32 v) {
    const vi32 nearest = max_i32(round_even(v), -(1 << 21));
    return nearest + is_less_f32(v, to_f32(nearest));
}

/* f64. `half` is 0 or 1; the functions that narrow take both halves. */

INLINE vf64 as_f64(vi64 bits) {
    vf64 v;
    memcpy(&v, &bits, sizeof v);
    return v;
}

INLINE vi64 as_i64(vf64 v) {
    vi64 bits;
    memcpy(&bits, &v, sizeof bits);
    return bits;
}

INLINE vf64 splat_f64(double value) {
    return value;
}

INLINE vi64 is_less_f64(vf64 a, vf64 b) {
    return -(vi64)(a < b);
}

INLINE vf64 load_f64(const void *from, int half) {
    (void)half;
    vf64 v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    (void)half;
    return as_f64((vi64)((uint64_t)(uint32_t)high << 32 | (uint32_t)low));
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    (void)half;
    return v;
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    (void)half;
    return v;
}

/* For whole numbers that fit. */
INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    (void)second;
    return (vi32)first;
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    (void)second;
    return (vf32)first;
}

/* A batch at a time. */

/* A register of the bytes clamp(v + offset, min, max), in memory's order. max - min < 256; offset,
 * min and max are within 256 of 0. */
INLINE vi32 to_bytes(const vi32 v[BATCH_REGISTERS], const vi32 offset[BATCH_REGISTERS], int32_t min,
                     int32_t max) {
    uint8_t bytes[BATCH_REGISTERS];
    UNROLLED for (int i = 0; i < BATCH_REGISTERS; i++) {
        const vi32 bounded = min_i32(max_i32(v[i], min - offset[i]), max - offset[i]);
        bytes[i] = (uint8_t)(bounded + offset[i]);
    }
    return load32(bytes);
}

/* Replaces each byte of a register by that entry of the table. */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    uint32_t found = 0;
    UNROLLED for (int bit = 0; bit < 32; bit += 8) {
        found |= (uint32_t)table[bytes >> bit & 0xff] << bit;
    }
    return (vi32)found;
}

/* Joins the low `bits` (2 or 4) of a batch of bytes in pairs, the first of each lowest. */
INLINE void pack_pairs(void *to, const void *from, int bits) {
    const uint8_t *bytes = from;
    const int mask = (1 << bits) - 1;
    for (size_t i = 0; i < BATCH_REGISTERS / 2; i++)
        ((uint8_t *)to)[i] = (uint8_t)((bytes[2 * i] & mask) | (bytes[2 * i + 1] & mask) << bits);
}

/* The reverse: makes a batch of bytes. */
INLINE void unpack_pairs(void *to, const void *from, int bits) {
    const uint8_t *pairs = from;
    for (size_t i = 0; i < BATCH_REGISTERS; i++)
        ((uint8_t *)to)[i] = (uint8_t)(pairs[i / 2] >> (i % 2 * bits) & ((1 << bits) - 1));
}

#endif
