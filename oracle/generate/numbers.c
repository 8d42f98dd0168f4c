/* Awkward numbers, and their neighbours. */
#include "generate/aim.h"

#include <math.h>

float_format format_of(ref_type type) {
    switch (type) {
    case REF_F64:
        return (float_format){53, 1023};
    case REF_F16:
        return (float_format){11, 15};
    case REF_BF16:
        return (float_format){8, 127};
    default:
        return (float_format){24, 127};
    }
}

interval range_of(ref_type type) {
    const ref_type_info *info = ref_type_of(type);
    return (interval){info->min, info->max};
}

interval positive_range_of(ref_type type) {
    const float_format format = format_of(type);
    return (interval){ldexp(1, 2 - format.max_exponent - format.precision), range_of(type).high};
}

interval intersection(interval a, interval b) {
    return (interval){fmax(a.low, b.low), fmin(a.high, b.high)};
}

double confine(double value, interval limits) {
    if (value > limits.high)
        return limits.high;
    return value >= limits.low ? value : limits.low;
}

bool contains(interval limits, double value) {
    return value >= limits.low && value <= limits.high;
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
    const float_format format = format_of(type);
    const double magnitude = fmin(fabs(round_to(type, value)), range_of(type).high);
    const double binade = ulps < 0 ? nextafter(magnitude, 0) : magnitude;
    const int exponent = ilogb(fmax(binade, ldexp(1, 1 - format.max_exponent)));
    const double moved = magnitude + ldexp((double)ulps, exponent + 1 - format.precision);
    return copysign(round_to(type, fmax(moved, 0)), value);
}

double aim_beside(rng *random, ref_type type, double value) {
    static const unsigned weights[] = {40, 38, 12, 10};
    int64_t ulps = (int64_t)RNG_WEIGHTED(random, weights);
    if (ulps == 0)
        return round_to(type, value);
    /* A single stray bit finds a sticky mask that misses it. */
    if (ulps == 3)
        ulps = INT64_C(1) << rng_between(random, 1, format_of(type).precision - 5);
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

double aim_integer(rng *random, interval range) {
    static const unsigned weights[] = {14, 10, 10, 10, 22, 34};
    const double reach = fmax(fabs(range.low), fabs(range.high));
    double value = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        value = (double)rng_between(random, -2, 2);
        break;
    case 1:
        return confine(range.low + (double)rng_any_length(random, 3), range);
    case 2:
        return confine(range.high - (double)rng_any_length(random, 3), range);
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
    if (contains(range, value))
        return value;
    return (double)rng_between(random, (int64_t)range.low, (int64_t)range.high);
}
