/* Scales, zero points, multipliers, shifts and clamps. A planner picks its fast path only when
 * every channel allows it, so a call's channels are drawn together: all tame, all tame but one, all
 * alike, or all wild. */
#include "generate/aim.h"

#include <math.h>

typedef struct drawing {
    rng *random;
    const generator_options *options;
    const ref_call *call;
    bool wild;
    bool small_ratios, power_of_two_ratios; /* of rescale or requantize */
} drawing;

static double fixed_or(fixed_list list, size_t channel, double drawn) {
    return list.count ? list.values[channel % list.count] : drawn;
}

static int32_t fixed_integer_or(fixed_list list, size_t channel, double drawn) {
    return (int32_t)confine(fixed_or(list, channel, drawn), range_of(REF_I32));
}

static double integer_within(rng *random, double value, interval allowed) {
    return contains(allowed, value) ? value : aim_integer(random, allowed);
}

static interval allowed_scales(const drawing *draw) {
    const support *within = &draw->options->within;
    const interval possible = draw->options->inside_domain
                                  ? domain_scales(draw->call)
                                  : positive_range_of(ref_scale_type(draw->call));
    return intersection(possible, (interval){within->min_scale, within->max_scale});
}

/* An f32 significand by which some f32 divides to within a few parts in 2^48 of the boundary
 * between a tie and its neighbour. Only a correctly rounded division gets that quotient right. */
static double hard_divisor(rng *random) {
    for (;;) {
        const uint32_t odd = 2 * (uint32_t)rng_any_length(random, 127) + 1;
        const uint32_t tie = odd << (__builtin_clz(odd) - 7); /* on 25 bits */
        const uint32_t boundary = rng_percent(random, 50) ? tie + 1 : tie - 1;
        uint32_t inverse = 1; /* modulo 2^32, by Newton's iteration */
        for (int i = 0; i < 5; i++)
            inverse *= 2 - boundary * inverse;
        const uint32_t residue = 1 + (uint32_t)rng_any_length(random, 63);
        const uint32_t divisor =
            (rng_percent(random, 50) ? residue : -residue) * inverse % (UINT32_C(1) << 25);
        if (divisor >> 23 == 1)
            return ldexp(divisor, -23);
    }
}

static double tame_scale(rng *random, ref_type type) {
    static const double typed[] = {0.1, 0.01, 0.001, 0.3, 0.7, 0.05, 1 / 3.0, 1 / 127.0, 1 / 255.0};
    static const unsigned weights[] = {6, 10, 8, 76};
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return 1;
    case 1:
        return (double)(2 + rng_any_length(random, 100));
    case 2:
        return RNG_PICK(random, typed);
    default: {
        const double significand = type == REF_F32 && rng_percent(random, 12)
                                       ? hard_divisor(random)
                                       : aim_significand(random, format_of(type).precision);
        return ldexp(significand, (int)rng_between(random, -12, 4));
    }
    }
}

static double wild_scale(rng *random, ref_type type, interval allowed) {
    /* Where fast paths end, and where a scale or its reciprocal stops being normal. */
    static const int thresholds[] = {14, 24, 60, 60, 100, 100, 125, 126, 127, 128};
    static const unsigned weights[] = {15, 10, 35, 40};
    const double significand = aim_significand(random, format_of(type).precision);
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return allowed.low * significand;
    case 1:
        return allowed.high / significand;
    case 2: {
        int exponent = RNG_PICK(random, thresholds);
        exponent = rng_percent(random, 60) ? -exponent : exponent;
        if (rng_percent(random, 50))
            return aim_beside(random, type, ldexp(1, exponent));
        return ldexp(significand, exponent - (int)rng_below(random, 2));
    }
    default:
        return ldexp(significand,
                     (int)rng_between(random, ilogb(allowed.low), ilogb(allowed.high)));
    }
}

static double aim_scale(const drawing *draw) {
    const ref_type type = ref_scale_type(draw->call);
    const interval allowed = allowed_scales(draw);
    if (!(allowed.low <= allowed.high))
        return 1;
    double scale = draw->wild ? 0 : round_to(type, tame_scale(draw->random, type));
    for (int tries = 0; tries < 20 && !contains(allowed, scale); tries++)
        scale = round_to(type, wild_scale(draw->random, type, allowed));
    return round_to(type, confine(scale, allowed));
}

static double aim_zero_point(const drawing *draw, ref_type type, interval supported) {
    const ref_call *call = draw->call;
    const bool symmetric = call->dialect == REF_ONE && type != REF_U8;
    const bool upstream_wants_zero = draw->options->inside_domain && call->op == REF_DEQUANTIZE &&
                                     call->dialect == REF_ONNX && type == REF_I32;
    if (!ref_type_of(type)->is_integer || symmetric || upstream_wants_zero)
        return 0;
    const interval range = range_of(type);
    const interval allowed = intersection(range, supported);
    double value = 0;
    if (rng_percent(draw->random, 20))
        value = ceil((range.low + range.high) / 2);
    else if (type == REF_I32 && !draw->wild)
        value = aim_integer(draw->random, (interval){-300, 300});
    else
        value = aim_integer(draw->random, range);
    return integer_within(draw->random, value, allowed);
}

/* The exponent of a ratio that spreads inputs over the outputs, or of an extreme one. */
static double aim_shift(const drawing *draw) {
    static const double edges[] = {-65, -64, -63, -62, -50, -49, -34, -33, -33, -32,
                                   -32, -32, -31, -31, -31, -30, -30, -29, -17, -16,
                                   -15, -2,  -1,  0,   1,   2,   15,  16,  29,  30,
                                   30,  31,  31,  32,  33,  62,  63,  64,  71,  72};
    rng *random = draw->random;
    if (!draw->wild) {
        const int bits = ref_type_of(draw->call->in)->bits;
        if (!draw->small_ratios && rng_percent(random, 60))
            return (double)rng_between(random, -3, 2);
        return -2 - (double)rng_below(random, (uint64_t)bits - 2);
    }
    if (rng_percent(random, 45))
        return RNG_PICK(random, edges);
    if (rng_percent(random, 80))
        return (double)rng_between(random, -34, 33);
    if (draw->call->op == REF_RESCALE)
        return aim_integer(random, range_of(REF_I32));
    return (double)rng_between(random, -270, 270);
}

/* In [1, 2). Small fractions such as 5/6 put inputs a hair from a tie in every precision. */
static double aim_ratio_significand(const drawing *draw, int precision) {
    rng *random = draw->random;
    if (draw->power_of_two_ratios)
        return 1;
    if (!rng_percent(random, 25))
        return aim_significand(random, precision);
    const double numerator = (double)(2 * rng_any_length(random, 127) + 1);
    const double fraction = numerator / (double)(1 + rng_any_length(random, 255));
    return ldexp(fraction, -ilogb(fraction));
}

static void aim_fixed_point(const drawing *draw, ref_params *params) {
    rng *random = draw->random;
    const support *within = &draw->options->within;
    double multiplier = rint(ldexp(aim_ratio_significand(draw, 31), 30));
    if (draw->wild && rng_percent(random, 35))
        multiplier = aim_integer(random, (interval){0, INT32_MAX});
    interval shifts = {within->min_shift, within->max_shift};
    if (draw->options->inside_domain)
        shifts = intersection(shifts, domain_shifts(draw->call->dialect));
    params->shift = (int32_t)integer_within(random, aim_shift(draw), shifts);

    /* Where the largest product and a rounding term together just fit 32 bits, or just do not. */
    if (params->shift < 0 && params->shift >= -31 && !draw->power_of_two_ratios &&
        rng_percent(random, 5))
        multiplier = INT32_MAX - ldexp(1, -params->shift - 1) + (double)rng_between(random, 0, 2);
    const interval multipliers = {fmax(within->min_multiplier, 0), within->max_multiplier};
    params->multiplier = (int32_t)integer_within(random, multiplier, multipliers);
}

static double aim_ratio(const drawing *draw) {
    rng *random = draw->random;
    const double significand = aim_ratio_significand(draw, 24);
    if (draw->call->dialect == REF_XNNPACK_CVT) {
        if (rng_percent(random, 25)) /* a tie in its 8-bit multiplier */
            return ((double)rng_any_length(random, 32766) + 1.5) / 256;
        return confine(ldexp(significand, (int)rng_between(random, -9, 7)),
                       (interval){0x1p-8, 0x1p7});
    }
    if (!draw->small_ratios && rng_percent(random, 8))
        return 1;
    double shift = aim_shift(draw);
    if (draw->options->inside_domain)
        shift = integer_within(random, shift, (interval){-34, 31});
    return ldexp(significand, (int)shift - 1);
}

/* A scale at an aimed ratio to `other`, or its inverse. */
static double aim_related_scale(const drawing *draw, double other, bool inverse) {
    double scale = 0;
    for (int tries = 0; tries < 8 && !contains(allowed_scales(draw), scale); tries++) {
        const double ratio = aim_ratio(draw);
        scale = round_to(REF_F32, inverse ? other / ratio : other * ratio);
        if (!draw->power_of_two_ratios && rng_percent(draw->random, 10))
            scale = aim_beside(draw->random, REF_F32, scale);
    }
    return contains(allowed_scales(draw), scale) ? scale : aim_scale(draw);
}

/* ONE's chooser nudges with a double scale, so its limits lie an ulp or so from the derived ones.
 */
static void aim_nudged(const drawing *draw, ref_params *params) {
    rng *random = draw->random;
    const double scale = params->scale * (1 + (rng_unit(random) - 0.5) * 0x1p-24);
    const interval levels =
        draw->call->op == REF_QUANTIZE ? range_of(draw->call->out) : range_of(draw->call->in);
    double low = round_to(REF_F32, (levels.low - params->zero_point) * scale);
    double high = round_to(REF_F32, (levels.high - params->zero_point) * scale);
    if (draw->wild && !draw->options->inside_domain) {
        low = rng_percent(random, 15) ? -INFINITY : scale * (double)rng_between(random, -400, 100);
        high = rng_percent(random, 15) ? INFINITY : scale * (double)rng_between(random, -100, 400);
    }
    params->nudged_min = round_to(REF_F32, low < high ? low : high);
    params->nudged_max = round_to(REF_F32, low < high ? high : low);
}

static ref_params aim_channel(const drawing *draw) {
    const ref_call *call = draw->call;
    const support *within = &draw->options->within;
    ref_params params = {0};
    if (call->op == REF_RESCALE)
        aim_fixed_point(draw, &params);
    else if (call->op == REF_REQUANTIZE)
        params.scale = aim_related_scale(draw, call->out_scale, false);
    else
        params.scale = aim_scale(draw);
    params.zero_point =
        (int32_t)aim_zero_point(draw, call->op == REF_QUANTIZE ? call->out : call->in,
                                (interval){within->min_zero_point, within->max_zero_point});
    return params;
}

static void apply_fixed(const fixed_params *fixed, const ref_call *call, size_t channel,
                        ref_params *params) {
    params->zero_point = fixed_integer_or(fixed->zero_point, channel, params->zero_point);
    if (call->op == REF_RESCALE) {
        params->multiplier = fixed_integer_or(fixed->multiplier, channel, params->multiplier);
        params->shift = fixed_integer_or(fixed->shift, channel, params->shift);
    } else if (fixed->scale.count) {
        params->scale = round_to(ref_scale_type(call), fixed_or(fixed->scale, channel, 0));
    }
}

/* Which fields every channel takes from the first. */
typedef struct sharing {
    bool factor, multiplier, shift, zero_point;
} sharing;

static void share(sharing shared, const ref_params *first, ref_params *params) {
    if (shared.factor)
        params->scale = first->scale;
    if (shared.factor || shared.multiplier)
        params->multiplier = first->multiplier;
    if (shared.factor || shared.shift)
        params->shift = first->shift;
    if (shared.zero_point)
        params->zero_point = first->zero_point;
}

static void aim_channels(drawing draw, ref_call *call) {
    rng *random = draw.random;
    const support *within = &draw.options->within;
    const bool all_wild = draw.wild;
    const size_t odd_one =
        rng_percent(random, 25) ? rng_below(random, call->param_count) : SIZE_MAX;
    sharing shared;
    shared.factor = rng_percent(random, 8);
    shared.multiplier = rng_percent(random, 12);
    shared.shift = rng_percent(random, 25);
    shared.zero_point = rng_percent(random, 20);

    ref_params first = aim_channel(&draw);
    const bool may_be_zero = within->min_zero_point <= 0 && within->max_zero_point >= 0;
    if (may_be_zero && rng_percent(random, call->in == REF_I32 ? 50 : 15)) {
        first.zero_point = 0;
        shared.zero_point = true;
    }
    for (size_t channel = 0; channel < call->param_count; channel++) {
        ref_params *params = &call->params[channel];
        const bool is_odd = channel == odd_one && call->param_count > 1;
        draw.wild = all_wild || is_odd;
        *params = channel || is_odd ? aim_channel(&draw) : first;
        if (!is_odd)
            share(shared, &first, params);
        apply_fixed(&draw.options->fixed, call, channel, params);
        if (call->has_nudged)
            aim_nudged(&draw, params);
    }
}

static void aim_output(const drawing *draw, ref_call *call) {
    const support *within = &draw->options->within;
    const fixed_params *fixed = &draw->options->fixed;
    const interval supported = {within->min_out_zero_point, within->max_out_zero_point};
    call->out_zero_point =
        fixed_integer_or(fixed->out_zero_point, 0, aim_zero_point(draw, call->out, supported));
    if (call->op != REF_REQUANTIZE)
        return;
    const double scale = fixed->scale.count ? aim_related_scale(draw, fixed->scale.values[0], true)
                                            : aim_scale(draw);
    call->out_scale = round_to(REF_F32, fixed_or(fixed->out_scale, 0, scale));
}

static void aim_clamp(rng *random, const generator_options *options, ref_call *call) {
    const fixed_params *fixed = &options->fixed;
    const interval range = range_of(call->out);
    interval clamp = range;
    call->out_min = call->out_max = 0;
    call->has_clamp = fixed->out_min.count || fixed->out_max.count;
    if (!call->has_clamp) {
        call->has_clamp =
            options->within.clamps && ref_type_of(call->out)->is_integer && rng_percent(random, 22);
        if (!call->has_clamp)
            return;
        clamp.low = rng_percent(random, 25) ? range.low + 1 : aim_integer(random, range);
        if (rng_percent(random, 65))
            clamp.high = aim_integer(random, range);
        clamp = (interval){fmin(clamp.low, clamp.high), fmax(clamp.low, clamp.high)};
    }
    call->out_min = fixed_integer_or(fixed->out_min, 0, clamp.low);
    call->out_max = fixed_integer_or(fixed->out_max, 0, clamp.high);
}

static void aim_tensor_params(rng *random, const generator_options *options, ref_call *call) {
    drawing draw = {random, options, call, .wild = rng_percent(random, 28)};
    draw.small_ratios = rng_percent(random, 50);
    draw.power_of_two_ratios = rng_percent(random, 10);
    const ref_type quantized = call->op == REF_QUANTIZE ? call->out : call->in;
    aim_clamp(random, options, call);
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE)
        aim_output(&draw, call);
    const bool is_float8 = !ref_type_of(call->out)->is_integer && ref_type_of(call->out)->bits == 8;
    call->no_saturate = is_float8 && rng_percent(random, 45);
    call->has_nudged = call->dialect == REF_ONE &&
                       (quantized == REF_U8 ? rng_percent(random, 50)
                                            : !options->inside_domain && rng_percent(random, 10));
    aim_channels(draw, call);
}

void generate_params(rng *random, const generator_options *options, ref_call *call) {
    switch (call->op) {
    case REF_SPLIT_MULTIPLIER:
        call->real = aim_real(random);
        break;
    case REF_CHOOSE_PARAMS: {
        const interval range = aim_range(random, call, options->inside_domain);
        call->min = range.low;
        call->max = range.high;
        break;
    }
    case REF_DYNAMIC_QUANTIZE:
        aim_clamp(random, options, call);
        break;
    case REF_MIN_MAX:
        break;
    default:
        aim_tensor_params(random, options, call);
    }
}
