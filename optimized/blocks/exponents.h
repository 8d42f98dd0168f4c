/* Scales that are powers of two. A biased exponent is 127 more than the true one, as in E8M0. */
#ifndef EXACTQ_BLOCKS_EXPONENTS_H
#define EXACTQ_BLOCKS_EXPONENTS_H

enum { FRACTION_MASK = (1 << 23) - 1, GREATEST_E8M0 = 254 };

/* For 0..254. The first of these is the subnormal 2^-127. */
INLINE vf32 from_biased(vi32 exponent) {
    return as_f32(max_i32(shift_left_by(exponent, 23), splat(1 << 22)));
}

/* Some dialects take lg(v), which is log2 v rounded to f32. That is a whole number not only at a
 * power of two, but also at the nearest few floats. This counts those at the top of v's binade.
 *
 * Let v lie in 2^k..2^(k + 1), so that its logarithm lies in k..k + 1. The magnitudes of those
 * logarithms are in the binade of m, where m = k for k >= 0, and -k - 1 otherwise. If that binade
 * starts at 2^n, their last bit is worth 2^(n - 23), so one within 2^(n - 24) of an end rounds to
 * it. The jth float from the top is 2^(k + 1) * (1 - j * 2^-24), whose logarithm is j * 2^-24 / ln
 * 2 from the end, to within one part in 2^18. So it rounds there if j < 2^n * ln 2. For n = 0..7
 * that bound is never within 0.09 of a whole number, so the small error decides nothing. For m = 0
 * no float is near enough.
 *
 * At the bottom of the binade, each float adds twice as much to the logarithm. So half as many
 * round to that end. */
INLINE vi32 floats_with_whole_lg(vi32 bits) {
    const vi32 k = (bits >> 23) - 127;
    const vf32 binade = mask_f32(splat(F32_INFINITY), to_f32(k ^ (k >> 31)));
    return round_down(multiply_f32(binade, splat_f32(0.693147F)));
}

/* Holds a biased exponent to what E8M0 has. An infinite block takes the greatest. */
INLINE vi32 held_exponent(vi32 exponent, vi32 a) {
    return choose_if_rare(is_equal(a, splat(F32_INFINITY)), splat(GREATEST_E8M0),
                          clamp_i32(exponent, splat(0), splat(GREATEST_E8M0)));
}

/* f32(a / largest), as the bits that it would have if f32 had no least exponent. */
INLINE vi32 ratio_bits(vi32 a, int32_t largest) {
    const vi32 ratio = as_i32(divide_f32(as_f32(a), as_f32(splat(largest))));
    return choose_if_rare(is_greater(splat(1 << 23), ratio),
                          subtract_wrap(as_i32(to_f32(ratio)), splat(149 << 23)), ratio);
}

/* The biased exponent of a block whose largest magnitude is a. `largest` has the bits of the
 * largest element. Adding to a float's bits carries into its exponent just where each rule turns.
 * The first three rules give a subnormal a an exponent of at most -127, as its bits do. */
INLINE vi32 mx_exponent(exponent_rule rule, vi32 a, int32_t largest, int fraction_bits) {
    if (rule < CEILING_OF_RATIO) {
        const int32_t carries[] = {[FLOOR_OF_LOG] = 0,
                                   [CEILING_OF_LOG] = FRACTION_MASK,
                                   [FLOOR_OF_ROUNDED] = 1 << (22 - fraction_bits)};
        return held_exponent((add_wrap(a, splat(carries[rule])) >> 23) - ((largest >> 23) - 127),
                             a);
    }
    vi32 ratio = ratio_bits(a, largest);
    if (rule == CEILING_OF_RATIO_LG)
        ratio = subtract_wrap(ratio, floats_with_whole_lg(ratio) >> 1);
    return held_exponent(add_wrap(ratio, splat(FRACTION_MASK)) >> 23, a);
}

/* floor(lg a) - 2, for ggml's mxfp4. */
INLINE vi32 ggml_exponent(vi32 a) {
    return held_exponent((add_wrap(a, floats_with_whole_lg(a)) >> 23) - 2, a);
}

#endif
