/* The fixed-point multiplies. plan/fixed_point.c says for which parameters each core is exact. */
#ifndef EXACTQ_KERNELS_FIXED_POINT_H
#define EXACTQ_KERNELS_FIXED_POINT_H

typedef vi32 multiply_fn(vi32 v, const lanes *p);

INLINE vi32 once_up(vi32 v, const lanes *p) {
    return multiply_round_up(v, p->column[MULTIPLIER], p->column[RIGHT_SHIFT], p->same);
}

INLINE vi32 once_away(vi32 v, const lanes *p) {
    return multiply_round_away(v, p->column[MULTIPLIER], p->column[RIGHT_SHIFT], p->same);
}

INLINE vi32 twice_up(vi32 v, const lanes *p) {
    const vi32 high = multiply_high_round(v, p->column[MULTIPLIER]);
    return shift_round_up(high, p->column[RIGHT_SHIFT], p->same);
}

INLINE vi32 twice_away(vi32 v, const lanes *p) {
    const vi32 high = multiply_high_round(v, p->column[MULTIPLIER]);
    return shift_round_away(high, p->column[RIGHT_SHIFT], p->same);
}

/* A multiplier of 1<<30 is one half, so one rounding is one shift. */
INLINE vi32 power_of_two(vi32 v, const lanes *p) {
    return shift_round_up(v, p->column[RIGHT_SHIFT], p->same);
}

INLINE int32_t saturate_i32(int64_t v) {
    return (int32_t)(v < INT32_MIN ? INT32_MIN : v > INT32_MAX ? INT32_MAX : v);
}

/* Clamping before the zero point keeps the sum in range. The limits less the zero point are cut to
 * int32 only where no v reaches them, or where every v is beyond both, which the last clamp mends.
 */
INLINE vi32 add_zero_and_clamp(vi32 v, const constants *k) {
    const int32_t zero = k->out_zero_point;
    const vi32 bounded = clamp_i32(v, splat(saturate_i32((int64_t)k->min - zero)),
                                   splat(saturate_i32((int64_t)k->max - zero)));
    return clamp_i32(add_wrap(bounded, splat(zero)), splat(k->min), splat(k->max));
}

/* The whole formula in 32-bit lanes. */
INLINE vi32 rescaled(const loop_state *s, size_t i, const lanes *p, multiply_fn *multiply) {
    const vi32 difference = subtract_wrap(input_i32(s, i), p->column[IN_ZERO]);
    const vi32 v = multiply(shift_left_saturate(difference, p->column[LEFT_SHIFT], p->same), p);
    return add_zero_and_clamp(v, &s->k);
}

/* Each multiply makes two stages: the whole formula, and the common case of an i32 accumulator to
 * bytes with no input zero point or left shift. */
#define FIXED_POINT_STAGES(name)                                                                   \
    INLINE vi32 name##_whole(const loop_state *s, size_t i, const lanes *p) {                      \
        return rescaled(s, i, p, name);                                                            \
    }                                                                                              \
    INLINE vi32 name##_bare(const loop_state *s, size_t i, const lanes *p) {                       \
        return name(input_i32(s, i), p);                                                           \
    }                                                                                              \
    static void stage_##name(const stage_call *call) {                                             \
        for_each_batch(call, 1, name##_whole, store_words);                                        \
    }                                                                                              \
    static void stage_##name##8(const stage_call *call) {                                          \
        for_each_batch(call, BATCH_REGISTERS, name##_bare, store8_one_zero);                       \
    }

FIXED_POINT_STAGES(once_up)
FIXED_POINT_STAGES(once_away)
FIXED_POINT_STAGES(twice_up)
FIXED_POINT_STAGES(twice_away)
FIXED_POINT_STAGES(power_of_two)

#if ROUNDS_WHILE_SHIFTING
#define stage_twice_unsigned8 NULL
#define stage_twice_unsigned16 NULL
#else
/* Both two-rounding multiplies, in fewer instructions: an unsigned multiply does the first
 * rounding, and one added term and a shift do the second. The proof is at derive_unsigned in
 * plan/fixed_point.c. */
INLINE vi32 twice_unsigned(const loop_state *s, size_t i, const lanes *p) {
    const vi32 x = input_i32(s, i);
    const vi32 term = choose_by_sign(x, p->column[NEGATIVE_TERM], p->column[POSITIVE_TERM]);
    return shift_right(add_wrap(multiply_round_unsigned(x, p->column[MULTIPLIER]), term),
                       p->column[RIGHT_SHIFT], p->same);
}

static void stage_twice_unsigned8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, twice_unsigned, store8_one_zero);
}

INLINE void store16_one_zero(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    prefetch_input(s);
    put_clamped16(s, v, s->k.out_zero_point);
}

static void stage_twice_unsigned16(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, twice_unsigned, store16_one_zero);
}
#endif

/* One rounding of d times a factor of WHOLE_PART + FRACTION / 2^32, whose result may leave int32.
 *
 * d * WHOLE_PART is a whole number, so only the fraction's product is rounded. Read as unsigned, a
 * negative d is 2^32 too large, which adds FRACTION to that product. Its low word is 2^31 at a tie.
 *
 * The sum with the zero point is right modulo 2^32. An estimate in f32, with SCALE for the factor,
 * is off by less than 2^12 while the sum is below 2^33, and beyond that has its sign and is above
 * 2^32. So it lies more than 2^30 from the wrapped sum exactly if that has wrapped. */
INLINE vi32 whole_and_fraction(const loop_state *s, size_t i, const lanes *p) {
    const vi32 d = subtract_wrap(input_i32(s, i), p->column[IN_ZERO]);
    const vi32 fraction = p->column[FRACTION];
    const vi32 zero = splat(s->k.out_zero_point);
    const vi32 tie_goes_down =
        is_equal(multiply_low(d, fraction), splat(INT32_MIN)) & s->k.first_ties_away;
    const vi32 rounded = subtract_wrap(multiply_round_unsigned(d, fraction),
                                       d >> 31 & subtract_wrap(fraction, tie_goes_down));
    const vi32 sum = add_wrap(add_wrap(multiply_low(d, p->column[WHOLE_PART]), rounded), zero);

    const vf32 estimate = add_f32(multiply_f32(to_f32(d), column_f32(p, SCALE)), to_f32(zero));
    const vi32 distance = as_i32(subtract_f32(estimate, to_f32(sum))) & INT32_MAX;
    const vi32 saturated = choose_if_less(distance, as_i32(splat_f32(0x1p30F)), sum,
                                          as_i32(estimate) >> 31 ^ INT32_MAX);
    return clamp_i32(saturated, splat(s->k.min), splat(s->k.max));
}

static void stage_whole_and_fraction(const stage_call *call) {
    for_each_batch(call, 1, whole_and_fraction, store_words);
}

/* The general core, for 34-bit differences and results. It works in f64, on whole numbers that
 * fit. It rounds d * MULTIPLIER * 2^LEFT_SHIFT, where LEFT_SHIFT is -80..40, and then rounds that
 * divided by 2^RIGHT_SHIFT, which is 0..49. To take ties away, it rounds the magnitude upward. */

INLINE vf64 power_f64(vi32 exponent, int half) {
    return f64_from_words(shift_left_by(exponent + 1023, 20), splat(0), half);
}

INLINE vi64 sign_if(vf64 v, int32_t mask) {
    return as_i64(v) & (INT64_MIN & (int64_t)mask);
}

INLINE vf64 flip(vf64 v, vi64 sign) {
    return as_f64(as_i64(v) ^ sign);
}

/* v is a whole number below 2^50 times a power of two, or too large to matter. So adding the half
 * is exact, or else v is so small that the floor is 0 however the sum rounds. */
INLINE vf64 round_half_up(vf64 v) {
    return floor_f64(bound_f64(v) + 0.5);
}

INLINE vf64 rescale_f64(vf64 difference, const lanes *p, int32_t first_ties_away, int32_t ties_away,
                        int half) {
    const vi64 first_sign = sign_if(difference, first_ties_away);
    const vf64 d = flip(difference, first_sign);

    /* The product P has up to 64 bits, and is divided by 2^n. If n > 16, the half that rounds it is
     * a multiple of 2^16, so floor(P / 2^16) rounds as P does. That is the sum of two exact
     * products, by the multiplier's high and low halves. If n <= 16, either P is below 2^53 and
     * exact, or the result is above 2^37 and saturates every output. */
    const vi32 multiplier = p->column[MULTIPLIER];
    const vi32 drops = is_greater(splat(-16), p->column[LEFT_SHIFT]);
    const vf64 high = d * f64_from_i32(choose(drops, multiplier >> 16, multiplier), half);
    const vf64 low = floor_f64(d * f64_from_i32(multiplier & drops & 0xffff, half) * 0x1p-16);
    const vf64 scaled = (high + low) * power_f64(p->column[LEFT_SHIFT] + (drops & 16), half);
    const vf64 first = flip(round_half_up(scaled), first_sign);

    const vi64 sign = sign_if(first, ties_away);
    const vf64 shifted = flip(first, sign) * power_f64(-p->column[RIGHT_SHIFT], half);
    return flip(floor_f64(shifted + 0.5), sign);
}

INLINE vf64 rescale_to_output(const loop_state *s, vf64 difference, const lanes *p, int half) {
    return rescale_f64(difference, p, s->k.first_ties_away, s->k.ties_away, half) +
           (double)s->k.out_zero_point;
}

INLINE vf64 wide_rescaled_half(const loop_state *s, size_t i, const lanes *p, int half) {
    return rescale_to_output(s, difference_f64(s, i, p, half), p, half);
}

INLINE vi32 wide_rescaled(const loop_state *s, size_t i, const lanes *p) {
    return clamp_halves(s, i, p, wide_rescaled_half);
}

static void stage_fixed_point_wide(const stage_call *call) {
    for_each_batch(call, 1, wide_rescaled, store_words);
}

/* From i64 to 16 bits, with a multiplier m below 2^15: the result is x * m / 2^n with ties upward.
 *
 * With x = high * 2^32 + low, both high * m and low * m are below 2^47, and exact. If n > 32, the
 * half that rounds is a multiple of 2^32, so the product's last 32 bits are dropped, and what is
 * left is below 2^48. If n <= 32, the product is exact below 2^53, and saturates from 2^48 up.
 * RIGHT_SHIFT is the count of dropped bits, and LEFT_SHIFT is that less n. */

/* For a word in 0..2^32 - 1, which becomes the low bits of an f64 whose last bit is worth 1. */
INLINE vf64 word_to_f64(vi64 word) {
    return as_f64(word | as_i64(splat_f64(0x1p52))) - 0x1p52;
}

INLINE vf64 rescaled64_half(const loop_state *s, size_t i, const lanes *p, int half) {
    const int64_t word = UINT32_MAX;
    const vi64 x = as_i64(load_f64(s->x + 8 * i, half));
    const vf64 high = word_to_f64((x ^ INT64_MIN) >> 32 & word) - 0x1p31;
    const vf64 m =
        f64_from_i32(p->column[MULTIPLIER], half) * power_f64(-p->column[RIGHT_SHIFT], half);
    const vf64 product = high * m * 0x1p32 + floor_f64(word_to_f64(x & word) * m);
    return round_half_up(product * power_f64(p->column[LEFT_SHIFT], half));
}

INLINE vi32 rescaled64(const loop_state *s, size_t i, const lanes *p) {
    return clamp_halves(s, i, p, rescaled64_half);
}

static void stage_fixed_point64(const stage_call *call) {
    for_each_batch(call, 1, rescaled64, store_words);
}

#endif
