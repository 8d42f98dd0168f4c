/* The direct kernels that rescale and requantize, where the difference fits int32. */
#ifndef EXACTQ_KERNELS_DIRECT_RESCALE_H
#define EXACTQ_KERNELS_DIRECT_RESCALE_H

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
