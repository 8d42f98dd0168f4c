/* Inputs of dequantize, rescale and requantize, aimed through their own channel's parameters. */
#include "generate/aim.h"

#include <math.h>

/* A difference, up to `reach`, whose product with `ratio` lies unusually near a multiple of 1/2:
 * the denominator of one of the continued fraction's convergents, times a small odd number. */
static double aim_near_tie(rng *random, double ratio, double reach) {
    double rest = 2 * ratio;
    double previous = 0;
    double denominator = 1;
    while (rest > floor(rest) && !rng_percent(random, 5)) {
        rest = 1 / (rest - floor(rest));
        const double next = floor(rest) * denominator + previous;
        if (!(next <= reach))
            break;
        previous = denominator;
        denominator = next;
    }
    const double room = confine((reach / denominator - 1) / 2, (ref_interval){0, INT32_MAX});
    const double odd = 2 * (double)rng_any_length(random, (uint64_t)room) + 1;
    return either_sign(random, denominator * odd);
}

/* Where x - zero_point, or its left shift, stops fitting an intermediate. */
static double aim_wide_difference(rng *random, double ratio) {
    int exponent = (int)rng_between(random, 29, 32);
    if (rng_percent(random, 50))
        exponent -= ratio >= 1 && ratio < 0x1p32 ? ilogb(ratio) + 1 : 0;
    else if (rng_percent(random, 50))
        exponent = (int)rng_between(random, 7, 28);
    const double edge = either_sign(random, ldexp(1, exponent));
    return edge + (double)rng_between(random, -2, 1);
}

static double aim_scaled_difference(rng *random, const ref_call *call, const ref_terms *terms,
                                    ref_interval differences, value_kind kind) {
    const double ratio = ref_rough_ratio(call, terms);
    if (kind == VALUE_SPECIAL)
        return aim_wide_difference(random, ratio);
    const ref_interval unsaturated = aim_levels(random, call, terms->out_zero_point);
    if (kind == VALUE_BEYOND) {
        const double level = aim_overflow(random, unsaturated, terms->out_zero_point);
        return rint(level / ratio) + (double)rng_between(random, -1, 1);
    }
    const ref_interval levels = intersection(
        unsaturated, (ref_interval){floor(differences.min * ratio), ceil(differences.max * ratio)});
    if (!(levels.min <= levels.max))
        return NAN;
    if (kind == VALUE_TIE && rng_percent(random, 30)) {
        const double widest = fmax(-differences.min, differences.max);
        return aim_near_tie(random, ratio, fmin(fmax(-levels.min, levels.max) / ratio, widest));
    }
    double level = aim_integer(random, levels);
    if (kind == VALUE_INSIDE)
        return rint((level + rng_unit(random) - 0.5) / ratio);
    if (kind == VALUE_TIE)
        level += either_sign(random, 0.5);
    /* A float flow cannot tell apart integers that share an f32. */
    if (fabs(level / ratio) > 0x1p24 && rng_percent(random, 35))
        return rint(aim_beside(random, REF_F32, level / ratio));
    static const double offsets[] = {0, 0, 0, 0, 0, 1, -1, 1, -1, 2, -2};
    return rint(level / ratio) + RNG_PICK(random, offsets);
}

/* A difference whose product with the scale, or whose own conversion, is a tie in the output type
 * or nearly one, so that a second rounding shows. */
static double aim_product_tie(rng *random, ref_type out, double scale, ref_interval differences) {
    const int precision = ref_precision_of(out);
    const double start = aim_integer(random, differences);
    if (out == REF_F32) {
        const double ulp = ldexp(1, ilogb(fabs(start) + 1) + 1 - precision);
        return ulp < 2 ? start
                       : rint(start / ulp) * ulp + ulp / 2 + (double)rng_between(random, -1, 1);
    }
    double best = start;
    double least_distance = 1;
    for (int tries = 0; tries < 24 && start != 0; tries++) {
        int exponent = 0;
        const double units = ldexp(frexp(start * scale, &exponent), precision);
        const double tie = ldexp(floor(units) - copysign(tries, start) + 0.5, exponent - precision);
        const double candidate = rint(tie / scale);
        const double distance = fabs(candidate - tie / scale);
        if (distance > 0 && distance < least_distance) {
            least_distance = distance;
            best = candidate;
        }
    }
    return best;
}

static double aim_dequantized_difference(rng *random, const ref_call *call, double scale,
                                         ref_interval differences, value_kind kind) {
    if (kind == VALUE_TIE && scale > 0 && ref_type_of(call->in)->bits > 8 &&
        rng_percent(random, 50))
        return aim_product_tie(random, call->out, scale, differences);
    if (kind == VALUE_BEYOND) {
        const double edge = either_sign(random, rint(ref_range_of(call->out).max / scale));
        return edge + (double)rng_between(random, -2, 2);
    }
    return kind == VALUE_SPECIAL ? aim_wide_difference(random, 0)
                                 : aim_integer(random, differences);
}

/* Any length, or beside a power of two, such as the 2^47 at which a 16-bit multiplier overflows. */
static uint64_t aim_long_integer(rng *random) {
    uint64_t magnitude = rng_any_length(random, INT64_MAX);
    if (rng_percent(random, 50)) {
        magnitude = UINT64_C(1) << (rng_percent(random, 30) ? 47 : rng_between(random, 31, 63));
        magnitude += (uint64_t)rng_between(random, -2, 1);
    }
    return rng_percent(random, 50) ? -magnitude : magnitude;
}

void aim_quantized(rng *random, ref_call *call, const ref_terms *terms, value_kind kind,
                   size_t index) {
    const ref_type_info *info = ref_type_of(call->in);
    if (!info->is_integer) {
        const double last_code = ldexp(1, info->bits) - 1;
        const double code = aim_integer(random, (ref_interval){0, last_code});
        ref_store_bits(call->in, call->x.data, index, (uint64_t)code);
        return;
    }
    if (call->in == REF_I64 && kind == VALUE_SPECIAL) {
        ref_store_bits(call->in, call->x.data, index, aim_long_integer(random));
        return;
    }
    /* The other kinds are worked out in doubles. */
    const ref_interval inputs =
        intersection(ref_range_of(call->in), (ref_interval){-0x1p52, 0x1p52});
    double value = ref_neutral_input(call, terms);
    const ref_interval differences = {inputs.min - value, inputs.max - value};
    if (kind == VALUE_SPECIAL && rng_percent(random, 50))
        value = rng_percent(random, 50) ? inputs.min : inputs.max;
    else if (!ref_type_of(call->out)->is_integer)
        value += aim_dequantized_difference(random, call, fabs(terms->scale), differences, kind);
    else
        value += aim_scaled_difference(random, call, terms, differences, kind);
    if (!ref_contains(inputs, value))
        value = aim_integer(random, inputs);
    ref_store(call->in, call->x.data, index, floor(value));
}
