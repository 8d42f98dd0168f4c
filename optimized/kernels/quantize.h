/* Quantize: scale a float, then round it to an integer. */
#ifndef EXACTQ_KERNELS_QUANTIZE_H
#define EXACTQ_KERNELS_QUANTIZE_H

/* Scaling. These give the bits of an f32. */

INLINE vi32 multiplied(vi32 x, const lanes *p, const constants *k) {
    (void)k;
    return as_i32(multiply_f32(as_f32(x), column_f32(p, SCALE)));
}

INLINE vi32 divided(vi32 x, const lanes *p, const constants *k) {
    (void)k;
    return as_i32(divide_f32(as_f32(x), column_f32(p, SCALE)));
}

INLINE vi32 moved_and_multiplied(vi32 x, const lanes *p, const constants *k) {
    const vf32 min = mask_f32(splat(k->subtracts_min), column_f32(p, NUDGED_MIN));
    return multiplied(as_i32(subtract_f32(as_f32(x), min)), p, k);
}

/* With x as their second operand, max_f32 and min_f32 keep a NaN. */
INLINE vi32 nudged_and_multiplied(vi32 x, const lanes *p, const constants *k) {
    const vf32 raised = max_f32(column_f32(p, NUDGED_MIN), as_f32(x));
    return moved_and_multiplied(as_i32(min_f32(column_f32(p, NUDGED_MAX), raised)), p, k);
}

INLINE vi32 product(const loop_state *s, size_t i, const lanes *p) {
    return multiplied(input_i32(s, i), p, &s->k);
}

INLINE vi32 quotient(const loop_state *s, size_t i, const lanes *p) {
    return divided(input_i32(s, i), p, &s->k);
}

INLINE vi32 nudged_product(const loop_state *s, size_t i, const lanes *p) {
    return nudged_and_multiplied(input_i32(s, i), p, &s->k);
}

static void stage_multiply(const stage_call *call) {
    for_each_batch(call, 1, product, store_words);
}

static void stage_divide(const stage_call *call) {
    for_each_batch(call, 1, quotient, store_words);
}

static void stage_nudge_multiply(const stage_call *call) {
    for_each_batch(call, 1, nudged_product, store_words);
}

/* Rounding to 16 bits or fewer. */

/* Right for any v. A NaN gives 0. */
INLINE vi32 round_checked(vi32 scaled, const constants *k) {
    const vf32 number = as_f32(choose_by_nan(as_f32(scaled), splat(0), scaled));
    const vf32 bounded = min_f32(max_f32(number, splat_f32(-0x1p20F)), splat_f32(0x1p20F));
    /* For ties away, this sets the last bit, as round_away in isa/scalar.h does. */
    return round_even(as_f32(as_i32(bounded) | (k->ties_away & 1)));
}

INLINE vi32 round_and_add_zero(const loop_state *s, size_t i, const lanes *p) {
    const vi32 rounded = round_checked(input_i32(s, i), &s->k);
    const vi32 takes_zero = ~is_number(input_f32(s, i)) | s->k.adds_exactly;
    return rounded + (p->column[OUT_ZERO] & takes_zero);
}

INLINE void store_clamped8(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    store_bytes(s, offset_bytes(v, 0, &s->k));
}

INLINE void store_clamped16(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    store_low16(s->y + 2 * s->done, clamp_i32(v[0], splat(s->k.min), splat(s->k.max)));
}

static void stage_round8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, round_and_add_zero, store_clamped8);
}

static void stage_round16(const stage_call *call) {
    for_each_batch(call, 1, round_and_add_zero, store_clamped16);
}

/* Rounding to 32 bits, where the sum with the zero point needs 33. */

/* A NaN gives the zero point. */
INLINE vi32 rounded_to_i32(vi32 v, const lanes *p, const constants *k) {
    const vi32 zero = p->column[OUT_ZERO];
    const vf32 sum = add_f32(whole_f32(as_f32(v), k->ties_away), to_f32(zero & k->adds_as_f32));
    vf64 halves[2];
    UNROLLED for (int half = 0; half < 2; half++) {
        halves[half] = clamp_f64(
            f64_from_f32(sum, half) + f64_from_i32(zero & k->adds_exactly, half), k->min, k->max);
    }
    return choose_by_nan(as_f32(v), clamp_i32(zero, splat(k->min), splat(k->max)),
                         i32_from_f64(halves[0], halves[1]));
}

INLINE vi32 round_wide(const loop_state *s, size_t i, const lanes *p) {
    return rounded_to_i32(input_i32(s, i), p, &s->k);
}

static void stage_round32(const stage_call *call) {
    for_each_batch(call, 1, round_wide, store_words);
}

/* Fused kernels from f32 to bytes. */

INLINE vi32 product_unchecked(const loop_state *s, size_t i, const lanes *p) {
    return round_even(as_f32(product(s, i, p)));
}

INLINE vi32 product_away_unchecked(const loop_state *s, size_t i, const lanes *p) {
    return round_away(as_f32(product(s, i, p)));
}

INLINE vi32 quotient_checked(const loop_state *s, size_t i, const lanes *p) {
    return round_checked(quotient(s, i, p), &s->k);
}

#if ROUNDING_SATURATES
/* The bare conversion is right for every input here, so nothing is done twice. */
#define convert_unchecked(call, unchecked, redo)                                                   \
    for_each_batch(call, BATCH_REGISTERS, unchecked, store8)
#else
INLINE void store8_noting_lowest(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    store8(s, v, out_zero);
    s->seen = note_lowest(s->seen, v);
}

/* NaNs and overflows are rare, and masking them costs four instructions a register. The bare
 * conversion turns each into INT32_MIN, and looking for that costs half an instruction. So the
 * stage first runs unchecked, and runs again with the masks if it saw that value. Its input is
 * still intact then, because an output of another width is never in place. */
INLINE void convert_unchecked(const stage_call *call, compute_fn *unchecked,
                              void (*redo)(const stage_call *)) {
    if (saw_lowest(for_each_batch(call, BATCH_REGISTERS, unchecked, store8_noting_lowest)))
        redo(call);
}

INLINE vi32 product_checked(const loop_state *s, size_t i, const lanes *p) {
    return round_checked(product(s, i, p), &s->k);
}

__attribute__((noinline)) static void multiply_checked(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, product_checked, store8);
}
#endif

static void stage_multiply8(const stage_call *call) {
    convert_unchecked(call, product_unchecked, multiply_checked);
}

static void stage_multiply_away8(const stage_call *call) {
    convert_unchecked(call, product_away_unchecked, multiply_checked);
}

static void stage_divide8(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, quotient_checked, store8);
}

#if HAS_FMA
/* Stands in for x / scale where the output has at most 8 bits. plan/reciprocal.h says why. */
INLINE vi32 divided_by_fma(vi32 x, const lanes *p, const constants *k) {
    (void)k;
    const vf32 low = multiply_f32(as_f32(x), column_f32(p, SCALE_LOW));
    return as_i32(fused_multiply_add(as_f32(x), column_f32(p, SCALE), low));
}

INLINE vi32 fma_quotient(const loop_state *s, size_t i, const lanes *p) {
    const vf32 x = p->same ? input_f32(s, i) : loaded_once(input_f32(s, i));
    return divided_by_fma(as_i32(x), p, &s->k);
}

INLINE vi32 fma_quotient_unchecked(const loop_state *s, size_t i, const lanes *p) {
    return round_even(as_f32(fma_quotient(s, i, p)));
}

INLINE vi32 fma_quotient_away_unchecked(const loop_state *s, size_t i, const lanes *p) {
    return round_away(as_f32(fma_quotient(s, i, p)));
}

#if !ROUNDING_SATURATES
INLINE vi32 fma_quotient_checked(const loop_state *s, size_t i, const lanes *p) {
    return round_checked(fma_quotient(s, i, p), &s->k);
}

__attribute__((noinline)) static void fma_divide_checked(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, fma_quotient_checked, store8);
}
#endif

static void stage_fma_divide(const stage_call *call) {
    for_each_batch(call, BATCH_REGISTERS, fma_quotient, store_batch_of_words);
}

static void stage_fma_divide8(const stage_call *call) {
    convert_unchecked(call, fma_quotient_unchecked, fma_divide_checked);
}

static void stage_fma_divide_away8(const stage_call *call) {
    convert_unchecked(call, fma_quotient_away_unchecked, fma_divide_checked);
}
#else
#define stage_fma_divide NULL
#define stage_fma_divide8 NULL
#define stage_fma_divide_away8 NULL
#endif

/* f64 input. */

INLINE vf64 quotient_f64(const loop_state *s, size_t i, const lanes *p, int half) {
    return load_f64(s->x + 8 * i, half) /
           f64_from_words(p->column[SCALE], p->column[SCALE_LOW], half);
}

INLINE vf64 rounded_quotient_half(const loop_state *s, size_t i, const lanes *p, int half) {
    const vf64 v = quotient_f64(s, i, p, half);
    const vf64 number = as_f64(as_i64(v) & is_number_f64(v));
    return nearest_f64(bound_f64(number), s->k.ties_away) + f64_from_i32(p->column[OUT_ZERO], half);
}

INLINE vi32 rounded_quotient(const loop_state *s, size_t i, const lanes *p) {
    return clamp_halves(s, i, p, rounded_quotient_half);
}

/* Cuts v to an f32's 24 bits, and sets the last of them if any were lost. The ties of a small float
 * have far fewer bits, so the result lies on the same side of each tie as v, and equals a tie only
 * if v does. A tiny v becomes 2^-100, because f4e2m1 tells it from a zero. */
INLINE vf64 round_to_odd(vf64 v) {
    const int64_t lost = ((int64_t)1 << 29) - 1;
    const vf64 magnitude = as_f64(as_i64(v) & INT64_MAX);
    const vi64 tiny =
        is_less_f64(splat_f64(0), magnitude) & is_less_f64(magnitude, splat_f64(0x1p-100));
    const vf64 stand_in = as_f64((as_i64(v) & INT64_MIN) | as_i64(splat_f64(0x1p-100)));
    const vi64 bits = as_i64(choose_f64(tiny, stand_in, v));
    return as_f64((bits | ((bits & lost) + lost)) & ~lost);
}

INLINE vi32 odd_quotient(const loop_state *s, size_t i, const lanes *p) {
    return as_i32(f32_from_f64(round_to_odd(quotient_f64(s, i, p, 0)),
                               round_to_odd(quotient_f64(s, i, p, 1))));
}

static void stage_divide_round_f64(const stage_call *call) {
    for_each_batch(call, 1, rounded_quotient, store_words);
}

static void stage_divide_f64(const stage_call *call) {
    for_each_batch(call, 1, odd_quotient, store_words);
}

#endif
