/* The kernels of the small calls. They do the stages' arithmetic, but need no table: they take one
 * register of channels from the descriptor's own arrays, and keep it for all the rows. */
#ifndef EXACTQ_KERNELS_SMALL_H
#define EXACTQ_KERNELS_SMALL_H

#include "kernels/small_call.h"

/* Stores one register as to_bytes would. An ISA whose stores narrow has its own. */
#ifndef store_as_bytes
INLINE void store_as_bytes(void *to, vi32 v, vi32 offset, int32_t min, int32_t max) {
    const vi32 values[BATCH_REGISTERS] = {v, v, v, v};
    const vi32 offsets[BATCH_REGISTERS] = {offset, offset, offset, offset};
    const vi32 bytes = to_bytes(values, offsets, min, max);
    memcpy(to, &bytes, LANES);
}
#endif

/* One register of channels, at one of its rows. It holds copies for the reason that loop_state
 * does.
 */
typedef struct strip {
    const char *x;
    char *y;
    lanes p;
    vi32 zero_point;
    constants k;
} strip;

typedef void row_fn(const strip *s);

INLINE vi32 channels_of(const void *values, const small_block *block, size_t column) {
    const int32_t *first = (const int32_t *)values + block->channel + column;
#if VECTOR_BYTES > 4
    if (block->same) {
        int32_t value;
        memcpy(&value, first, sizeof value);
        return splat(value);
    }
#endif
    return load32(first);
}

INLINE strip strip_of(const small_call *call) {
    return (strip){.zero_point = splat(call->one_zero_point),
                   .k = {.min = call->min, .max = call->max, .ties_away = -call->ties_away}};
}

INLINE void for_each_row(strip *s, const small_call *call, const small_block *block, size_t column,
                         size_t in_bytes, row_fn *body) {
    const size_t out_bytes = 4 / in_bytes;
    const size_t stride = block->stride;
    s->x = call->x + in_bytes * (block->first + column);
    s->y = call->y + out_bytes * (block->first + column);
    for (size_t left = block->rows;; s->x += in_bytes * stride, s->y += out_bytes * stride) {
        body(s);
        if (--left == 0)
            return;
    }
}

INLINE void put_row(const strip *s, vi32 v) {
    store_as_bytes(s->y, v, s->zero_point, s->k.min, s->k.max);
}

/* Rescale. Shifts are -31..29, and saturating a left shift is harmless: see api/small.c. */

INLINE void row_of_bare_twice_away(const strip *s) {
    put_row(s, twice_away(load32(s->x), &s->p));
}

INLINE vi32 shifted_row(const strip *s) {
    return shift_left_saturate(load32(s->x), s->p.column[LEFT_SHIFT], false);
}

INLINE void row_of_twice_away(const strip *s) {
    put_row(s, twice_away(shifted_row(s), &s->p));
}

INLINE void row_of_twice_up(const strip *s) {
    put_row(s, twice_up(shifted_row(s), &s->p));
}

INLINE void row_of_once_up(const strip *s) {
    put_row(s, once_up(shifted_row(s), &s->p));
}

INLINE void rescale_strips(const small_call *given, const small_block *given_block,
                           small_formula formula, row_fn *body) {
    const small_call call = *given;
    const small_block block = *given_block;
    strip s = strip_of(&call);
    for (size_t column = 0; column < block.columns; column += LANES) {
        const vi32 shift = channels_of(call.shift, &block, column);
        s.p.column[MULTIPLIER] = channels_of(call.factor, &block, column);
        s.p.column[RIGHT_SHIFT] = max_i32(-shift, splat(least_right_shift(formula)));
        s.p.column[LEFT_SHIFT] = shift + s.p.column[RIGHT_SHIFT];
        for_each_row(&s, &call, &block, column, 4, body);
    }
}

static void small_rescale(const small_call *call, const small_block *block) {
    if (call->formula == SMALL_TWICE_UP)
        rescale_strips(call, block, SMALL_TWICE_UP, row_of_twice_up);
    else if (call->formula == SMALL_ONCE_UP)
        rescale_strips(call, block, SMALL_ONCE_UP, row_of_once_up);
    else if (call->shifts_left)
        rescale_strips(call, block, SMALL_TWICE_AWAY, row_of_twice_away);
    else
        rescale_strips(call, block, SMALL_TWICE_AWAY, row_of_bare_twice_away);
}

/* Quantize and dequantize. */

INLINE strip scaled_strip(const small_call *call, const small_block *block, size_t column) {
    strip s = strip_of(call);
    s.p.column[SCALE] = channels_of(call->factor, block, column);
    if (call->zero_point)
        s.zero_point = channels_of(call->zero_point, block, column);
    return s;
}

INLINE void row_of_quotients(const strip *s) {
    const vf32 v = divide_f32(as_f32(load32(s->x)), column_f32(&s->p, SCALE));
    put_row(s, round_checked(as_i32(v), &s->k));
}

INLINE void row_of_products(const strip *s) {
    const vf32 v = multiply_f32(as_f32(load32(s->x)), column_f32(&s->p, SCALE));
    put_row(s, round_checked(as_i32(v), &s->k));
}

static void small_quantize(const small_call *call, const small_block *block) {
    for (size_t column = 0; column < block->columns; column += LANES) {
        strip s = scaled_strip(call, block, column);
        if (call->formula == SMALL_DIVIDE) {
            for_each_row(&s, call, block, column, 4, row_of_quotients);
        } else {
            s.p.column[SCALE] = as_i32(divide_f32(splat_f32(1), column_f32(&s.p, SCALE)));
            for_each_row(&s, call, block, column, 4, row_of_products);
        }
    }
}

/* Flipping an i8's sign bit subtracts its `min`, and so that is subtracted from IN_ZERO too. */
INLINE void row_of_floats(const strip *s) {
    store32(s->y, scale_narrow(load_u8(s->x) ^ -s->k.min, &s->p));
}

static void small_dequantize(const small_call *call, const small_block *block) {
    for (size_t column = 0; column < block->columns; column += LANES) {
        strip s = scaled_strip(call, block, column);
        s.p.column[IN_ZERO] = s.zero_point - call->min;
        for_each_row(&s, call, block, column, 1, row_of_floats);
    }
}

#define SMALL_KERNEL(isa, op) const small_kernel exactq_##isa##_small_##op = {small_##op, LANES}
#define SMALL_KERNELS(isa)                                                                         \
    SMALL_KERNEL(isa, rescale);                                                                    \
    SMALL_KERNEL(isa, quantize);                                                                   \
    SMALL_KERNEL(isa, dequantize)

#endif
