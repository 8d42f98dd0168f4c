/* Dequantize from an integer: f32(f32(q - z) * s). */
#ifndef EXACTQ_KERNELS_DEQUANTIZE_H
#define EXACTQ_KERNELS_DEQUANTIZE_H

INLINE vi32 scale_narrow(vi32 q, const lanes *p) {
    return as_i32(multiply_f32(to_f32(q - p->column[IN_ZERO]), column_f32(p, SCALE)));
}

INLINE vi32 input_byte(const loop_state *s, size_t i, bool is_signed) {
    return load_of_batch(s->x + s->done, (i - s->done) / LANES, is_signed);
}

INLINE vi32 scaled_i8(const loop_state *s, size_t i, const lanes *p) {
    return scale_narrow(input_byte(s, i, true), p);
}

/* Flipping a signed type's sign bit adds that bit's worth, and planning adds it to IN_ZERO too. */

INLINE vi32 scaled8(const loop_state *s, size_t i, const lanes *p) {
    return scale_narrow(input_byte(s, i, false) ^ s->k.in_sign_bit, p);
}

INLINE vi32 scaled16(const loop_state *s, size_t i, const lanes *p) {
    return scale_narrow(load_u16(s->x + 2 * i) ^ s->k.in_sign_bit, p);
}

INLINE vi32 scaled32(const loop_state *s, size_t i, const lanes *p) {
    const vf32 difference = difference_to_f32(input_i32(s, i), p->column[IN_ZERO]);
    return as_i32(multiply_f32(difference, column_f32(p, SCALE)));
}

/* Dialect ONE's u8: f32(f32(q * s) + nudged_min), which infinities can make a NaN. */
INLINE vi32 scaled_from_min(const loop_state *s, size_t i, const lanes *p) {
    const vf32 scaled = multiply_f32(to_f32(load_u8(s->x + i)), column_f32(p, SCALE));
    return as_i32(with_fixed_nan(add_f32(scaled, column_f32(p, NUDGED_MIN))));
}

static void stage_dequantize_i8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, scaled_i8, store_batch_of_words);
}

static void stage_dequantize8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, scaled8, store_batch_of_words);
}

static void stage_dequantize16(const stage_call *call) {
    for_each_batch(call, 1, scaled16, store_words);
}

static void stage_dequantize32(const stage_call *call) {
    for_each_batch(call, 1, scaled32, store_words);
}

static void stage_dequantize_nudged8(const stage_call *call) {
    for_each_batch(call, 1, scaled_from_min, store_words);
}

#endif
