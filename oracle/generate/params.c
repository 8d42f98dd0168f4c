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
    double one_scale; /* the input's, where the channels differ in their w_scale */
    bool may_negate;  /* scales */
    bool small_ratios, power_of_two_ratios; /* of rescale or requantize */
} drawing;

static const constraint *constraint_on(const drawing *draw, ref_field slot) {
    return &draw->options->within.fields[slot];
}

/* What the reference accepts, the options allow and, if they ask for that, the domain has. */
static ref_interval allowed_for(const drawing *draw, ref_field slot) {
    const ref_interval possible = draw->options->inside_domain
                                      ? ref_domain_bounds(draw->call, slot)
                                      : ref_limits_of(draw->call, slot).values;
    ref_interval wanted = constraint_on(draw, slot)->bounds;
    if (slot == REF_SCALE && ref_has_signed_scales(draw->call)) /* these are magnitudes */
        wanted = (ref_interval){fmax(wanted.min, -wanted.max), fmax(wanted.max, -wanted.min)};
    const ref_type type = ref_slot_type(draw->call, slot);
    const bool is_scale = ref_field_of(slot)->role == REF_ROLE_SCALE;
    return intersection(
        intersection(possible, is_scale ? ref_positive_range_of(type) : ref_range_of(type)),
        wanted);
}

static double fixed_or(const drawing *draw, ref_field slot, size_t channel, double drawn) {
    const constraint *wanted = constraint_on(draw, slot);
    if (wanted->count == 0)
        return drawn;
    return round_to(ref_slot_type(draw->call, slot), wanted->values[channel % wanted->count]);
}

static double integer_within(rng *random, double value, ref_interval allowed) {
    const ref_interval whole = {ceil(allowed.min), floor(allowed.max)};
    return ref_contains(whole, value) ? value : aim_integer(random, whole);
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
                                       : aim_significand(random, ref_precision_of(type));
        return ldexp(significand, (int)rng_between(random, -12, 4));
    }
    }
}

static double wild_scale(rng *random, ref_type type, ref_interval allowed) {
    /* Where fast paths end, and where a scale or its reciprocal stops being normal. */
    static const int thresholds[] = {14, 24, 60, 60, 100, 100, 125, 126, 127, 128};
    static const unsigned weights[] = {15, 10, 35, 40};
    const double significand = aim_significand(random, ref_precision_of(type));
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return allowed.min * significand;
    case 1:
        return allowed.max / significand;
    case 2: {
        int exponent = RNG_PICK(random, thresholds);
        exponent = rng_percent(random, 60) ? -exponent : exponent;
        if (rng_percent(random, 50))
            return aim_beside(random, type, ldexp(1, exponent));
        return ldexp(significand, exponent - (int)rng_below(random, 2));
    }
    default:
        return ldexp(significand, (int)rng_between(random, ilogb(allowed.min), ilogb(allowed.max)));
    }
}

static double aim_scale(const drawing *draw, ref_field slot) {
    const ref_type type = ref_slot_type(draw->call, slot);
    const ref_interval allowed = allowed_for(draw, slot);
    if (!(allowed.min <= allowed.max))
        return 1;
    double scale = draw->wild ? 0 : round_to(type, tame_scale(draw->random, type));
    for (int tries = 0; tries < 20 && !ref_contains(allowed, scale); tries++)
        scale = round_to(type, wild_scale(draw->random, type, allowed));
    return round_to(type, confine(scale, allowed));
}

/* The scale of quantize or dequantize, which may be an e8m0, or have a sign. */
static double aim_float_scale(const drawing *draw) {
    rng *random = draw->random;
    const double scale = aim_scale(draw, REF_SCALE);
    const ref_interval wanted = constraint_on(draw, REF_SCALE)->bounds;
    if (draw->call->scale_type == REF_E8M0)
        return confine(ldexp(1, ilogb(scale)), ref_range_of(REF_E8M0));
    if (!draw->may_negate)
        return scale;
    if (ref_limits_of(draw->call, REF_SCALE).values.min == 0 && ref_contains(wanted, 0) &&
        rng_percent(random, 10))
        return either_sign(random, 0);
    const bool negates = rng_percent(random, 60) || !ref_contains(wanted, scale);
    return negates && ref_contains(wanted, -scale) ? -scale : scale;
}

static double aim_zero_point(const drawing *draw, ref_field slot, ref_type type) {
    const ref_interval range = ref_range_of(type);
    const ref_interval allowed = allowed_for(draw, slot);
    if (allowed.min == allowed.max)
        return allowed.min;
    double value = 0;
    if (rng_percent(draw->random, 20))
        value = ceil((range.min + range.max) / 2);
    else if (type == REF_I32 && !draw->wild)
        value = aim_integer(draw->random, (ref_interval){-300, 300});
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
    if (ref_takes(draw->call, REF_SHIFT))
        return aim_integer(random, ref_range_of(REF_I32));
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

static void aim_fixed_point(const drawing *draw, ref_terms *terms) {
    rng *random = draw->random;
    double multiplier = rint(ldexp(aim_ratio_significand(draw, 31), 30));
    if (draw->wild && rng_percent(random, 35))
        multiplier = aim_integer(random, (ref_interval){0, INT32_MAX});
    terms->shift = integer_within(random, aim_shift(draw), allowed_for(draw, REF_SHIFT));

    /* Where the largest product and a rounding term together just fit 32 bits, or just do not. */
    if (terms->shift < 0 && terms->shift >= -31 && !draw->power_of_two_ratios &&
        rng_percent(random, 5))
        multiplier =
            INT32_MAX - ldexp(1, -(int)terms->shift - 1) + (double)rng_between(random, 0, 2);
    terms->multiplier = integer_within(random, multiplier, allowed_for(draw, REF_MULTIPLIER));
}

static double aim_ratio(const drawing *draw) {
    rng *random = draw->random;
    const double significand = aim_ratio_significand(draw, 24);
    const ref_extras *extras = draw->call->variant->extras;
    if (extras && extras->ratio.reason) {
        if (rng_percent(random, 25)) /* a tie in xnnpack-cvt's multiplier, which has 8 bits more */
            return ((double)rng_any_length(random, 32766) + 1.5) / 256;
        return confine(ldexp(significand, (int)rng_between(random, -9, 7)), extras->ratio.values);
    }
    if (!draw->small_ratios && rng_percent(random, 8))
        return 1;
    double shift = aim_shift(draw);
    if (draw->options->inside_domain)
        shift = integer_within(random, shift, (ref_interval){-34, 31});
    return ldexp(significand, (int)shift - 1);
}

/* A scale, or an output scale, that makes an aimed ratio with `other`. */
static double aim_related_scale(const drawing *draw, ref_field slot, double other) {
    const ref_interval allowed = allowed_for(draw, slot);
    double scale = 0;
    for (int tries = 0; tries < 8 && !ref_contains(allowed, scale); tries++) {
        const double ratio = aim_ratio(draw);
        scale = round_to(REF_F32, slot == REF_OUT_SCALE ? other / ratio : other * ratio);
        if (!draw->power_of_two_ratios && rng_percent(draw->random, 10))
            scale = aim_beside(draw->random, REF_F32, scale);
    }
    return ref_contains(allowed, scale) ? scale : aim_scale(draw, slot);
}

static ref_type quantized_type(const ref_call *call) {
    return ref_zero_point_type(call, REF_ZERO_POINT);
}

/* ONE's chooser works with a double scale, so its limits lie about an ulp from the derived ones. */
static void aim_nudged(const drawing *draw, ref_terms *terms) {
    rng *random = draw->random;
    const double scale = terms->scale * (1 + (rng_unit(random) - 0.5) * 0x1p-24);
    const ref_interval levels = ref_range_of(quantized_type(draw->call));
    double low = round_to(REF_F32, (levels.min - terms->zero_point) * scale);
    double high = round_to(REF_F32, (levels.max - terms->zero_point) * scale);
    if (draw->wild && !draw->options->inside_domain) {
        low = rng_percent(random, 15) ? -INFINITY : scale * (double)rng_between(random, -400, 100);
        high = rng_percent(random, 15) ? INFINITY : scale * (double)rng_between(random, -100, 400);
    }
    terms->nudged_min = low < high ? low : high;
    terms->nudged_max = low < high ? high : low;
}

/* What requantize divides the input's scale by, in effect. */
static double divisor_of(const ref_call *call) {
    const double out_scale = ref_get(&call->out_scale, 0);
    return ref_multiplies_by_scale(call->variant) ? 1 / out_scale : out_scale;
}

static double aim_bias(const drawing *draw) {
    const double reach = draw->wild ? INT32_MAX : fmin(ref_type_of(draw->call->in)->max, 0x1p20);
    return aim_integer(draw->random, (ref_interval){-reach - 1, reach});
}

static ref_terms aim_channel(const drawing *draw) {
    const ref_call *call = draw->call;
    ref_terms terms = {0};
    if (ref_takes(call, REF_MULTIPLIER))
        aim_fixed_point(draw, &terms);
    else if (ref_is_given(call, REF_W_SCALE))
        terms.w_scale = aim_related_scale(draw, REF_W_SCALE, divisor_of(call) / draw->one_scale);
    else if (ref_takes(call, REF_OUT_SCALE))
        terms.scale = aim_related_scale(draw, REF_SCALE, divisor_of(call));
    else
        terms.scale = aim_float_scale(draw);
    if (ref_is_given(call, REF_W_SCALE))
        terms.scale = draw->one_scale;
    if (ref_is_given(call, REF_BIAS))
        terms.bias = integer_within(draw->random, aim_bias(draw), allowed_for(draw, REF_BIAS));
    terms.zero_point = aim_zero_point(draw, REF_ZERO_POINT, quantized_type(call));
    return terms;
}

/* The slots that every channel takes from the first. */
static ref_set aim_sharing(rng *random) {
    const ref_set factor =
        REF_BIT(REF_SCALE) | REF_BIT(REF_W_SCALE) | REF_BIT(REF_MULTIPLIER) | REF_BIT(REF_SHIFT);
    ref_set shared = rng_percent(random, 8) ? factor : 0;
    shared |= rng_percent(random, 12) ? REF_BIT(REF_MULTIPLIER) : 0;
    shared |= rng_percent(random, 25) ? REF_BIT(REF_SHIFT) : 0;
    shared |= rng_percent(random, 20) ? REF_BIT(REF_ZERO_POINT) | REF_BIT(REF_BIAS) : 0;
    return shared;
}

static void aim_channels(drawing draw, ref_call *call) {
    rng *random = draw.random;
    const bool all_wild = draw.wild;
    const size_t count = ref_channel_count(call);
    const size_t odd_one = rng_percent(random, 25) ? rng_below(random, count) : SIZE_MAX;
    ref_set shared = aim_sharing(random);
    ref_terms first = aim_channel(&draw);
    if (ref_contains(allowed_for(&draw, REF_ZERO_POINT), 0) &&
        rng_percent(random, call->in == REF_I32 ? 50 : 15)) {
        first.zero_point = 0;
        shared |= REF_BIT(REF_ZERO_POINT);
    }
    for (size_t channel = 0; channel < count; channel++) {
        const bool is_odd = channel == odd_one && count > 1;
        draw.wild = all_wild || is_odd;
        ref_terms terms = channel || is_odd ? aim_channel(&draw) : first;
        for (ref_field slot = 0; slot < REF_X; slot++) {
            const bool is_shared = !is_odd && ref_set_has(shared, slot);
            terms.slots[slot] =
                fixed_or(&draw, slot, channel, (is_shared ? &first : &terms)->slots[slot]);
        }
        if (ref_is_given(call, REF_NUDGED_MIN))
            aim_nudged(&draw, &terms);
        call_put_channel(call, channel, &terms);
    }
}

static void aim_output(const drawing *draw, ref_call *call) {
    const double zero_point = aim_zero_point(draw, REF_OUT_ZERO_POINT, call->out);
    ref_put(&call->out_zero_point, 0, fixed_or(draw, REF_OUT_ZERO_POINT, 0, zero_point));
    if (!ref_takes(call, REF_OUT_SCALE))
        return;
    const constraint *in_scale = constraint_on(draw, REF_SCALE);
    const double scale = in_scale->count
                             ? aim_related_scale(draw, REF_OUT_SCALE, in_scale->values[0])
                             : aim_scale(draw, REF_OUT_SCALE);
    ref_put(&call->out_scale, 0, fixed_or(draw, REF_OUT_SCALE, 0, scale));
}

void aim_clamp(rng *random, const generator_options *options, ref_call *call) {
    const drawing draw = {.options = options, .call = call};
    const ref_interval range = ref_range_of(call->out);
    ref_interval clamp = range;
    call_remove(call, REF_OUT_MIN);
    if (!constraint_on(&draw, REF_OUT_MIN)->count && !constraint_on(&draw, REF_OUT_MAX)->count) {
        if (!ref_takes(call, REF_OUT_MIN) || !support_allows(&options->within, REF_OUT_MIN) ||
            !ref_type_of(call->out)->is_integer || !rng_percent(random, 22))
            return;
        clamp.min = rng_percent(random, 25) ? range.min + 1 : aim_integer(random, range);
        if (rng_percent(random, 65))
            clamp.max = aim_integer(random, range);
        clamp = (ref_interval){fmin(clamp.min, clamp.max), fmax(clamp.min, clamp.max)};
    }
    call_add(call, REF_OUT_MIN);
    if (ref_type_of(call->out)->is_integer)
        clamp = (ref_interval){confine(clamp.min, allowed_for(&draw, REF_OUT_MIN)),
                               confine(clamp.max, allowed_for(&draw, REF_OUT_MAX))};
    ref_put(&call->out_min, 0, fixed_or(&draw, REF_OUT_MIN, 0, clamp.min));
    ref_put(&call->out_max, 0, fixed_or(&draw, REF_OUT_MAX, 0, clamp.max));
}

static bool wants_nudged_limits(const drawing *draw) {
    if (!ref_takes(draw->call, REF_NUDGED_MIN) ||
        !support_allows(&draw->options->within, REF_NUDGED_MIN))
        return false;
    /* The symmetric types only check them. */
    return quantized_type(draw->call) == REF_U8
               ? rng_percent(draw->random, 50)
               : !draw->options->inside_domain && rng_percent(draw->random, 10);
}

/* A slot that the options fix is always there. */
static void maybe_add(const drawing *draw, ref_call *call, ref_field slot) {
    call_remove(call, slot);
    if (ref_takes(call, slot) && support_allows(&draw->options->within, slot) &&
        (constraint_on(draw, slot)->count || rng_percent(draw->random, 35)))
        call_add(call, slot);
}

void aim_scaling(rng *random, const generator_options *options, ref_call *call) {
    drawing draw = {random, options, call, .wild = rng_percent(random, 28)};
    draw.small_ratios = rng_percent(random, 50);
    draw.power_of_two_ratios = rng_percent(random, 10);
    aim_clamp(random, options, call);
    if (ref_takes(call, REF_OUT_ZERO_POINT))
        aim_output(&draw, call);
    const bool is_float8 = !ref_type_of(call->out)->is_integer && ref_type_of(call->out)->bits == 8;
    const constraint *saturate = constraint_on(&draw, REF_SATURATE);
    call->no_saturate =
        saturate->count ? saturate->values[0] == 0 : is_float8 && rng_percent(random, 45);
    call_remove(call, REF_NUDGED_MIN);
    if (wants_nudged_limits(&draw))
        call_add(call, REF_NUDGED_MIN);
    maybe_add(&draw, call, REF_W_SCALE);
    maybe_add(&draw, call, REF_BIAS);
    if (ref_is_given(call, REF_W_SCALE))
        draw.one_scale = fixed_or(&draw, REF_SCALE, 0, aim_scale(&draw, REF_SCALE));
    draw.may_negate = ref_has_signed_scales(call) &&
                      (constraint_on(&draw, REF_SCALE)->bounds.max <= 0 || rng_percent(random, 20));
    aim_channels(draw, call);
}

ref_interval aim_allowed(const generator_options *options, const ref_call *call, ref_field slot) {
    return allowed_for(&(drawing){.options = options, .call = call}, slot);
}

double aim_settle(const generator_options *options, const ref_call *call, ref_field slot,
                  size_t channel, double drawn) {
    const drawing draw = {.options = options, .call = call};
    return fixed_or(&draw, slot, channel, confine(drawn, allowed_for(&draw, slot)));
}

double aim_usual_scale(rng *random) {
    return round_to(REF_F32, tame_scale(random, REF_F32));
}

double aim_any_zero_point(rng *random, const generator_options *options, const ref_call *call,
                          ref_field slot) {
    const drawing draw = {.random = random, .options = options, .call = call};
    return aim_zero_point(&draw, slot, ref_zero_point_type(call, slot));
}

double aim_any_significand(rng *random) {
    return aim_ratio_significand(&(drawing){.random = random}, 24);
}
