/* Rare blocks, which the vector kernels leave to the scalar ones.
 *
 * To quantize, a block is ordinary if it has no NaN, and its largest magnitude a is 0 or within
 * 2^-60..2^60. So must nvfp4's tensor scale be. Every scale and inverse is then 0 or a normal
 * number, and no quotient is a NaN or beyond the codes' range by more than a rounding, but for
 * nvfp4's, which saturate. A vector kernel takes every block to be ordinary, and then has the
 * scalar kernel write the others again. Both come from one source, in which the functions
 * named _if_rare mark the steps that only a rare block needs.
 *
 * An ISA that flushes subnormals gives an ordinary block the same codes:
 * - No inverse is above 2^90. So a subnormal input, or product, has a quotient below 2^-36, which
 *   rounds as a zero of the same sign does.
 * - q4_1 and q5_1 subtract the minimum. If either operand is at least 2^-100, a subnormal is too
 *   small to move the rounded difference. If neither is, the block spans at least a / 2, so the
 *   difference has a quotient below 2^-33, and the code is 0 either way.
 * - modelopt tells a zero quotient from a subnormal one. Its kernels divide, which never flushes,
 *   and then test the bits. */
#ifndef EXACTQ_BLOCKS_RARE_H
#define EXACTQ_BLOCKS_RARE_H

enum { LEAST_ORDINARY = POWER_BITS(-60), GREATEST_ORDINARY = POWER_BITS(60) };

INLINE vi32 is_rare(vi32 magnitude) {
    return is_greater(magnitude, splat(GREATEST_ORDINARY)) |
           (is_greater(splat(LEAST_ORDINARY), magnitude) & is_greater(magnitude, splat(0)));
}

INLINE vi32 is_nan(vi32 bits) {
    return is_greater(bits & INT32_MAX, splat(F32_INFINITY));
}

/* The part of a call that starts at block `first`. ggml's layouts have no separate scales. */
INLINE block_call part_of(const block_call *call, size_t first, size_t blocks) {
    block_call part = *call;
    part.blocks = blocks;
    part.values += first * call->layout->length * value_bytes(call->type);
    part.bytes += first * call->layout->bytes;
    if (call->layout->scale_bytes != 0)
        part.scales += first;
    return part;
}

#if VECTOR_BYTES == 4

/* `choose`, for a mask that is never set in an ordinary block. */
INLINE vi32 choose_if_rare(vi32 mask, vi32 if_set, vi32 otherwise) {
    return choose(mask, if_set, otherwise);
}

/* Holds v to min..max, and takes a NaN to `for_nan`. An ordinary block gets the same code without
 * this. */
INLINE vf32 bound_if_rare(vf32 v, float min, float max, float for_nan) {
    return choose_f32(is_number(v), min_f32(max_f32(v, min), max), for_nan);
}

#else

INLINE vi32 choose_if_rare(vi32 mask, vi32 if_set, vi32 otherwise) {
    (void)mask, (void)if_set;
    return otherwise;
}

INLINE vf32 bound_if_rare(vf32 v, float min, float max, float for_nan) {
    (void)min, (void)max, (void)for_nan;
    return v;
}

#endif

/* Takes a NaN to +0. */
INLINE vf32 number_if_rare(vf32 v) {
    return as_f32(choose_if_rare(is_nan(as_i32(v)), splat(0), as_i32(v)));
}

/* To dequantize, a block is rare if its scale may give a NaN, which must then get the one pattern
 * of bits, or may give a subnormal that this ISA would flush. */
__attribute__((cold)) static void mend_dequantized(const block_call *call, size_t block) {
    const block_call one = part_of(call, block, 1);
#if FLUSHES_SUBNORMALS
    exactq_scalar_block_kernels.dequantize(&one);
#else
    for (char *y = one.values; y < one.values + 4 * call->layout->length; y += VECTOR_BYTES)
        store32(y, as_i32(with_fixed_nan(as_f32(load32(y)))));
#endif
}

#endif
