/* The direct kernels, which take a job's own types in and out and so need no tile between stages.
 * Each does what a pipeline of other stages would, with the same functions. It tests the types once
 * for each batch, which a CPU predicts, so one loop serves them all. A call has one parameter set.
 */
#ifndef EXACTQ_KERNELS_DIRECT_H
#define EXACTQ_KERNELS_DIRECT_H

typedef struct direct_state {
    loop_state s;
    lanes p;
    vi32 v[BATCH_REGISTERS];
    vf32 low, high; /* see rounded_within_limits */
} direct_state;

typedef void batch_fn(direct_state *d);

INLINE direct_state direct_state_of(const stage_call *call) {
    direct_state d = {.s = {call->x, call->y, 0, call->streams_bytes, *call->constants, splat(0)},
                      .p = one_entry(&call->at, 0)};
    const vi32 added = d.p.column[OUT_ZERO] & d.s.k.adds_exactly;
    d.low = to_f32(subtract_wrap(splat(d.s.k.min), added));
    d.high = to_f32(subtract_wrap(splat(d.s.k.max), added));
    return d;
}

/* Each turn starts the next batch, and then finishes its own. A CPU holds too few waiting
 * instructions to overlap two whole chains of this length itself. The last turn starts its own
 * batch again, before it has written it. Returns `seen`. */
INLINE vi32 for_each_direct_batch(const stage_call *call, batch_fn *start, batch_fn *finish) {
    direct_state d = direct_state_of(call);
    const size_t last = call->count - BATCH;
    start(&d);
    for (size_t i = 0; i <= last; i += BATCH) {
        direct_state next = d;
        next.s.done = i < last ? i + BATCH : last;
        start(&next);
        d.s.done = i;
        finish(&d);
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            d.v[r] = next.v[r];
        }
    }
    return d.s.seen;
}

INLINE void take_step(direct_state *d, step_fn *step) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = step(d->v[r], &d->p, &d->s.k);
    }
}

/* Reading. */

INLINE void read_with(direct_state *d, widen_fn *widen) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = widen(d->s.x, d->s.done + r * LANES, &d->s.k);
    }
}

INLINE void read_words(direct_state *d) {
    prefetch_input(&d->s);
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = input_i32(&d->s, d->s.done + r * LANES);
    }
}

INLINE void read_halves(direct_state *d) {
    if (d->s.k.in_form == FORM_F16)
        read_with(d, read_f16);
    else
        read_with(d, read_bf16);
}

/* Reads integers of 8 or 16 bits as unsigned, and flips the bits of `flipped`. */
INLINE void read_narrow(direct_state *d, int32_t flipped) {
    const char *x = d->s.x;
    const size_t i = d->s.done;
    if (d->s.k.in_form == FORM_8) {
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            d->v[r] = load_of_batch(x + i, r, false) ^ flipped;
        }
    } else {
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            d->v[r] = load_u16(x + 2 * (i + r * LANES)) ^ flipped;
        }
    }
}

/* Flipping a signed type's sign bit adds that bit's worth, so the zero point gets it too. */
INLINE vi32 less_moved_zero(vi32 v, const lanes *p, const constants *k) {
    return v - (p->column[IN_ZERO] + k->in_sign_bit);
}

/* Reads x less the zero point. An i32 has none here. */
INLINE void read_difference(direct_state *d) {
    if (d->s.k.in_form == FORM_32) {
        read_words(d);
    } else {
        read_narrow(d, d->s.k.in_sign_bit);
        take_step(d, less_moved_zero);
    }
}

enum { TWO_TO_THE_23 = 0x4b000000 }; /* as an f32, whose last bit is then worth 1 */

INLINE vi32 less_moved_zero_f32(vi32 v, const lanes *p, const constants *k) {
    const vi32 zero = p->column[IN_ZERO] + (k->in_sign_bit + TWO_TO_THE_23);
    return as_i32(subtract_f32(as_f32(v), as_f32(zero)));
}

INLINE vi32 converted(vi32 v, const lanes *p, const constants *k) {
    (void)p, (void)k;
    return as_i32(to_f32(v));
}

/* The same as an f32. A narrow x and its zero point become the low bits of 2^23, so subtracting
 * them is exact, and converts too. */
INLINE void read_difference_f32(direct_state *d) {
    if (d->s.k.in_form == FORM_32) {
        read_words(d);
        take_step(d, converted);
    } else {
        read_narrow(d, d->s.k.in_sign_bit | TWO_TO_THE_23);
        take_step(d, less_moved_zero_f32);
    }
}

/* Writing. */

INLINE void write_words(direct_state *d) {
    store_batch_of_words(&d->s, d->v, NULL);
}

INLINE void write_low16(direct_state *d) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r += 2) {
        store_low16_pair(d->s.y + 2 * (d->s.done + r * LANES), d->v[r], d->v[r + 1]);
    }
}

INLINE void write_bytes(direct_state *d, vi32 offset) {
    const vi32 offsets[BATCH_REGISTERS] = {offset, offset, offset, offset};
    put_bytes(&d->s, to_bytes(d->v, offsets, d->s.k.min, d->s.k.max));
}

/* As round_and_add_zero and a clamp. The limits, less what is added, are whole numbers. Rounding
 * keeps the order, so it may come after the clamp. */
INLINE vi32 rounded_within_limits(const direct_state *d, vf32 v) {
    const constants *k = &d->s.k;
    const vi32 zero = d->p.column[OUT_ZERO];
    const vi32 bounded = as_i32(min_f32(max_f32(v, d->low), d->high));
    const vi32 sum = round_even(as_f32(bounded | (k->ties_away & 1))) + (zero & k->adds_exactly);
    return choose_by_nan(v, clamp_i32(zero, splat(k->min), splat(k->max)), sum);
}

INLINE void write_rounded(direct_state *d) {
    if (d->s.k.out_form == FORM_32) {
        take_step(d, rounded_to_i32);
        write_words(d);
        return;
    }
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = rounded_within_limits(d, as_f32(d->v[r]));
    }
    if (d->s.k.out_form == FORM_8)
        write_bytes(d, splat(0));
    else
        write_low16(d);
}

/* Quantize. */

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

/* Dequantize. Planning has made sure that the only NaN is the input's, which is F32_NAN. */

INLINE vi32 rounded_to_bf16(vi32 v, const lanes *p, const constants *k) {
    (void)p, (void)k;
    return bf16_of(v);
}

INLINE void read_and_dequantize(direct_state *d) {
    read_difference_f32(d);
    take_step(d, multiplied);
}

INLINE void write_floats(direct_state *d) {
    const constants *k = &d->s.k;
    if (k->out_form == FORM_F16) {
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            store_f16(d->s.y + 2 * (d->s.done + r * LANES), as_f32(d->v[r]));
        }
    } else if (k->out_form == FORM_BF16) {
        take_step(d, rounded_to_bf16);
        write_low16(d);
    } else {
        write_words(d);
    }
}

static void stage_direct_dequantize(const stage_call *call) {
    for_each_direct_batch(call, read_and_dequantize, write_floats);
}

#if HAS_F16 && VECTOR_BYTES > 4
/* With its sign and its mantissa moved to where an f16 has them, a code is the f16 of its value
 * times 2^-14 over its least normal value. That holds for subnormals too. Planning has put the
 * inverse into the scale. A code's rank is above `greatest` if it is a NaN. */
typedef struct f16_route {
    int left, right;
    vi16 kept, ranked, flipped, greatest;
} f16_route;

INLINE f16_route route_of(const minifloat *f) {
    const int sign_place = __builtin_ctz((unsigned)f->sign_bit);
    const int left = 15 - sign_place;
    const int32_t magnitude = (f->sign_bit - 1) << (10 - f->mantissa_bits);
    /* A lone NaN is the least code, so its complement is the greatest. */
    const bool is_lone = lone_nan(f) != NO_CODE;
    return (f16_route){left,
                       5 - (sign_place - f->mantissa_bits),
                       splat16(INT16_MIN | magnitude),
                       splat16(is_lone ? -1 : INT16_MAX),
                       splat16(-is_lone),
                       splat16(is_lone ? INT16_MAX - 1 : greatest_number(f) << left)};
}

INLINE void read_through_f16(direct_state *d, const f16_route *route) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r += 2) {
        const vi16 code = (vi16)(load_bytes_as16(d->s.x + d->s.done + r * LANES) << route->left);
        const vi16 number = code >> route->right & route->kept;
        const vi16 is_nan = (vi16)(((code & route->ranked) ^ route->flipped) > route->greatest);
        uint16_t halves[2 * LANES];
        store32(halves, (vi32)((number & ~is_nan) | (splat16(F16_NAN) & is_nan)));
        d->v[r] = as_i32(load_f16(halves));
        d->v[r + 1] = as_i32(load_f16(halves + LANES));
    }
}

static void stage_direct_through_f16(const stage_call *call) {
    direct_state d = direct_state_of(call);
    const f16_route route = route_of(&d.s.k.format);
    for (const size_t count = call->count; d.s.done < count; d.s.done += BATCH) {
        read_through_f16(&d, &route);
        take_step(&d, multiplied);
        write_floats(&d);
    }
}
#else
#define stage_direct_through_f16 NULL
#endif

/* Rescale and requantize, where the difference fits int32. */

INLINE void multiply_batch(direct_state *d, multiply_fn *multiply) {
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        d->v[r] = multiply(d->v[r], &d->p);
    }
}

INLINE vi32 shifted_left(vi32 v, const lanes *p, const constants *k) {
    (void)k;
#if ROUNDS_WHILE_SHIFTING
    return shift_left_saturate(v, p->column[LEFT_SHIFT], true);
#else
    return shift_left(v, p->column[LEFT_SHIFT], true);
#endif
}

INLINE vi32 shifted_with_saturation(vi32 v, const lanes *p, const constants *k) {
    (void)k;
    return shift_left_saturate(v, p->column[LEFT_SHIFT], true);
}

INLINE void read_and_shift(direct_state *d) {
    read_difference(d);
    if (d->s.k.left_shift == MAY_SATURATE)
        take_step(d, shifted_with_saturation);
    else if (d->s.k.left_shift == WITHIN_32_BITS)
        take_step(d, shifted_left);
}

INLINE vi32 clamped_to_32_bits(vi32 v, const lanes *p, const constants *k) {
    (void)p;
    return add_zero_and_clamp(v, k);
}

INLINE void rescale_and_write(direct_state *d) {
    const constants *k = &d->s.k;
    if (k->core == STAGE_twice_away)
        multiply_batch(d, twice_away);
    else if (k->core == STAGE_once_up)
        multiply_batch(d, once_up);
    else if (k->core == STAGE_twice_up)
        multiply_batch(d, twice_up);
    else if (k->core == STAGE_once_away)
        multiply_batch(d, once_away);
    else
        multiply_batch(d, power_of_two);
    if (k->out_form == FORM_8) {
        write_bytes(d, splat(k->out_zero_point));
    } else if (k->out_form == FORM_16) {
        put_clamped16(&d->s, d->v, k->out_zero_point);
    } else {
        take_step(d, clamped_to_32_bits);
        write_words(d);
    }
}

static void stage_direct_rescale(const stage_call *call) {
    for_each_direct_batch(call, read_and_shift, rescale_and_write);
}

INLINE vi32 tvm_f64_clamped(vi32 v, const lanes *p, const constants *k) {
    return i32_from_f64(tvm_f64_result(f64_from_i32(v, 0), p, k, 0),
                        tvm_f64_result(f64_from_i32(v, 1), p, k, 1));
}

INLINE vi32 tvm_f64_unclamped(vi32 v, const lanes *p, const constants *k) {
    return i32_from_f64(tvm_f64_rounded(tvm_f64_sum(f64_from_i32(v, 0), p, k, 0), k),
                        tvm_f64_rounded(tvm_f64_sum(f64_from_i32(v, 1), p, k, 1), k));
}

INLINE void read_and_tvm_f64(direct_state *d) {
    read_difference(d);
    if (d->s.k.stays_small)
        take_step(d, tvm_f64_unclamped);
    else
        take_step(d, tvm_f64_clamped);
}

INLINE void clamp_and_write(direct_state *d) {
    if (d->s.k.out_form == FORM_8)
        write_bytes(d, splat(0));
    else if (d->s.k.out_form == FORM_16)
        put_clamped16(&d->s, d->v, 0);
    else
        write_words(d);
}

static void stage_direct_tvm_f64(const stage_call *call) {
    for_each_direct_batch(call, read_and_tvm_f64, clamp_and_write);
}

INLINE void read_and_requantize(direct_state *d) {
    read_difference_f32(d);
    if (d->s.k.core == STAGE_tvm_f32)
        take_step(d, tvm_f32_value);
    else
        take_step(d, multiplied);
}

static void stage_direct_requantize(const stage_call *call) {
    for_each_direct_batch(call, read_and_requantize, write_rounded);
}

#endif
