/* Awkward numbers, and their neighbours. */
#include "generate/aim.h"

#include <math.h>

ref_interval intersection(ref_interval a, ref_interval b) {
    return (ref_interval){fmax(a.min, b.min), fmin(a.max, b.max)};
}

double confine(double value, ref_interval limits) {
    if (value > limits.max)
        return limits.max;
    return value >= limits.min ? value : limits.min;
}

double round_to(ref_type type, double value) {
    if (type == REF_F64)
        return value;
    return type == REF_F32 ? (float)value : ref_round_to(type, value);
}

double either_sign(rng *random, double value) {
    return rng_percent(random, 50) ? -value : value;
}

double step_by(ref_type type, double value, int64_t ulps) {
    const double magnitude = fmin(fabs(round_to(type, value)), ref_range_of(type).max);
    const double binade = ulps < 0 ? nextafter(magnitude, 0) : magnitude;
    const int exponent = ilogb(fmax(binade, ref_normal_range_of(type).min));
    const double moved = magnitude + ldexp((double)ulps, exponent + 1 - ref_precision_of(type));
    return copysign(round_to(type, fmax(moved, 0)), value);
}

double aim_beside(rng *random, ref_type type, double value) {
    static const unsigned weights[] = {40, 38, 12, 10};
    int64_t ulps = (int64_t)RNG_WEIGHTED(random, weights);
    if (ulps == 0)
        return round_to(type, value);
    /* A single stray bit finds a sticky mask that misses it. */
    if (ulps == 3)
        ulps = INT64_C(1) << rng_between(random, 1, ref_precision_of(type) - 5);
    return step_by(type, value, rng_percent(random, 50) ? ulps : -ulps);
}

double aim_significand(rng *random, int precision) {
    static const unsigned weights[] = {14, 6, 4, 20, 5, 51};
    const double ulp = ldexp(1, 1 - precision);
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return 1;
    case 1:
        return 2 - ulp * (double)(1 + rng_any_length(random, 3));
    case 2:
        return 1 + ulp * (double)(1 + rng_any_length(random, 3));
    case 3:
        precision = 2 + (int)rng_any_length(random, (uint64_t)precision - 2);
        break;
    case 4: { /* just below a short significand, where a split reciprocal loses the most */
        const double above = 1 + (double)rng_between(random, 1, 128) / 128;
        return fmax(above - ulp * (double)rng_between(random, 1, 3), 1);
    }
    default:
        break;
    }
    return 1 + ldexp((double)rng_below(random, UINT64_C(1) << (precision - 1)), 1 - precision);
}

double aim_integer(rng *random, ref_interval range) {
    static const unsigned weights[] = {14, 10, 10, 10, 22, 34};
    const double reach = fmax(fabs(range.min), fabs(range.max));
    double value = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        value = (double)rng_between(random, -2, 2);
        break;
    case 1:
        return confine(range.min + (double)rng_any_length(random, 3), range);
    case 2:
        return confine(range.max - (double)rng_any_length(random, 3), range);
    case 3:
        value = ldexp(1, (int)rng_between(random, 0, ilogb(reach + 1)));
        value = either_sign(random, value);
        value += (double)rng_between(random, -1, 1);
        break;
    case 4:
        value = (double)rng_any_length(random, (uint64_t)reach);
        value = either_sign(random, value) + 0.0;
        break;
    default:
        value = NAN;
    }
    if (ref_contains(range, value))
        return value;
    return (double)rng_between(random, (int64_t)range.min, (int64_t)range.max);
}
