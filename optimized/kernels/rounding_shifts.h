/* Saturating and rounding arithmetic, for the ISAs that have no instruction for them. Counts are
 * 0..31 unless stated, and multipliers are not negative. None overflows on the way to its result.
 */
#ifndef EXACTQ_KERNELS_ROUNDING_SHIFTS_H
#define EXACTQ_KERNELS_ROUNDING_SHIFTS_H

#if !ROUNDS_WHILE_SHIFTING

/* 2^(count - 1), or 0 for a count of 0. */
INLINE vi32 half_unit(vi32 count, bool same) {
    return shift_right(splat(1 << 30), 31 - count, same);
}

/* a - b, clamped to int32. The true difference is negative where a < b, so it has wrapped wherever
 * its sign says otherwise. */
INLINE vi32 subtract_saturate(vi32 a, vi32 b) {
    const vi32 sign = is_greater(b, a);
    const vi32 wrapped = subtract_wrap(a, b);
    return choose_by_sign(wrapped ^ sign, sign ^ INT32_MAX, wrapped);
}

/* v * 2^count, clamped to int32. */
INLINE vi32 shift_left_saturate(vi32 v, vi32 count, bool same) {
    const vi32 shifted = shift_left(v, count, same);
    return choose(is_equal(shift_right(shifted, count, same), v), shifted, (v >> 31) ^ INT32_MAX);
}

/* v / 2^count with ties upward. Adding the half first would overflow near INT32_MAX. */
INLINE vi32 shift_round_up(vi32 v, vi32 count, bool same) {
    return shift_right(v, count, same) + min_i32(v & half_unit(count, same), splat(1));
}

/* v / 2^count with ties away from zero, for v above INT32_MIN. */
INLINE vi32 shift_round_away(vi32 v, vi32 count, bool same) {
    return shift_magnitude(v, half_unit(count, same), count, same);
}

/* For a high word of at most 2^30 in magnitude, which leaves room to add the half. */
INLINE vi32 round_high_word(vi32 high, vi32 count, bool same) {
    return shift_right(high + half_unit(count - 1, same), count - 1, same);
}

/* v * multiplier / 2^(31 + count) with ties upward, for a count of 2 or more. The half that rounds
 * the product is then a multiple of 2^32, so its high word alone rounds the same way. */
INLINE vi32 multiply_round_up(vi32 v, vi32 multiplier, vi32 count, bool same) {
    return round_high_word(multiply_high(v, multiplier), count, same);
}

/* The same with ties away from zero. Taking 1 from a negative product turns its ties downward, and
 * changes its high word only if the low word is 0. */
INLINE vi32 multiply_round_away(vi32 v, vi32 multiplier, vi32 count, bool same) {
    const vi32 borrow = is_equal(multiply_low(v, multiplier), splat(0)) & (v >> 31);
    return round_high_word(multiply_high(v, multiplier) + borrow, count, same);
}

#endif

#endif
