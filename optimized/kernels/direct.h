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

#endif
