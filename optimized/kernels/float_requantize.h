/* Requantize through a float. ONNX's general form is dequantize32 followed by a rounding stage. */
#ifndef EXACTQ_KERNELS_FLOAT_REQUANTIZE_H
#define EXACTQ_KERNELS_FLOAT_REQUANTIZE_H

/* TVM's f32 flow, up to the last rounding; or through it, where ties go upward. */
INLINE vi32 tvm_f32_value(vi32 difference, const lanes *p, const constants *k) {
    const vf32 v = add_f32(as_f32(multiplied(difference, p, k)), to_f32(splat(k->out_zero_point)));
    return as_i32(k->ties_away ? v : floor_f32(add_f32(v, splat_f32(0.5F))));
}

INLINE vi32 tvm_value(const loop_state *s, size_t i, const lanes *p) {
    const vf32 difference = subtract_f32(to_f32(input_i32(s, i)), to_f32(p->column[IN_ZERO]));
    return tvm_f32_value(as_i32(difference), p, &s->k);
}

static void stage_tvm_f32(const stage_call *call) {
    for_each_batch(call, 1, tvm_value, store_words);
}

/* A ratio of two f32 scales is finite as an f64, so there is no NaN. */
INLINE vf64 tvm_f64_sum(vf64 difference, const lanes *p, const constants *k, int half) {
    const vf64 ratio = f64_from_words(p->column[SCALE], p->column[SCALE_LOW], half);
    return difference * ratio + (double)k->out_zero_point;
}

INLINE vf64 tvm_f64_rounded(vf64 v, const constants *k) {
    return k->ties_away ? nearest_f64(v, -1) : floor_f64(v + 0.5);
}

/* The limits are whole numbers, and both roundings keep the order, so they may follow the clamp. */
INLINE vf64 tvm_f64_result(vf64 difference, const lanes *p, const constants *k, int half) {
    return tvm_f64_rounded(clamp_f64(tvm_f64_sum(difference, p, k, half), k->min, k->max), k);
}

INLINE vi32 tvm_f64_value(const loop_state *s, size_t i, const lanes *p) {
    return i32_from_f64(tvm_f64_result(difference_f64(s, i, p, 0), p, &s->k, 0),
                        tvm_f64_result(difference_f64(s, i, p, 1), p, &s->k, 1));
}

static void stage_tvm_f64(const stage_call *call) {
    for_each_batch(call, 1, tvm_f64_value, store_words);
}

/* From an i32 accumulator to bytes, with no input zero point and a ratio of at most 1/2. No value
 * then leaves int32, so the bare conversions are right. */

INLINE vf32 small_product(const loop_state *s, size_t i, const lanes *p) {
    return multiply_f32(to_f32(input_i32(s, i)), column_f32(p, SCALE));
}

INLINE vf32 small_tvm_value(const loop_state *s, size_t i, const lanes *p) {
    return add_f32(small_product(s, i, p), splat_f32((float)s->k.out_zero_point));
}

INLINE vi32 small_onnx(const loop_state *s, size_t i, const lanes *p) {
    return round_even(small_product(s, i, p));
}

INLINE vi32 small_tvm_up(const loop_state *s, size_t i, const lanes *p) {
    return round_down(add_f32(small_tvm_value(s, i, p), splat_f32(0.5F)));
}

INLINE vi32 small_tvm_away(const loop_state *s, size_t i, const lanes *p) {
    return round_away(small_tvm_value(s, i, p));
}

static void stage_onnx_requantize8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, small_onnx, store8_one_zero);
}

static void stage_tvm_up8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, small_tvm_up, store_clamped8);
}

static void stage_tvm_away8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, small_tvm_away, store_clamped8);
}

#endif
