/* Arithmetic that several kernels share, built from the primitives. */
#ifndef EXACTQ_KERNELS_ARITHMETIC_H
#define EXACTQ_KERNELS_ARITHMETIC_H

INLINE vi32 clamp_i32(vi32 v, vi32 min, vi32 max) {
    return min_i32(max_i32(v, min), max);
}

INLINE vf32 splat_f32(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return as_f32(splat(bits));
}

INLINE vf32 choose_f32(vi32 mask, vf32 if_set, vf32 otherwise) {
    return as_f32(choose(mask, as_i32(if_set), as_i32(otherwise)));
}

INLINE vf32 mask_f32(vi32 mask, vf32 v) {
    return as_f32(mask & as_i32(v));
}

INLINE vf32 with_fixed_nan(vf32 v) {
    return choose_f32(is_number(v), v, as_f32(splat(F32_NAN)));
}

/* f32(a - b), where the difference may need 33 bits. The differences of the halves are exact as
 * floats, so their sum is the only rounding. */
INLINE vf32 difference_to_f32(vi32 a, vi32 b) {
    const vf32 high = multiply_f32(to_f32((a >> 16) - (b >> 16)), splat_f32(0x1p16F));
    return add_f32(high, to_f32((a & 0xffff) - (b & 0xffff)));
}

/* The nearest whole number, for any v. Ties go away from zero if the mask says so, else to even. */
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    const vf32 no_fraction = splat_f32(0x1p23F);
    const vf32 magnitude = mask_f32(splat(INT32_MAX), v);
    const vf32 even = subtract_f32(add_f32(magnitude, no_fraction), no_fraction);
    const vi32 tie_went_down =
        is_equal(as_i32(subtract_f32(magnitude, even)), as_i32(splat_f32(0.5F)));
    const vf32 whole = add_f32(even, mask_f32(tie_went_down & ties_away, splat_f32(1)));
    return choose_f32(is_less_f32(magnitude, no_fraction),
                      as_f32(as_i32(whole) | (as_i32(v) & INT32_MIN)), v);
}

INLINE vf32 floor_f32(vf32 v) {
    const vf32 nearest = whole_f32(v, 0);
    return subtract_f32(nearest, mask_f32(is_less_f32(v, nearest), splat_f32(1)));
}

INLINE vf64 choose_f64(vi64 mask, vf64 if_set, vf64 otherwise) {
    return as_f64((mask & as_i64(if_set)) | (~mask & as_i64(otherwise)));
}

INLINE vf64 one_if(vi64 mask) {
    return as_f64(mask & as_i64(splat_f64(1)));
}

/* A NaN gives `min`. */
INLINE vf64 clamp_f64(vf64 v, double min, double max) {
    v = choose_f64(is_less_f64(splat_f64(min), v), v, splat_f64(min));
    return choose_f64(is_less_f64(v, splat_f64(max)), v, splat_f64(max));
}

/* A value beyond 2^40 saturates every output, whatever the zero point, so this changes no result.
 */
INLINE vf64 bound_f64(vf64 v) {
    return clamp_f64(v, -0x1p40, 0x1p40);
}

/* The next three need a magnitude below 2^51. */

INLINE vf64 nearest_even_f64(vf64 v) {
    return (v + 0x1.8p52) - 0x1.8p52;
}

INLINE vf64 floor_f64(vf64 v) {
    const vf64 nearest = nearest_even_f64(v);
    return nearest - one_if(is_less_f64(v, nearest));
}

/* For ties away, this sets the last bit of v, as round_away in isa/scalar.h does. */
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
