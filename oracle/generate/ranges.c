/* Inputs of the ops that choose parameters: reals to split, ranges, and tensors of weights. */
#include "generate/aim.h"

#include <math.h>
#include <stdlib.h>

double aim_real(rng *random) {
    static const int edges[] = {-1074, -1023, -1022, -34, -33, -32, -31, -1, 0, 29, 30, 31, 1023};
    static const unsigned weights[] = {2, 18, 35, 45};
    double significand = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return either_sign(random, 0);
    case 1: /* where the multiplier rounds up to 2^31 and carries */
        significand = aim_beside(random, REF_F64, 2 - 0x1p-31);
        break;
    case 2:
        significand = aim_beside(random, REF_F64, aim_significand(random, 31) + 0x1p-31);
        break;
    default:
        significand = aim_significand(random, 53);
    }
    int exponent = (int)rng_between(random, -40, 36);
    if (rng_percent(random, 45))
        exponent = RNG_PICK(random, edges);
    else if (rng_percent(random, 20))
        exponent = (int)rng_between(random, -1074, 1023);
    return fmin(ldexp(significand, exponent), range_of(REF_F64).high);
}

bool choose_for(const ref_call *call, interval range, ref_params *params) {
    const ref_call choice = {.op = REF_CHOOSE_PARAMS,
                             .dialect = call->dialect,
                             .out = call->out,
                             .min = range.low,
                             .max = range.high};
    *params = (ref_params){0};
    ref_result result = {.param_count = 1, .params = params};
    return ref_evaluate(&choice, &result) == NULL;
}

/* The width of a range: ordinary, at a floor or an end of the scale, or any. */
static double aim_width(rng *random, double steps) {
    static const double scales[] = {1e-5,     1e-5,     6.1e-5,  6.1e-5, 1e-8,     0x1p-126,
                                    0x1p-128, 0x1p-150, 0x1p-60, 0x1p60, 0x1p-100, 0x1p100};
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

static interval draw_range(rng *random, const ref_call *call) {
    enum { ZERO_POINT_TIE, MIXED, SYMMETRIC, ENDS_AT_ZERO, ONE_SIDED, LOPSIDED, POINT, ZERO };
    static const unsigned weights[] = {30, 20, 10, 12, 12, 8, 5, 3};
    double steps = call->out == REF_I16 ? 65535 : 255;
    if (call->dialect == REF_ONE && call->out != REF_U8)
        steps = range_of(call->out).high;
    double a = aim_width(random, steps);
    double b = 0;
    switch (RNG_WEIGHTED(random, weights)) {
    case ZERO_POINT_TIE:
        b = -a / steps * (aim_integer(random, (interval){0, steps - 1}) + 0.5);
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
    a = confine(sign * a, range_of(REF_F32));
    b = confine(sign * round_to(REF_F32, b), range_of(REF_F32));
    return a < b ? (interval){a, b} : (interval){b, a};
}

interval aim_range(rng *random, const ref_call *call, bool inside_domain) {
    for (;;) {
        const interval range = draw_range(random, call);
        if (call->op == REF_MIN_MAX)
            return range;
        /* Only a range near the largest can make a scale overflow. */
        ref_params params;
        if (inside_domain ? domain_has_range(call, range)
                          : range.high - range.low < 0x1p127 || choose_for(call, range, &params))
            return range;
    }
}

typedef struct channel_plan {
    interval range;
    ref_params params;
    size_t seen, low_at, high_at; /* counted within the channel */
    bool all_nan;
} channel_plan;

static channel_plan plan_channel(rng *random, bool inside_domain, const ref_call *call,
                                 size_t length) {
    channel_plan plan = {.range = aim_range(random, call, inside_domain)};
    if (call->op == REF_DYNAMIC_QUANTIZE && choose_for(call, plan.range, &plan.params))
        plan.params.scale = round_to(REF_F32, plan.params.scale);
    plan.high_at = (size_t)aim_integer(random, (interval){0, (double)length - 1});
    plan.low_at = (plan.high_at + 1 + rng_below(random, length - 1)) % length;
    plan.all_nan = !inside_domain && rng_percent(random, 2);
    return plan;
}

static double aim_weight(rng *random, ref_call *call, channel_plan *plan, size_t index) {
    const size_t position = plan->seen++;
    if (position == plan->high_at)
        return plan->range.high;
    if (position == plan->low_at)
        return plan->range.low;
    if (plan->params.scale > 0) {
        aim_float(random, call, &plan->params, VALUE_TIE, index);
        const double tie = ref_load(REF_F32, call->x, index);
        if (contains(plan->range, tie))
            return tie;
    }
    if (contains(plan->range, 0) && rng_percent(random, 10))
        return either_sign(random, 0);
    const double width = plan->range.high - plan->range.low;
    return confine(round_to(REF_F32, plan->range.low + width * rng_unit(random)), plan->range);
}

/* A NaN of any payload; for min_max, which reports infinities, any special value. */
static void aim_stray(rng *random, ref_call *call, size_t index, bool must_be_nan) {
    do
        aim_special_float(random, call, index);
    while ((must_be_nan || call->op != REF_MIN_MAX) && !isnan(ref_load(REF_F32, call->x, index)));
}

/* Gives each channel an aimed range, whose ends occur once each, and ties in between. */
void aim_weights(rng *random, bool inside_domain, ref_call *call) {
    const size_t count = ref_element_count(call);
    const size_t channels = ref_channel_count(call);
    channel_plan *plans = allocate(channels, sizeof *plans);
    for (size_t channel = 0; channel < channels; channel++)
        plans[channel] = plan_channel(random, inside_domain, call, count / channels);
    const uint64_t strays =
        !inside_domain && rng_percent(random, 40) ? 1 + rng_any_length(random, count / 2) : 0;
    for (size_t i = 0; i < count; i++) {
        channel_plan *plan = &plans[ref_channel_of(call, i)];
        ref_store(REF_F32, call->x, i, aim_weight(random, call, plan, i));
        if (plan->all_nan || rng_below(random, count) < strays)
            aim_stray(random, call, i, plan->all_nan);
    }
    free(plans);
}
