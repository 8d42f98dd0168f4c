/* The cores for a difference d = x + bias - zero point that may not fit int32. Most take the
 * offset, which is the zero point less the bias, as one int32. Then d = x - offset has 33 bits: the
 * 32 of the wrapped difference, and a sign that is set where x < offset. */
#ifndef EXACTQ_KERNELS_OFFSET_H
#define EXACTQ_KERNELS_OFFSET_H

INLINE vi32 offset_lanes(const lanes *p) {
    return p->same ? p->column[OFFSET] : loaded_once_i32(p->column[OFFSET]);
}

/* For the ordinary cores to follow, where saturating d changes no output. */
INLINE vi32 saturated_difference(const loop_state *s, size_t i, const lanes *p) {
    return subtract_saturate(input_i32(s, i), p->column[OFFSET]);
}

static void stage_subtract_offset(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, saturated_difference, store_batch_of_words);
}

/* Fixed point to bytes. The proofs are at derive_unsigned and derive_magnitude in
 * plan/fixed_point.c. */

#if ROUNDS_WHILE_SHIFTING
#define stage_twice_offset8 NULL
#else
INLINE vi32 twice_offset(const loop_state *s, size_t i, const lanes *p) {
    const vi32 x = loaded_once_i32(input_i32(s, i));
    const vi32 offset = offset_lanes(p);
    const vi32 term = choose_if_less(x, offset, p->column[NEGATIVE_TERM], p->column[POSITIVE_TERM]);
    const vi32 high = multiply_round_unsigned(subtract_wrap(x, offset), p->column[MULTIPLIER]);
    return shift_right(add_wrap(high, term), p->column[RIGHT_SHIFT], p->same);
}

static void stage_twice_offset8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, twice_offset, store8_one_zero);
}
#endif

INLINE vi32 round_magnitude(vi32 sign, vi32 high, const lanes *p) {
    const vi32 term = choose(sign, p->column[NEGATIVE_TERM], p->column[POSITIVE_TERM]);
    const vi32 magnitude =
        shift_right_unsigned(add_wrap(high ^ sign, term), p->column[RIGHT_SHIFT], p->same);
    return (magnitude ^ sign) - sign;
}

INLINE vi32 twice_magnitude(const loop_state *s, size_t i, const lanes *p) {
    const vi32 x = loaded_once_i32(input_i32(s, i));
    const vi32 offset = offset_lanes(p);
    const vi32 wrapped = subtract_wrap(x, offset);
    return round_magnitude(is_greater(offset, x),
                           multiply_round_unsigned(wrapped, p->column[MULTIPLIER]), p);
}

/* The high word was rounded up if the low word's top bit is set, and this takes that back. */
INLINE vi32 once_magnitude(const loop_state *s, size_t i, const lanes *p) {
    const vi32 x = loaded_once_i32(input_i32(s, i));
    const vi32 offset = offset_lanes(p);
    const vi32 wrapped = subtract_wrap(x, offset);
    const vi32 high = multiply_round_unsigned(wrapped, p->column[MULTIPLIER]);
    return round_magnitude(is_greater(offset, x),
                           add_wrap(high, multiply_low(wrapped, p->column[MULTIPLIER]) >> 31), p);
}

static void stage_twice_magnitude8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, twice_magnitude, store8_one_zero);
}

static void stage_once_magnitude8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, once_magnitude, store8_one_zero);
}

/* ONNX's requantize to bytes. The offset is in IN_ZERO, and the ratio is at most 1/4, so the
 * product stays within int32. */
INLINE vi32 small_onnx_offset(const loop_state *s, size_t i, const lanes *p) {
    return round_even(as_f32(scaled32(s, i, p)));
}

static void stage_onnx_offset8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, small_onnx_offset, store8_one_zero);
}

/* The general cores, which take the zero point and the bias apart. */

INLINE vf64 biased_difference(const loop_state *s, size_t i, const lanes *p, int half) {
    return difference_f64(s, i, p, half) + f64_from_i32(p->column[BIAS], half);
}

INLINE vf64 biased_rescaled_half(const loop_state *s, size_t i, const lanes *p, int half) {
    return rescale_to_output(s, biased_difference(s, i, p, half), p, half);
}

INLINE vi32 biased_rescaled(const loop_state *s, size_t i, const lanes *p) {
    return clamp_halves(s, i, p, biased_rescaled_half);
}

static void stage_fixed_point_biased(const stage_call *call) {
    for_each_batch(call, 1, biased_rescaled, store_words);
}

INLINE vi32 biased_product(const loop_state *s, size_t i, const lanes *p) {
    const vf32 d = f32_from_f64(biased_difference(s, i, p, 0), biased_difference(s, i, p, 1));
    return as_i32(multiply_f32(d, column_f32(p, SCALE)));
}

static void stage_product_biased(const stage_call *call) {
    for_each_batch(call, 1, biased_product, store_words);
}

#endif
