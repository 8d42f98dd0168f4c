/* The strategy for the ops that are given a range, or find one in a tensor. */
#include "generate/aim.h"

#include <math.h>
#include <stdlib.h>

/* A clamp that the user fixed may leave no range with a finite scale. */
enum { MOST_DRAWS = 100 };

/* The terms of a channel with this range, and what the op derives from them. */
static ref_terms derive(const ref_call *call, ref_interval range) {
    const ref_terms terms = {.min = range.min,
                             .max = range.max,
                             .out_min = ref_value_or_default(call, REF_OUT_MIN),
                             .out_max = ref_value_or_default(call, REF_OUT_MAX)};
    return ref_parameters(call, &terms, NULL);
}

/* The width of a range: ordinary, at a floor or an end of the scale, or any. */
static double aim_width(rng *random, double steps) {
    static const double scales[] = {1e-5,    1e-5,       6.1e-5,   6.1e-5,   1e-8,
                                    0x1p-23, 5e-7 / 127, 0x1p-126, 0x1p-128, 0x1p-150,
                                    0x1p-60, 0x1p60,     0x1p-100, 0x1p100};
    static const unsigned weights[] = {45, 18, 20, 3, 14};
    const double significand = aim_significand(random, 24);
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return ldexp(significand, (int)rng_between(random, -14, 10));
    case 1:
        return steps * ldexp(significand, (int)rng_between(random, -8, 3));
    case 2:
        return steps * RNG_PICK(random, scales);
    case 3:
        return ldexp(significand, (int)rng_between(random, 126, 128));
    default:
        return ldexp(significand, (int)rng_between(random, -149, 127));
    }
}

static ref_interval draw_range(rng *random, const ref_call *call) {
    enum { ZERO_POINT_TIE, MIXED, SYMMETRIC, ENDS_AT_ZERO, ONE_SIDED, LOPSIDED, POINT, ZERO };
    static const unsigned weights[] = {30, 20, 10, 12, 12, 8, 5, 3};
    const double lo = ref_value_or_default(call, REF_OUT_MIN),
                 hi = ref_value_or_default(call, REF_OUT_MAX);
    const bool is_symmetric =
        call->symmetric || (ref_gives(call, REF_NUDGED_MIN) && call->out != REF_U8);
    /* A clamp narrows the range only in some dialects, so half of the draws go by the type. */
    double steps = ref_type_of(call->out)->max - (is_symmetric ? 0 : ref_type_of(call->out)->min);
    if (ref_is_given(call, REF_OUT_MIN) && rng_percent(random, 50))
        steps = hi - lo;
    steps = steps >= 1 ? steps : 255;
    double a = aim_width(random, steps);
    double b = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case ZERO_POINT_TIE:
        b = -a / steps * (aim_integer(random, (ref_interval){0, steps - 1}) + 0.5);
        a += b;
        break;
    case MIXED:
        b = -a * rng_unit(random);
        break;
    case SYMMETRIC:
        b = -a;
        break;
    case ONE_SIDED:
        b = a * rng_unit(random);
        break;
    case LOPSIDED:
        b = -ldexp(a, -(int)rng_between(random, 8, 70));
        break;
    case POINT:
        b = a;
        break;
    case ZERO:
        a = either_sign(random, 0);
        break;
    default:
        b = either_sign(random, 0);
    }
    const double sign = either_sign(random, 1);
    a = rng_percent(random, 35) ? aim_beside(random, REF_F32, a) : round_to(REF_F32, a);
    a = confine(sign * a, ref_range_of(REF_F32));
    b = confine(sign * round_to(REF_F32, b), ref_range_of(REF_F32));
    return a < b ? (ref_interval){a, b} : (ref_interval){b, a};
}

static ref_interval aim_range(rng *random, const ref_call *call, bool inside_domain) {
    for (int tries = 0; tries < MOST_DRAWS; tries++) {
        const ref_interval range = draw_range(random, call);
        const ref_terms terms = derive(call, range);
        if (isfinite(terms.scale) && (!inside_domain || ref_channel_in_domain(call, &terms)))
            return range;
    }
    return (ref_interval){0, 0};
}

typedef struct channel_plan {
    ref_interval range;
    ref_terms terms;
    size_t seen, low_at, high_at; /* counted within the channel */
    bool all_nan;
} channel_plan;

static channel_plan plan_channel(rng *random, bool inside_domain, const ref_call *call,
                                 size_t length) {
    channel_plan plan = {.range = aim_range(random, call, inside_domain)};
    plan.terms = derive(call, plan.range);
    plan.terms.scale = round_to(REF_F32, plan.terms.scale);
    plan.high_at = (size_t)aim_integer(random, (ref_interval){0, (double)length - 1});
    plan.low_at = (plan.high_at + 1 + rng_below(random, length - 1)) % length;
    plan.all_nan = !inside_domain && rng_percent(random, 2);
    return plan;
}

static double aim_weight(rng *random, ref_call *call, channel_plan *plan, size_t index) {
    const size_t position = plan->seen++;
    if (position == plan->high_at)
        return plan->range.max;
    if (position == plan->low_at)
        return plan->range.min;
    if (plan->terms.scale > 0) {
        aim_float(random, call, &plan->terms, VALUE_TIE, index);
        const double tie = ref_load(REF_F32, call->x.data, index);
        if (ref_contains(plan->range, tie))
            return tie;
    }
    if (ref_contains(plan->range, 0) && rng_percent(random, 10))
        return either_sign(random, 0);
    const double width = plan->range.max - plan->range.min;
    return confine(round_to(REF_F32, plan->range.min + width * rng_unit(random)), plan->range);
}

/* A NaN of any payload; for min_max, which reports infinities, any special value. */
static void aim_stray(rng *random, ref_call *call, size_t index, bool must_be_nan) {
    do
        aim_special_float(random, call, index);
    while ((must_be_nan || ref_op_gives(call->op, REF_Y)) &&
           !isnan(ref_load(REF_F32, call->x.data, index)));
}

/* Gives each channel an aimed range, whose ends occur once each, and ties in between. */
static void aim_weights(rng *random, bool inside_domain, ref_call *call) {
    const size_t count = ref_element_count(call);
    const size_t channels = ref_channel_count(call);
    channel_plan *plans = allocate(channels, sizeof *plans);
    for (size_t channel = 0; channel < channels; channel++)
        plans[channel] = plan_channel(random, inside_domain, call, count / channels);
    const uint64_t strays =
        !inside_domain && rng_percent(random, 40) ? 1 + rng_any_length(random, count / 2) : 0;
    for (size_t i = 0; i < count; i++) {
        channel_plan *plan = &plans[ref_channel_of(call, i)];
        ref_store(REF_F32, call->x.data, i, aim_weight(random, call, plan, i));
        if (plan->all_nan || rng_below(random, count) < strays)
            aim_stray(random, call, i, plan->all_nan);
    }
    free(plans);
}

static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    aim_clamp(random, options, call);
    if (!ref_takes(call, REF_MIN))
        return;
    const ref_interval range = aim_range(random, call, options->inside_domain);
    ref_put(&call->min, 0, range.min);
    ref_put(&call->max, 0, range.max);
}

const strategy range_strategy = {aim_shape, aim_params, aim_weights, aim_special_float, NULL};
