/* The direct kernels that dequantize. Planning has made sure that the only NaN is the input's,
 * which is F32_NAN. */
#ifndef EXACTQ_KERNELS_DIRECT_DEQUANTIZE_H
#define EXACTQ_KERNELS_DIRECT_DEQUANTIZE_H

INLINE vi32 rounded_to_bf16(vi32 v, const lanes *p, const constants *k) {
    (void)p, (void)k;
    return bf16_of(v);
}

INLINE void read_and_dequantize(direct_state *d) {
    read_difference_f32(d);
    take_step(d, multiplied);
}

INLINE void write_halves(direct_state *d) {
    if (d->s.k.out_form == FORM_F16) {
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            store_f16(d->s.y + 2 * (d->s.done + r * LANES), as_f32(d->v[r]));
        }
    } else {
        take_step(d, rounded_to_bf16);
        write_low16(d);
    }
}

static void stage_direct_dequantize(const stage_call *call) {
    for_each_direct_batch(call, read_and_dequantize, write_halves);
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
        if (d.s.k.out_form == FORM_32)
            write_words(&d);
        else
            write_halves(&d);
    }
}
#else
#define stage_direct_through_f16 NULL
#endif

#endif
