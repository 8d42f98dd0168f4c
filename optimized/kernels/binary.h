/* add, sub and mul. Below, d and e are x and w less their zero points. plan/binary.c fills in the
 * terms, and says for which parameters each kernel is exact. */
#ifndef EXACTQ_KERNELS_BINARY_H
#define EXACTQ_KERNELS_BINARY_H

/* Gives a register of results, which still lack `out_zero_point` and the clamp. */
typedef vi32 operands_fn(vi32 x, vi32 w, const binary_terms *t);

INLINE void combine_bytes(const binary_call *call, bool is_signed, operands_fn *combine) {
    const binary_call c = *call;
    const binary_terms t = *c.terms;
    const vi32 zero = splat(t.out_zero_point);
    const vi32 zeros[BATCH_REGISTERS] = {zero, zero, zero, zero};
    for (size_t i = 0; i < c.count; i += BATCH) {
        vi32 v[BATCH_REGISTERS];
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            v[r] = combine(load_of_batch(c.x + i, r, is_signed),
                           load_of_batch(c.w + i, r, is_signed), &t);
        }
        store32(c.y + i, to_bytes(v, zeros, t.min, t.max));
    }
}

INLINE void combine_either_bytes(const binary_call *call, operands_fn *combine) {
    if (call->terms->is_signed)
        combine_bytes(call, true, combine);
    else
        combine_bytes(call, false, combine);
}

INLINE vi32 load_i16(const char *from) {
    return shift_left_by(load_u16(from), 16) >> 16;
}

INLINE void combine_i16(const binary_call *call, operands_fn *combine) {
    const binary_call c = *call;
    const binary_terms t = *c.terms;
    const vi32 zero = splat(t.out_zero_point);
    for (size_t i = 0; i < 2 * c.count; i += (size_t)2 * LANES) {
        const vi32 v = combine(load_i16(c.x + i), load_i16(c.w + i), &t);
        store_low16(c.y + i, clamp_i32(v, splat(t.min) - zero, splat(t.max) - zero) + zero);
    }
}

INLINE void combine_any_type(const binary_call *call, operands_fn *combine) {
    if (call->terms->is_i16)
        combine_i16(call, combine);
    else
        combine_either_bytes(call, combine);
}

#define BINARY_KERNEL(name, loop)                                                                  \
    static void binary_##name(const binary_call *call) {                                           \
        loop(call, name);                                                                          \
    }

/* The general kernels are long and seldom used, so each keeps one copy of its arithmetic. */
#define GENERAL __attribute__((noinline)) static

INLINE lanes lanes_of_form(lane_form form) {
    lanes p = {.same = true};
    p.column[LEFT_SHIFT] = splat(form.left);
    p.column[MULTIPLIER] = splat(form.multiplier);
    p.column[RIGHT_SHIFT] = splat(form.right);
    return p;
}

INLINE vi32 rescale_by(vi32 v, lane_form form, multiply_fn *multiply) {
    const lanes p = lanes_of_form(form);
    return multiply(v, &p);
}

INLINE vf64 rescale_wide_by(vf64 v, lane_form form, int half) {
    const lanes p = lanes_of_form(form);
    return rescale_f64(v, &p, 0, -1, half);
}

/* For whole numbers. One beyond 2^17 saturates every output, whatever the zero point. */
INLINE vi32 join_bounded(vf64 first, vf64 second) {
    return i32_from_f64(clamp_f64(first, -0x1p17, 0x1p17), clamp_f64(second, -0x1p17, 0x1p17));
}

/* A sum with one shift, as in XNNPACK. The bias holds both zero points. */

INLINE vi32 weighted_sum(vi32 x, vi32 w, const binary_terms *t) {
    return add_wrap(add_wrap(multiply_low(x, splat(t->x_factor)), splat(t->bias)),
                    multiply_low(w, splat(t->w_factor)));
}

/* Here the bias also holds the half that rounds. */
INLINE vi32 add_shift_up(vi32 x, vi32 w, const binary_terms *t) {
    return shift_right(weighted_sum(x, w, t), splat(t->out.right), true);
}

INLINE vi32 add_shift_away(vi32 x, vi32 w, const binary_terms *t) {
    return shift_round_away(weighted_sum(x, w, t), splat(t->out.right), true);
}

/* The sum is a whole number below 2^31 times a power of two, so it is exact, or else is infinite or
 * a NaN. */
INLINE vf64 add_shift_half(vi32 x, vi32 w, const binary_terms *t, int half) {
    const vf64 sum = f64_from_i32(x - t->x_zero_point, half) * t->x_weight +
                     f64_from_i32(w - t->w_zero_point, half) * t->w_weight;
    const vf64 number = as_f64(as_i64(sum) & is_number_f64(sum));
    const vi64 sign = sign_if(number, t->ties_away);
    return flip(round_half_up(flip(number, sign)), sign);
}

GENERAL vi32 add_shift_wide(vi32 x, vi32 w, const binary_terms *t) {
    return join_bounded(add_shift_half(x, w, t, 0), add_shift_half(x, w, t, 1));
}

BINARY_KERNEL(add_shift_up, combine_either_bytes)
BINARY_KERNEL(add_shift_away, combine_either_bytes)
BINARY_KERNEL(add_shift_wide, combine_either_bytes)

/* A sum of two rescaled operands, which is rescaled again, as in TFLite. Planning has made x the
 * operand whose rescaling is exact: it is a multiplication by `x_factor`. */

/* e * 2^k times w's multiplier, over 2^31. The multiplier is in two parts, so that no product needs
 * more than 32 bits. */
INLINE vi32 multiply_in_parts(vi32 e, const binary_terms *t) {
    const vi32 low = multiply_low(e, splat(t->w_low_factor)) + t->w_low_half;
    return multiply_low(e, splat(t->w_factor)) + shift_right(low, splat(t->w_low_bits), true);
}

/* v / 2^right with ties upward, where there is room to add the half. */
INLINE vi32 shift_with_half(vi32 v, lane_form form) {
    return shift_right(v + (1 << (form.right - 1)), splat(form.right), true);
}

/* The same with ties away. Taking 1 from a negative value turns its ties downward. */
INLINE vi32 shift_away_with_half(vi32 v, lane_form form) {
    return shift_with_half(v + (v >> 31), form);
}

INLINE vi32 sum_with_x(vi32 x, vi32 second, const binary_terms *t) {
    return add_wrap(add_wrap(multiply_low(x, splat(t->x_factor)), splat(t->bias)),
                    second ^ t->negates_w);
}

INLINE vi32 add_twice(vi32 x, vi32 w, const binary_terms *t) {
    const vi32 second = shift_away_with_half(multiply_in_parts(w - t->w_zero_point, t), t->w);
    const vi32 high = multiply_high_round(sum_with_x(x, second, t), splat(t->out.multiplier));
    return shift_away_with_half(high, t->out);
}

INLINE vi32 add_once(vi32 x, vi32 w, const binary_terms *t) {
    const vi32 second = shift_with_half(multiply_in_parts(w - t->w_zero_point, t), t->w);
    return rescale_by(sum_with_x(x, second, t), t->out, once_up);
}

INLINE vf64 add_wide_half(vi32 x, vi32 w, const binary_terms *t, int half) {
    const vf64 first = f64_from_i32(x - t->x_zero_point, half) * (double)t->x_factor;
    const vf64 e = f64_from_i32(w - t->w_zero_point, half) * (double)t->w_factor;
    const vf64 second = rescale_wide_by(e, t->w, half) * (double)(t->negates_w | 1);
    return rescale_wide_by(first + second, t->out, half);
}

GENERAL vi32 add_wide(vi32 x, vi32 w, const binary_terms *t) {
    return join_bounded(add_wide_half(x, w, t, 0), add_wide_half(x, w, t, 1));
}

BINARY_KERNEL(add_twice, combine_any_type)
BINARY_KERNEL(add_once, combine_any_type)
BINARY_KERNEL(add_wide, combine_any_type)

/* ONNX Runtime's sum, for any ratios. */
INLINE vi32 add_fused(vi32 x, vi32 w, const binary_terms *t) {
    const vf32 inner = fused_multiply_add(to_f32(w), splat_f32(t->w_ratio), splat_f32(t->addend));
    const vf32 sum = fused_multiply_add(to_f32(x), splat_f32(t->ratio), inner);
    const vf32 number = choose_f32(is_number(sum), sum, splat_f32(t->for_nan));
    return round_even(min_f32(max_f32(number, splat_f32(-0x1p20F)), splat_f32(0x1p20F)));
}

BINARY_KERNEL(add_fused, combine_either_bytes)

/* Products. */

INLINE vi32 product_of_differences(vi32 x, vi32 w, const binary_terms *t) {
    return multiply_low(x - t->x_zero_point, w - t->w_zero_point);
}

INLINE vi32 shifted_product(vi32 x, vi32 w, const binary_terms *t) {
    return shift_left_by(product_of_differences(x, w, t), t->out.left);
}

INLINE vi32 mul_twice(vi32 x, vi32 w, const binary_terms *t) {
    return rescale_by(shifted_product(x, w, t), t->out, twice_away);
}

INLINE vi32 mul_once(vi32 x, vi32 w, const binary_terms *t) {
    return rescale_by(shifted_product(x, w, t), t->out, once_up);
}

INLINE vf64 mul_wide_half(vi32 x, vi32 w, const binary_terms *t, int half) {
    const vf64 d = f64_from_i32(x - t->x_zero_point, half);
    return rescale_wide_by(d * f64_from_i32(w - t->w_zero_point, half), t->out, half);
}

GENERAL vi32 mul_wide(vi32 x, vi32 w, const binary_terms *t) {
    return join_bounded(mul_wide_half(x, w, t, 0), mul_wide_half(x, w, t, 1));
}

INLINE vf32 scaled_product(vi32 x, vi32 w, const binary_terms *t) {
    return multiply_f32(to_f32(product_of_differences(x, w, t)), splat_f32(t->ratio));
}

INLINE vi32 mul_f32(vi32 x, vi32 w, const binary_terms *t) {
    return round_even(scaled_product(x, w, t));
}

INLINE vi32 mul_add_f32(vi32 x, vi32 w, const binary_terms *t) {
    return round_even(add_f32(scaled_product(x, w, t), splat_f32(t->addend)));
}

INLINE vi32 mul_fused(vi32 x, vi32 w, const binary_terms *t) {
    return round_even(fused_multiply_add(to_f32(product_of_differences(x, w, t)),
                                         splat_f32(t->ratio), splat_f32(t->addend)));
}

BINARY_KERNEL(mul_twice, combine_any_type)
BINARY_KERNEL(mul_once, combine_any_type)
BINARY_KERNEL(mul_wide, combine_any_type)
BINARY_KERNEL(mul_f32, combine_either_bytes)
BINARY_KERNEL(mul_add_f32, combine_either_bytes)
BINARY_KERNEL(mul_fused, combine_either_bytes)

#endif
