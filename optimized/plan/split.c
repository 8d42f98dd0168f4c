#include "plan/split.h"

fixed_point exactq_split(splitting split, uint64_t real) {
    const uint64_t leading_one = (uint64_t)1 << 52;
    const int32_t exponent = (int32_t)(real >> 52 & 0x7ff);
    uint64_t significand = real & (leading_one - 1);
    int32_t shift = exponent - 1022;
    if (exponent != 0) {
        significand |= leading_one;
    } else if (significand == 0) {
        return (fixed_point){0, 0};
    } else {
        for (shift++; significand < leading_one; shift--)
            significand *= 2;
    }

    uint64_t multiplier = (significand + (1 << 21)) >> 22;
    if (multiplier > INT32_MAX) {
        multiplier /= 2;
        shift++;
    }
    if (split != SPLIT_PLAIN && shift < -31)
        return (fixed_point){0, 0};
    if (split == SPLIT_FLUSHING_AND_CAPPED && shift > 30)
        return (fixed_point){INT32_MAX, 30};
    return (fixed_point){(int32_t)multiplier, shift};
}
