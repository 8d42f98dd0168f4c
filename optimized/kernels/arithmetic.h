/* Arithmetic that several kernels share, built from the primitives. */
#ifndef EXACTQ_KERNELS_ARITHMETIC_H
#define EXACTQ_KERNELS_ARITHMETIC_H

#include "kernels/optional.h"

INLINE vi32 clamp_i32(vi32 v, vi32 min, vi32 max) {
    return min_i32(max_i32(v, min), max);
}

/* Adds `zero`, clamps, and stores a batch of 16-bit outputs. */
INLINE void put_clamped16(const loop_state *s, const vi32 *v, int32_t zero) {
    const vi32 min = splat(s->k.min - zero);
    const vi32 max = splat(s->k.max - zero);
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r += 2) {
        store_low16_pair(s->y + 2 * (s->done + r * LANES), clamp_i32(v[r], min, max) + zero,
                         clamp_i32(v[r + 1], min, max) + zero);
    }
}

INLINE vf32 with_fixed_nan(vf32 v) {
    return as_f32(choose_by_nan(v, splat(F32_NAN), as_i32(v)));
}

/* f32(a - b), where the difference may need 33 bits. The differences of the halves are exact as
 * floats, so their sum is the only rounding. */
INLINE vf32 difference_to_f32(vi32 a, vi32 b) {
    const vf32 high = multiply_f32(to_f32((a >> 16) - (b >> 16)), splat_f32(0x1p16F));
    return add_f32(high, to_f32((a & 0xffff) - (b & 0xffff)));
}

/* A value beyond 2^40 saturates every output, whatever the zero point, so this changes no result.
 */
INLINE vf64 bound_f64(vf64 v) {
    return clamp_f64(v, -0x1p40, 0x1p40);
}

/* For a magnitude below 2^51. For ties away, this sets the last bit of v, as round_away in
 * isa/scalar.h does. */
INLINE vf64 nearest_f64(vf64 v, int32_t ties_away) {
    return nearest_even_f64(as_f64(as_i64(v) | (int64_t)(ties_away & 1)));
}

INLINE vi64 is_number_f64(vf64 v) {
    const vf64 magnitude = as_f64(as_i64(v) & INT64_MAX);
    return is_less_f64(splat_f64(-1), magnitude);
}

/* x less the zero point, which is exact. */
INLINE vf64 difference_f64(const loop_state *s, size_t i, const lanes *p, int half) {
    return f64_from_i32(input_i32(s, i), half) - f64_from_i32(p->column[IN_ZERO], half);
}

/* Computes one half of a register in f64. */
typedef vf64 half_fn(const loop_state *s, size_t i, const lanes *p, int half);

/* Clamps both halves, which are whole numbers, to the output. */
INLINE vi32 clamp_halves(const loop_state *s, size_t i, const lanes *p, half_fn *compute) {
    return i32_from_f64(clamp_f64(compute(s, i, p, 0), s->k.min, s->k.max),
                        clamp_f64(compute(s, i, p, 1), s->k.min, s->k.max));
}

#endif
