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

/* An image's three channels repeat every three registers, so those can hold all their parameters.
 * A batch is one register longer, and the next starts where it stopped. */
INLINE void dequantize_bytes(const stage_call *call, compute_fn *compute) {
    if (!call->at.has_three_entries) {
        for_each_batch(call, BATCH_REGISTERS, compute, store_batch_of_words);
        return;
    }
    loop_state s = {call->x, call->y, 0, false, *call->constants, splat(0)};
    const lanes p[3] = {entry_per_lane(&call->at, 0), entry_per_lane(&call->at, LANES),
                        entry_per_lane(&call->at, 2 * (size_t)LANES)};
    const size_t count = call->count;
    while (s.done < count) {
        UNROLLED for (size_t first = 0; first < 3 && s.done < count; first++) {
            vi32 v[BATCH_REGISTERS];
            UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
                v[r] = compute(&s, s.done + r * LANES, &p[(first + r) % 3]);
            }
            store_batch_of_words(&s, v, NULL);
            s.done += BATCH;
        }
    }
}

static void stage_dequantize_i8(const stage_call *call) {
    dequantize_bytes(call, scaled_i8);
}

static void stage_dequantize8(const stage_call *call) {
    dequantize_bytes(call, scaled8);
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
