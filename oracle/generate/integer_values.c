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
    const double room = confine((reach / denominator - 1) / 2, (interval){0, INT32_MAX});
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

static double aim_scaled_difference(rng *random, const ref_call *call, double ratio,
                                    interval differences, value_kind kind) {
    if (kind == VALUE_SPECIAL)
        return aim_wide_difference(random, ratio);
    const interval unsaturated = aim_levels(random, call, call->out_zero_point);
    if (kind == VALUE_BEYOND) {
        const double level = aim_overflow(random, unsaturated, call->out_zero_point);
        return rint(level / ratio) + (double)rng_between(random, -1, 1);
    }
    const interval levels = intersection(
        unsaturated, (interval){floor(differences.low * ratio), ceil(differences.high * ratio)});
    if (!(levels.low <= levels.high))
        return NAN;
    if (kind == VALUE_TIE && rng_percent(random, 30)) {
        const double widest = fmax(-differences.low, differences.high);
        return aim_near_tie(random, ratio, fmin(fmax(-levels.low, levels.high) / ratio, widest));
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
static double aim_product_tie(rng *random, ref_type out, double scale, interval differences) {
    const int precision = format_of(out).precision;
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
                                         interval differences, value_kind kind) {
    if (kind == VALUE_TIE && ref_type_of(call->in)->bits > 8 && rng_percent(random, 50))
        return aim_product_tie(random, call->out, scale, differences);
    if (kind == VALUE_BEYOND) {
        const double edge = either_sign(random, rint(range_of(call->out).high / scale));
        return edge + (double)rng_between(random, -2, 2);
    }
    return kind == VALUE_SPECIAL ? aim_wide_difference(random, 0)
                                 : aim_integer(random, differences);
}

void aim_quantized(rng *random, ref_call *call, const ref_params *params, value_kind kind,
                   size_t index) {
    const ref_type_info *info = ref_type_of(call->in);
    if (!info->is_integer) {
        const double last_code = ldexp(1, info->bits) - 1;
        const double code = aim_integer(random, (interval){0, last_code});
        ref_store_bits(call->in, call->x, index, (uint64_t)code);
        return;
    }
    const interval inputs = range_of(call->in);
    const interval differences = {inputs.low - params->zero_point,
                                  inputs.high - params->zero_point};
    double value = params->zero_point;
    if (kind == VALUE_SPECIAL && rng_percent(random, 50))
        value = rng_percent(random, 50) ? inputs.low : inputs.high;
    else if (call->op == REF_DEQUANTIZE)
        value += aim_dequantized_difference(random, call, params->scale, differences, kind);
    else
        value += aim_scaled_difference(random, call, ratio_of(call, params), differences, kind);
    if (!contains(inputs, value))
        value = aim_integer(random, inputs);
    ref_store(call->in, call->x, index, floor(value));
}
