/* The direct kernels that quantize. */
#ifndef EXACTQ_KERNELS_DIRECT_QUANTIZE_H
#define EXACTQ_KERNELS_DIRECT_QUANTIZE_H

/* Rounds the quotient of two f16 or of two bf16 to the bits of their significands, with ties toward
 * zero. It is never a tie: with n such bits, a tie has n + 1 and ends in a 1, and so its product
 * with the scale has more bits than x. A NaN's dropped bits are 0, so it stays one.
 *
 * That leaves out the type's overflow and its subnormals. plan/quantize.c says where they matter.
 */
INLINE vi32 with_short_significand(vi32 v, const lanes *p, const constants *k) {
    (void)p;
    return (v + (k->dropped_bits >> 1)) & ~k->dropped_bits;
}

INLINE vi32 rounded_to_f16(vi32 v, const lanes *p, const constants *k) {
    (void)p, (void)k;
    uint16_t halves[LANES];
    store_f16(halves, as_f32(v));
    return as_i32(load_f16(halves));
}

INLINE void read_floats(direct_state *d) {
    if (d->s.k.in_form == FORM_32)
        read_words(d);
    else
        read_halves(d);
}

INLINE void divide_batch(direct_state *d) {
    const constants *k = &d->s.k;
#if HAS_FMA
    if (k->core == STAGE_fma_divide)
        take_step(d, divided_by_fma);
    else
#endif
        take_step(d, divided);
    if (k->rounds_to_f16)
        take_step(d, rounded_to_f16);
    else if (k->dropped_bits != 0)
        take_step(d, with_short_significand);
}

INLINE void read_and_scale(direct_state *d) {
    read_floats(d);
    if (d->s.k.core == STAGE_multiply)
        take_step(d, multiplied);
    else if (d->s.k.core == STAGE_nudge_multiply)
        take_step(d, nudged_and_multiplied);
    else
        divide_batch(d);
}

__attribute__((noinline)) static void stage_direct_quantize(const stage_call *call) {
    for_each_direct_batch(call, read_and_scale, write_rounded);
}

/* Only ONNX has small floats, and it divides. */
INLINE void read_and_divide(direct_state *d) {
    read_floats(d);
    divide_batch(d);
}

INLINE vi32 encoded(vi32 v, const lanes *p, const constants *k) {
    (void)p;
    return encode_minifloat(v, &k->format, k->overflow_code);
}

/* Gives a code that is read as an i8, with its sign bit repeated above it. */
INLINE vi32 with_sign(vi32 magnitude, int32_t sign_bit, vi32 is_signed) {
    return is_signed ^ ((is_signed ^ magnitude) & (sign_bit - 1));
}

/* For a float8 in which every number keeps its sign. */
INLINE vi32 encoded_with_any_sign(vi32 v, const lanes *p, const constants *k) {
    (void)p;
    const vi32 magnitude = encode_magnitude(v & INT32_MAX, &k->format, k->overflow_code);
    return choose_by_nan(as_f32(v), splat(k->format.nan), with_sign(magnitude, 0x80, v >> 31));
}

INLINE void write_codes(direct_state *d, step_fn *encode, int32_t least) {
    const vi32 none[BATCH_REGISTERS] = {splat(0), splat(0), splat(0), splat(0)};
    take_step(d, encode);
    put_bytes(&d->s, to_bytes(d->v, none, least, least + UINT8_MAX));
}

INLINE void write_any_minifloats(direct_state *d) {
    write_codes(d, encoded, 0);
}

INLINE void write_signed_float8(direct_state *d) {
    write_codes(d, encoded_with_any_sign, INT8_MIN);
}

static void stage_direct_minifloat(const stage_call *call) {
    for_each_direct_batch(call, read_and_divide, write_any_minifloats);
}

static void stage_direct_float8(const stage_call *call) {
    for_each_direct_batch(call, read_and_divide, write_signed_float8);
}

#if FLUSHES_SUBNORMALS
/* The comparison would take a negative subnormal for a zero. */
#define stage_direct_f4 NULL
#else
/* The magnitudes of f4e2m1 are 1/2 apart up to 2, then 1 apart up to 4, and then 6. So the code of
 * m is the least of 2m, m + 2 and m / 2 + 4, each rounded to even. Added to 2^23, each is rounded
 * once, into the low bits. A NaN becomes +0. */
INLINE vi32 encoded_as_f4(vi32 v, const lanes *p, const constants *k) {
    (void)p;
    const vi32 number = as_i32(max_f32(as_f32(v & INT32_MAX), splat_f32(0)));
    const vf32 m = as_f32(min_i32(number, as_i32(splat_f32(6))));
    const vi32 low = as_i32(add_exact_product(m, splat_f32(2), splat_f32(0x1p23F)));
    const vi32 middle = as_i32(add_f32(m, splat_f32(0x1p23F + 2)));
    const vi32 high = as_i32(add_exact_product(m, splat_f32(0.5F), splat_f32(0x1p23F + 4)));
    const vf32 unsigned_from = as_f32(splat(INT32_MIN | (k->format.least_signed - 1)));
    return with_sign(min_i32(min_i32(low, middle), high), 8, is_less_f32(as_f32(v), unsigned_from));
}

INLINE void write_f4(direct_state *d) {
    write_codes(d, encoded_as_f4, INT8_MIN);
}

static void stage_direct_f4(const stage_call *call) {
    for_each_direct_batch(call, read_and_divide, write_f4);
}
#endif

/* To bytes with the bare conversion, as convert_unchecked does. */

INLINE void write_unchecked(direct_state *d) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = round_even(as_f32(d->v[r]));
    }
    write_bytes(d, d->p.column[OUT_ZERO] & d->s.k.adds_exactly);
#if !ROUNDING_SATURATES
    d->s.seen = note_lowest(d->s.seen, d->v);
#endif
}

INLINE void run_unchecked(const stage_call *call, batch_fn *scale) {
#if ROUNDING_SATURATES
    for_each_direct_batch(call, scale, write_unchecked);
#else
    if (saw_lowest(for_each_direct_batch(call, scale, write_unchecked)))
        stage_direct_quantize(call);
#endif
}

INLINE void multiply_f16(direct_state *d) {
    read_with(d, read_f16);
    take_step(d, multiplied);
}

INLINE void multiply_bf16(direct_state *d) {
    read_with(d, read_bf16);
    take_step(d, multiplied);
}

/* This one is short enough for a test in its loop to show. */
static void stage_direct_multiply8(const stage_call *call) {
    if (call->constants->in_form == FORM_F16)
        run_unchecked(call, multiply_f16);
    else
        run_unchecked(call, multiply_bf16);
}

#if HAS_FMA
INLINE void divide_halves(direct_state *d) {
    read_halves(d);
    take_step(d, divided_by_fma);
    take_step(d, with_short_significand);
}

static void stage_direct_fma_divide8(const stage_call *call) {
    run_unchecked(call, divide_halves);
}
#else
#define stage_direct_fma_divide8 NULL
#endif

#if ROUNDING_SATURATES
/* A NaN would give 0 and not the zero point, which dialect ONE does not add. */
#define stage_direct_nudge8 NULL
#else
/* Setting the last bit takes ties away from zero, as in round_away in isa/scalar.h. That holds up
 * to 2^21, and beyond it leaves a value that saturates, or a NaN, which is done again. */
INLINE vi32 moved_for_ties_away(vi32 x, const lanes *p, const constants *k) {
    return moved_and_multiplied(x, p, k) | 1;
}

INLINE void move_words(direct_state *d) {
    read_words(d);
    take_step(d, moved_for_ties_away);
}

/* The output for one of the nudged limits, or INT32_MIN if the bare conversion cannot tell. */
INLINE int32_t output_at(const stage_call *call, int limit) {
    const lanes p = one_entry(&call->at, 0);
    int32_t outputs[LANES];
    store32(outputs, round_even(as_f32(moved_for_ties_away(p.column[limit], &p, call->constants))));
    return outputs[0];
}

INLINE int32_t within_output(int32_t value, const constants *k) {
    return value < k->min ? k->min : value > k->max ? k->max : value;
}

/* Every step after the clamp to the nudged limits keeps the order. So clamping the output to what
 * those limits give does the same, and costs nothing. */
static void stage_direct_nudge8(const stage_call *call) {
    const int32_t low = output_at(call, NUDGED_MIN);
    const int32_t high = output_at(call, NUDGED_MAX);
    constants k = *call->constants;
    k.min = within_output(low, call->constants);
    k.max = within_output(high, call->constants);
    stage_call narrowed = *call;
    narrowed.constants = &k;
    if (((low == INT32_MIN) | (high == INT32_MIN)) ||
        saw_lowest(for_each_direct_batch(&narrowed, move_words, write_unchecked)))
        stage_direct_quantize(call);
}
#endif

#endif
