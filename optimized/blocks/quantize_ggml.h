/* Quantizing to ggml's layouts. Codes come from the f32 scale d, and only its stored copy is f16.
 */
#ifndef EXACTQ_BLOCKS_QUANTIZE_GGML_H
#define EXACTQ_BLOCKS_QUANTIZE_GGML_H

/* Extremes. They skip NaNs, and a block that has nothing else has extremes of +0. */

INLINE vi32 read_number(const char *x, size_t i) {
    const vi32 bits = read_bits(x, i);
    return choose_if_rare(is_nan(bits), splat(0), bits);
}

INLINE vi32 read_number_magnitude(const char *x, size_t i) {
    return read_number(x, i) & INT32_MAX;
}

/* Takes floats to integers in the same order, with -0 below +0, and back again. */
INLINE vi32 in_order(vi32 bits) {
    return bits ^ shift_down(bits >> 31, 1);
}

INLINE vi32 read_for_max(const char *x, size_t i) {
    const vi32 bits = read_bits(x, i);
    return choose_if_rare(is_nan(bits), splat(INT32_MIN), in_order(bits));
}

INLINE vi32 read_for_min(const char *x, size_t i) {
    const vi32 bits = read_bits(x, i);
    return choose_if_rare(is_nan(bits), splat(INT32_MAX), in_order(bits));
}

/* Replaces each marked extreme by the first element of its block that has that magnitude. */
static void find_first(const char *x, size_t length, const int32_t *marks, int32_t *extremes) {
    for (size_t b = 0; b < group_blocks(length); b++) {
        if (marks[b] == 0)
            continue;
        const int32_t magnitude = extremes[b] & INT32_MAX;
        const char *next = x + 4 * length * b;
        do {
            memcpy(&extremes[b], next, sizeof *extremes);
            next += sizeof *extremes;
        } while ((extremes[b] & INT32_MAX) != magnitude);
    }
}

/* Where an extreme may be in a block with either sign, the first in the block counts. */
INLINE vi32 first_of_equals(const char *x, size_t length, vi32 extreme, vi32 has_either_sign) {
    if (!any_lane(has_either_sign))
        return extreme;
    int32_t marks[LANES];
    int32_t extremes[LANES];
    store32(marks, has_either_sign);
    store32(extremes, extreme);
    find_first(x, length, marks, extremes);
    return load32(extremes);
}

/* The first element of the largest magnitude, or +0. As signed integers, the floats without a sign
 * are in order of magnitude, and above the others. As unsigned ones, those with a sign are. */
INLINE vi32 find_peak(const char *x, size_t length) {
    const vi32 above = max_i32(extremes_of(x, length, read_number, max_i32), splat(0));
    const vi32 below = extremes_of(x, length, read_number, max_u32) ^ INT32_MIN;
    return first_of_equals(x, length, choose(is_greater(below, above), below | INT32_MIN, above),
                           is_equal(above, below) & is_greater(above, splat(0)));
}

/* Scales. */

/* dividend / divisor, or 0 for a divisor of 0. */
INLINE vf32 divide_or_zero(float dividend, vf32 divisor) {
    return mask_f32(is_greater(as_i32(divisor) & INT32_MAX, splat(0)),
                    divide_f32(splat_f32(dividend), divisor));
}

INLINE void keep_d(group_scales *scales, vf32 d) {
    store_halves(scales->stored_d, d);
    store_f32(scales->factor, divide_or_zero(1, d));
}

INLINE vi32 derive_q8(const block_call *call, const char *x, group_scales *scales) {
    const vi32 a = extremes_of(x, BLOCK_LENGTH, read_number_magnitude, max_i32);
    const vf32 d = divide_f32(as_f32(a), splat_f32(127));
    store_f32(scales->d, d);
    store_halves(scales->stored_d, d);
    store_f32(scales->factor,
              call->rules.inverts_range ? divide_or_zero(127, as_f32(a)) : divide_or_zero(1, d));
    return a;
}

/* For q4_0 and q5_0, which have 16 and 32 levels. Half of that has an exact reciprocal. */
INLINE vi32 derive_centred(const char *x, group_scales *scales, float levels) {
    const vi32 peak = find_peak(x, BLOCK_LENGTH);
    keep_d(scales, multiply_f32(as_f32(peak), splat_f32(-2 / levels)));
    return peak & INT32_MAX;
}

/* For q4_1 and q5_1. No number reads as INT32_MIN, so that marks a block of NaNs. */
INLINE vi32 derive_from_minimum(const char *x, group_scales *scales, float levels) {
    const vi32 highest = extremes_of(x, BLOCK_LENGTH, read_for_max, max_i32);
    const vi32 is_empty = is_equal(highest, splat(INT32_MIN));
    const vi32 max = choose_if_rare(is_empty, splat(0), in_order(highest));
    const vi32 lowest = choose_if_rare(
        is_empty, splat(0), in_order(extremes_of(x, BLOCK_LENGTH, read_for_min, min_i32)));
    const vi32 min = first_of_equals(x, BLOCK_LENGTH, lowest, is_equal(lowest, splat(INT32_MIN)));
    keep_d(scales, divide_f32(subtract_f32(as_f32(max), as_f32(min)), splat_f32(levels - 1)));
    store32(scales->minimum, min);
    store_halves(scales->stored_m, as_f32(min));
    return max_i32(max & INT32_MAX, min & INT32_MAX);
}

INLINE vi32 derive_q4_0(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    return derive_centred(x, scales, 16);
}

INLINE vi32 derive_q5_0(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    return derive_centred(x, scales, 32);
}

INLINE vi32 derive_q4_1(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    return derive_from_minimum(x, scales, 16);
}

INLINE vi32 derive_q5_1(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    return derive_from_minimum(x, scales, 32);
}

/* A block of zeros is all zero bytes. An infinite peak gives a factor of 0 and an infinite d. */
INLINE vi32 derive_q8_K(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    const vi32 peak = find_peak(x, K_LENGTH);
    const vf32 factor = divide_or_zero(-127, as_f32(peak));
    store_f32(scales->factor, factor);
    store_f32(scales->d, mask_f32(~is_equal(peak, splat(0)), divide_f32(splat_f32(1), factor)));
    return peak & INT32_MAX;
}

INLINE vi32 derive_ggml_mxfp4(const block_call *call, const char *x, group_scales *scales) {
    (void)call;
    const vi32 a = extremes_of(x, BLOCK_LENGTH, read_number_magnitude, max_i32);
    const vi32 exponent = ggml_exponent(a);
    keep_scale_bytes(scales, exponent);
    store_f32(scales->factor, from_biased(GREATEST_E8M0 - exponent));
    return a;
}

/* Codes. */

/* Setting the last bit sends ties away from zero, as round_away in isa/scalar.h shows. */
INLINE vi32 code_q8(const block_call *call, const batch *in) {
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vf32 v = bound_if_rare(multiply_f32(in->x[r], in->factor[r]), -128, 127, 0);
        codes[r] = round_even(as_f32(as_i32(v) | (int32_t)!call->rules.ties_to_even));
    }
    return signed_bytes(codes);
}

/* Adding 1.5 * 2^23 rounds the sum to a whole number, so a fused product is rounded only once. */
INLINE vi32 code_q8_K(const block_call *call, const batch *in) {
    const vf32 whole = splat_f32(0x1.8p23F);
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vf32 v = call->rules.fuses
                           ? subtract_f32(fused_multiply_add(in->x[r], in->factor[r], whole), whole)
                           : multiply_f32(in->x[r], in->factor[r]);
        codes[r] = round_even(bound_if_rare(v, -128, 127, 0));
    }
    return signed_bytes(codes);
}

/* trunc(v * factor + zero + 1/2), where `zero` is the code of 0 and of a NaN. In an ordinary block
 * the sum is above 0, so rounding down truncates it. */
INLINE vi32 code_of_level(const block_call *call, const vf32 *v, const vf32 *factor, int32_t levels,
                          float zero) {
    const vf32 start = splat_f32(zero + 0.5F);
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vf32 sum = call->rules.fuses ? fused_multiply_add(v[r], factor[r], start)
                                           : add_f32(multiply_f32(v[r], factor[r]), start);
        codes[r] = round_down(bound_if_rare(sum, 0, (float)levels, zero));
    }
    return limit_bytes(signed_bytes(codes), levels - 1);
}

INLINE vi32 code_from_minimum(const block_call *call, const batch *in, int32_t levels) {
    vf32 v[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        v[r] = subtract_f32(in->x[r], in->minimum[r]);
    }
    return code_of_level(call, v, in->factor, levels, 0);
}

INLINE vi32 code_q4_0(const block_call *call, const batch *in) {
    return code_of_level(call, in->x, in->factor, 16, 8);
}

INLINE vi32 code_q5_0(const block_call *call, const batch *in) {
    return code_of_level(call, in->x, in->factor, 32, 16);
}

INLINE vi32 code_q4_1(const block_call *call, const batch *in) {
    return code_from_minimum(call, in, 16);
}

INLINE vi32 code_q5_1(const block_call *call, const batch *in) {
    return code_from_minimum(call, in, 32);
}

INLINE vi32 code_ggml_mxfp4(const block_call *call, const batch *in) {
    (void)call;
    return encode_ggml_e2m1(in->x, in->factor);
}

/* Layouts of 8 bits. */

/* `d` and `codes` are those of the group's first block, and `stride` is a block's size. */
INLINE void write_q8(const group *g, uint8_t *d, uint8_t *codes, size_t stride) {
    UNROLLED for (size_t b = 0; b < LANES; b += step_blocks(BLOCK_LENGTH)) {
        uint8_t step[MAX_BATCH];
        encode_step(g, b, code_q8, step);
        UNROLLED for (size_t i = 0; i < step_blocks(BLOCK_LENGTH); i++) {
            store_little_endian(d + (b + i) * stride, g->scales->stored_d[b + i], 2);
            memcpy(codes + (b + i) * stride, step + i * BLOCK_LENGTH, BLOCK_LENGTH);
        }
    }
}

INLINE void write_q8_0(const group *g) {
    uint8_t *y = g->call->bytes + g->first * sizeof(q8_0_block);
    write_q8(g, y + offsetof(q8_0_block, d), y + offsetof(q8_0_block, codes), sizeof(q8_0_block));
}

INLINE vi32 read_code(const char *codes, size_t i) {
    return load_bytes((const uint8_t *)codes, i, true);
}

/* The sums come from the codes that were just stored. */
INLINE void write_q8_1(const group *g) {
    const size_t stride = sizeof(q8_1_block);
    uint8_t *y = g->call->bytes + g->first * stride;
    uint8_t *codes = y + offsetof(q8_1_block, codes);
    write_q8(g, y + offsetof(q8_1_block, d), codes, stride);
    const vi32 sums =
        combine_blocks((const char *)codes, stride, BLOCK_LENGTH, read_code, add_wrap);
    uint16_t stored[LANES];
    store_halves(stored, multiply_f32(as_f32(load32(g->scales->d)), to_f32(sums)));
    UNROLLED_SIXTEEN for (size_t b = 0; b < LANES; b++) {
        store_little_endian(y + b * stride + offsetof(q8_1_block, s), stored[b], 2);
    }
}

INLINE void write_q8_K(const group *g) {
    enum { SUMMED = 16 };
    q8_K_block *block = (q8_K_block *)g->call->bytes + g->first;
    uint32_t d;
    memcpy(&d, g->scales->d, sizeof d);
    store_little_endian(block->d, d, sizeof d);
    encode_step(g, 0, code_q8_K, block->codes);
    for (size_t i = 0; i < K_LENGTH / SUMMED; i += LANES) {
        const char *codes = (const char *)block->codes + i * SUMMED;
        uint16_t sums[LANES];
        store_low16(sums, combine_blocks(codes, SUMMED, SUMMED, read_code, add_wrap));
        UNROLLED_SIXTEEN for (size_t lane = 0; lane < LANES; lane++) {
            store_little_endian(block->sums[i + lane], sums[lane], 2);
        }
    }
}

/* Layouts of 4 and 5 bits. Byte j of `low` has the low bits of codes j and j + 16. */

/* Stores block b of a group. Bit j of `high` is bit 4 of code j. */
typedef void store_block_fn(const group *g, size_t b, const uint8_t low[16], uint32_t high);

/* The blocks' first halves are encoded apart from their second ones, so that joining them moves
 * nothing across a register. */
INLINE void write_halves(const group *g, code_fn *code, store_block_fn *store) {
    enum { HALF = BLOCK_LENGTH / 2 };
    for (size_t b = 0; b < LANES; b += step_blocks(HALF)) {
        uint8_t firsts[MAX_BATCH];
        uint8_t seconds[MAX_BATCH];
        uint8_t low[MAX_BATCH];
        for (size_t i = 0; i < step_blocks(HALF) * HALF; i += BATCH) {
            const vi32 first = encode_batch(g, b, 0, HALF, i, code);
            const vi32 second = encode_batch(g, b, HALF, HALF, i, code);
            store32(firsts + i, first);
            store32(seconds + i, second);
            store32(low + i, (first & 0x0f0f0f0f) | (shift_left_by(second, 4) & ~0x0f0f0f0f));
        }
        UNROLLED for (size_t i = 0; i < step_blocks(HALF); i++) {
            store(g, b + i, low + i * HALF,
                  fifth_bits(firsts + i * HALF) | fifth_bits(seconds + i * HALF) << HALF);
        }
    }
}

INLINE void store_q4_0(const group *g, size_t b, const uint8_t low[16], uint32_t high) {
    (void)high;
    q4_0_block *block = (q4_0_block *)g->call->bytes + g->first + b;
    store_little_endian(block->d, g->scales->stored_d[b], 2);
    memcpy(block->low, low, sizeof block->low);
}

INLINE void store_q4_1(const group *g, size_t b, const uint8_t low[16], uint32_t high) {
    (void)high;
    q4_1_block *block = (q4_1_block *)g->call->bytes + g->first + b;
    store_little_endian(block->d, g->scales->stored_d[b], 2);
    store_little_endian(block->m, g->scales->stored_m[b], 2);
    memcpy(block->low, low, sizeof block->low);
}

INLINE void store_q5_0(const group *g, size_t b, const uint8_t low[16], uint32_t high) {
    q5_0_block *block = (q5_0_block *)g->call->bytes + g->first + b;
    store_little_endian(block->d, g->scales->stored_d[b], 2);
    store_little_endian(block->high, high, 4);
    memcpy(block->low, low, sizeof block->low);
}

INLINE void store_q5_1(const group *g, size_t b, const uint8_t low[16], uint32_t high) {
    q5_1_block *block = (q5_1_block *)g->call->bytes + g->first + b;
    store_little_endian(block->d, g->scales->stored_d[b], 2);
    store_little_endian(block->m, g->scales->stored_m[b], 2);
    store_little_endian(block->high, high, 4);
    memcpy(block->low, low, sizeof block->low);
}

INLINE void store_ggml_mxfp4(const group *g, size_t b, const uint8_t low[16], uint32_t high) {
    (void)high;
    mxfp4_block *block = (mxfp4_block *)g->call->bytes + g->first + b;
    block->e8m0 = g->scales->scale_bytes[b];
    memcpy(block->low, low, sizeof block->low);
}

#define HALVES_KERNEL(name)                                                                        \
    INLINE void write_##name(const group *g) {                                                     \
        write_halves(g, code_##name, store_##name);                                                \
    }                                                                                              \
    QUANTIZING_KERNEL(name, BLOCK_LENGTH, derive_##name)

/* Kernels. */

QUANTIZING_KERNEL(q8_0, BLOCK_LENGTH, derive_q8)
QUANTIZING_KERNEL(q8_1, BLOCK_LENGTH, derive_q8)
QUANTIZING_KERNEL(q8_K, K_LENGTH, derive_q8_K)
HALVES_KERNEL(q4_0)
HALVES_KERNEL(q4_1)
HALVES_KERNEL(q5_0)
HALVES_KERNEL(q5_1)
HALVES_KERNEL(ggml_mxfp4)

#endif
