/* The primitives of RISC-V's vector extension, for clang. scalar.h and vector.h say what each
 * means. They use the first 128 bits of a register, which every CPU has, so one build serves every
 * length. No conversion truncates, because qemu 7.2 aborts on those that do. */
#ifndef EXACTQ_ISA_RVV_H
#define EXACTQ_ISA_RVV_H

#define VECTOR_BYTES 16
#define HAS_FMA 1
#define HAS_F16 0
#define HAS_STREAMING 0
#define ROUNDING_SATURATES 1
#define FLUSHES_SUBNORMALS 0
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 1

#include "isa/vector.h"

#include <riscv_vector.h>

typedef uint8_t four_u8 __attribute__((vector_size(4)));
typedef int8_t four_i8 __attribute__((vector_size(4)));
typedef uint8_t eight_u8 __attribute__((vector_size(8)));
typedef uint16_t four_u16 __attribute__((vector_size(8)));
typedef int32_t two_i32 __attribute__((vector_size(8)));
typedef float two_f32 __attribute__((vector_size(8)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));

/* The intrinsics' types have no size, and so no cast to ours. These go through a local instead. */

INLINE vint32m1_t sizeless(vi32 v) {
    return __riscv_vle32_v_i32m1((const int32_t *)&v, LANES);
}

INLINE vi32 sized(vint32m1_t r) {
    vi32 v;
    __riscv_vse32_v_i32m1((int32_t *)&v, r, LANES);
    return v;
}

INLINE vi32 load_u8(const void *from) {
    four_u8 v;
    memcpy(&v, from, sizeof v);
    return __builtin_convertvector(v, vi32);
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    four_i8 v;
    memcpy(&v, batch + r * LANES, sizeof v);
    return is_signed ? __builtin_convertvector(v, vi32) : __builtin_convertvector((four_u8)v, vi32);
}

INLINE vi32 load_u16(const void *from) {
    four_u16 v;
    memcpy(&v, from, sizeof v);
    return __builtin_convertvector(v, vi32);
}

INLINE vu16 load_bytes_as16(const void *from) {
    eight_u8 v;
    memcpy(&v, from, sizeof v);
    return __builtin_convertvector(v, vu16);
}

INLINE void store_low16(void *to, vi32 v) {
    const four_u16 low = __builtin_convertvector(v, four_u16);
    memcpy(to, &low, sizeof low);
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    const eight_u8 low = __builtin_convertvector(v, eight_u8);
    memcpy(to, &low, sizeof low);
}

/* clang makes one saturating instruction of each clamp and conversion. */

INLINE vi16 narrow16(vi32 first, vi32 second) {
    typedef int32_t eight_i32 __attribute__((vector_size(2 * VECTOR_BYTES)));
    const eight_i32 both = __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7);
    const eight_i32 max = (eight_i32){0} + INT16_MAX;
    return __builtin_convertvector(
        __builtin_elementwise_min(__builtin_elementwise_max(both, ~max), max), vi16);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    typedef int16_t sixteen_i16 __attribute__((vector_size(2 * VECTOR_BYTES)));
    const sixteen_i16 both = __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
                                                     10, 11, 12, 13, 14, 15);
    const sixteen_i16 max = (sixteen_i16){0} + INT8_MAX;
    return __builtin_convertvector(
        __builtin_elementwise_min(__builtin_elementwise_max(both, ~max), max), vu8);
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return __builtin_elementwise_add_sat(a, b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)__builtin_elementwise_min((vi8)a, (vi8)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return (mask & if_set) | (~mask & otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return __builtin_elementwise_min(a, b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return __builtin_elementwise_max(a, b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)__builtin_elementwise_min((vu32)a, (vu32)b);
}

INLINE vi32 multiply_high(vi32 a, vi32 b) {
    return sized(__riscv_vmulh(sizeless(a), sizeless(b), LANES));
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    return sized(__riscv_vsmul(sizeless(a), sizeless(b), __RISCV_VXRM_RNU, LANES));
}

INLINE vuint32m1_t sizeless_unsigned(vi32 v) {
    return __riscv_vreinterpret_u32m1(sizeless(v));
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    const vuint32m1_t high = __riscv_vmulhu(sizeless_unsigned(a), sizeless_unsigned(b), LANES);
    return subtract_wrap(sized(__riscv_vreinterpret_i32m1(high)), multiply_low(a, b) >> 31);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return v >> count;
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)((vu32)v >> (vu32)count);
}

/* kernels/rounding_shifts.h says what the next six mean. */

INLINE vi32 subtract_saturate(vi32 a, vi32 b) {
    return __builtin_elementwise_sub_sat(a, b);
}

INLINE vi32 shift_left_saturate(vi32 v, vi32 count, bool same) {
    (void)same;
    const vi32 shifted = (vi32)((vu32)v << (vu32)count);
    return choose(is_equal(shifted >> count, v), shifted, (v >> 31) ^ INT32_MAX);
}

INLINE vi32 shift_round_up(vi32 v, vi32 count, bool same) {
    (void)same;
    return sized(__riscv_vssra(sizeless(v), sizeless_unsigned(count), __RISCV_VXRM_RNU, LANES));
}

INLINE vi32 shift_round_away(vi32 v, vi32 count, bool same) {
    /* Taking 1 from a negative value turns its ties downward. -count has no sign if it is 0. */
    return shift_round_up(add_wrap(v, (v & -count) >> 31), count, same);
}

INLINE vi32 multiply_round_up(vi32 v, vi32 multiplier, vi32 count, bool same) {
    return shift_round_up(multiply_high(v, multiplier), count - 1, same);
}

INLINE vi32 multiply_round_away(vi32 v, vi32 multiplier, vi32 count, bool same) {
    const vi32 borrow = is_equal(multiply_low(v, multiplier), splat(0)) & (v >> 31);
    return shift_round_up(multiply_high(v, multiplier) + borrow, count - 1, same);
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return __builtin_elementwise_fma(a, b, c);
}

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return as_f32(choose(is_less_f32(a, b), as_i32(a), as_i32(b)));
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return as_f32(choose(is_less_f32(b, a), as_i32(a), as_i32(b)));
}

INLINE vf32 to_f32(vi32 v) {
    return __builtin_convertvector(v, vf32);
}

/* The conversions saturate, but they take a NaN to INT32_MAX. */
INLINE vfloat32m1_t sizeless_number(vf32 v) {
    return __riscv_vreinterpret_f32m1(sizeless(as_i32(v) & is_number(v)));
}

INLINE vi32 round_even(vf32 v) {
    return sized(__riscv_vfcvt_x(sizeless_number(v), LANES));
}

INLINE vi32 round_away(vf32 v) {
    return sized(__riscv_vfcvt_x(sizeless_number(v), __RISCV_FRM_RMM, LANES));
}

INLINE vi32 round_down(vf32 v) {
    return sized(__riscv_vfcvt_x(sizeless_number(v), __RISCV_FRM_RDN, LANES));
}

INLINE two_i32 half_of(vi32 v, int half) {
    return half ? __builtin_shufflevector(v, v, 2, 3) : __builtin_shufflevector(v, v, 0, 1);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    return (vf64)__builtin_shufflevector(half_of(low, half), half_of(high, half), 0, 2, 1, 3);
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return __builtin_convertvector(half_of(v, half), vf64);
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return __builtin_convertvector((two_f32)half_of(as_i32(v), half), vf64);
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    /* At this size the last bit of an f64 is worth 1, so its low word is the integer. */
    return __builtin_shufflevector((vi32)(first + 0x1.8p52), (vi32)(second + 0x1.8p52), 0, 2, 4, 6);
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return __builtin_convertvector(__builtin_shufflevector(first, second, 0, 1, 2, 3), vf32);
}

INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    const vuint8m1_t index = __riscv_vreinterpret_u8m1(sizeless_unsigned(bytes));
    const vuint8m1_t found = __riscv_vluxei8(table, index, VECTOR_BYTES);
    return sized(__riscv_vreinterpret_i32m1(__riscv_vreinterpret_u32m1(found)));
}

#endif
