/* Inputs of quantize, aimed through their own channel's scale. */
#include "generate/aim.h"

#include <math.h>

static double value_of_code(ref_type type, uint64_t code) {
    uint8_t storage = 0;
    ref_store_bits(type, &storage, 0, code);
    return ref_load(type, &storage, 0);
}

/* A quotient on or between the values of a float8 or float4 type. */
static double aim_small_float(rng *random, ref_type type, value_kind kind) {
    const ref_type_info *info = ref_type_of(type);
    uint64_t top = (UINT64_C(1) << (info->bits - 1)) - 1;
    while (value_of_code(type, top) != info->max)
        top--;
    if (kind == VALUE_BEYOND) {
        const double half_step = (info->max - value_of_code(type, top - 1)) / 2;
        const uint64_t halves = 1 + rng_any_length(random, rng_percent(random, 70) ? 7 : 1 << 30);
        return either_sign(random, info->max + half_step * (double)halves);
    }
    const uint64_t code = (uint64_t)aim_integer(random, (ref_interval){0, (double)top - 1});
    const double below = value_of_code(type, code);
    const double gap = value_of_code(type, code + 1) - below;
    double fraction = 0.5;
    if (kind != VALUE_TIE)
        fraction = kind == VALUE_LEVEL ? (double)rng_below(random, 2) : rng_unit(random);
    return either_sign(random, below + gap * fraction);
}

static double aim_quotient(rng *random, const ref_call *call, double zero_point, value_kind kind) {
    if (!ref_type_of(call->out)->is_integer)
        return aim_small_float(random, call->out, kind);
    const ref_interval levels = aim_levels(random, call, zero_point);
    if (kind == VALUE_BEYOND)
        return aim_overflow(random, levels, zero_point);
    const double level = aim_integer(random, levels);
    if (kind == VALUE_TIE)
        return level + either_sign(random, 0.5);
    return kind == VALUE_LEVEL ? level : level + rng_unit(random) - 0.5;
}

void aim_special_float(rng *random, ref_call *call, size_t index) {
    enum { ZERO, SUBNORMAL, LEAST_NORMAL, LARGEST, INFINITE, QUIET_NAN, ANY_NAN, ANY_BITS };
    static const unsigned weights[] = {12, 14, 6, 8, 18, 12, 10, 20};
    const uint64_t sign = UINT64_C(1) << (ref_type_of(call->in)->bits - 1);
    const uint64_t least_normal = UINT64_C(1) << (ref_precision_of(call->in) - 1);
    const uint64_t infinity = sign - least_normal;
    uint64_t bits = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case SUBNORMAL:
        bits = 1 + (uint64_t)aim_integer(random, (ref_interval){0, (double)least_normal - 2});
        break;
    case LEAST_NORMAL:
        bits = least_normal + rng_below(random, 2);
        break;
    case LARGEST:
        bits = infinity - 1 - rng_below(random, 2);
        break;
    case INFINITE:
        bits = infinity;
        break;
    case QUIET_NAN:
        bits = infinity + least_normal / 2;
        break;
    case ANY_NAN:
        bits = infinity + 1 +
               (uint64_t)aim_integer(random, (ref_interval){0, (double)least_normal - 2});
        break;
    case ANY_BITS:
        bits = rng_below(random, sign);
        break;
    default:
        break;
    }
    ref_store_bits(call->in, call->x.data, index, rng_percent(random, 50) ? bits | sign : bits);
}

void aim_float(rng *random, ref_call *call, const ref_terms *terms, value_kind kind, size_t index) {
    if (kind == VALUE_SPECIAL) {
        aim_special_float(random, call, index);
        return;
    }
    const double quotient = aim_quotient(random, call, terms->zero_point, kind);
    double value =
        ref_multiplies_by_scale(call->variant) ? quotient / terms->scale : quotient * terms->scale;
    /* ONE's u8 counts steps from the nudged minimum. */
    if (ref_is_given(call, REF_NUDGED_MIN) && call->out == REF_U8 && isfinite(terms->nudged_min))
        value = terms->nudged_min + (quotient + terms->zero_point) * terms->scale;
    ref_store(call->in, call->x.data, index, aim_beside(random, call->in, value));
}
