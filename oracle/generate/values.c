/* Mixes the kinds of element in a tensor. */
#include "generate/aim.h"

#include <math.h>

static const unsigned any_kind[] = {48, 8, 14, 18, 12};
static const unsigned benign_kind[] = {60, 10, 30};
static const unsigned hostile_kind[] = {0, 0, 0, 50, 50};

interval aim_levels(rng *random, const ref_call *call, int32_t zero_point) {
    interval levels = range_of(call->out);
    if (call->has_clamp && rng_percent(random, 75))
        levels = (interval){call->out_min, call->out_max};
    return (interval){levels.low - zero_point, levels.high - zero_point};
}

/* A level past the output's range: barely, or where an intermediate of some width would wrap. */
double aim_overflow(rng *random, interval levels, int32_t zero_point) {
    static const int widths[] = {7,  8,  15, 15, 16, 20, 22, 23, 24, 31,
                                 31, 31, 31, 31, 32, 32, 40, 63, 64};
    static const unsigned weights[] = {15, 15, 45, 25};
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return levels.high + (double)rng_any_length(random, 600) / 2;
    case 1:
        return levels.low - (double)rng_any_length(random, 600) / 2;
    case 2: {
        const double limit = ldexp(1, RNG_PICK(random, widths));
        double level = either_sign(random, limit);
        level -= rng_percent(random, 50) ? zero_point : 0;
        const double offset = (double)rng_any_length(random, 300);
        return level + either_sign(random, offset);
    }
    default: {
        const double significand = 1 + rng_unit(random);
        const int exponent = (int)rng_between(random, 7, 40);
        return either_sign(random, ldexp(significand, exponent));
    }
    }
}

static void aim_element(rng *random, ref_call *call, const ref_params *params, value_kind kind,
                        size_t index) {
    if (call->op == REF_QUANTIZE)
        aim_float(random, call, params, kind, index);
    else
        aim_quantized(random, call, params, kind, index);
}

static void set_element(rng *random, bool inside_domain, ref_call *call, value_kind kind,
                        size_t index) {
    const ref_params *params = &call->params[ref_channel_of(call, index)];
    for (int tries = 0; tries < 8; tries++) {
        aim_element(random, call, params, kind, index);
        if (!inside_domain || domain_has_element(call, params, ref_load(call->in, call->x, index)))
            return;
        if (tries >= 3)
            kind = (value_kind)RNG_WEIGHTED(random, benign_kind);
    }
    ref_store(call->in, call->x, index, call->op == REF_QUANTIZE ? 0 : params->zero_point);
}

/* The first or last element, one beside the end of a step or chunk, or any. */
static size_t aim_position(rng *random, size_t count) {
    if (rng_percent(random, 50))
        return rng_below(random, count);
    const size_t distance = rng_any_length(random, count - 1);
    return rng_percent(random, 60) ? count - 1 - distance : distance;
}

/* One value throughout shows at once when position matters. */
static void repeat_first(bool inside_domain, ref_call *call, size_t count) {
    const double first = ref_load(call->in, call->x, 0);
    for (size_t i = 1; i < count; i++)
        if (!inside_domain ||
            domain_has_element(call, &call->params[ref_channel_of(call, i)], first))
            ref_store_bits(call->in, call->x, i, ref_load_bits(call->in, call->x, 0));
}

static bool finds_a_range(const ref_call *call) {
    return call->op == REF_DYNAMIC_QUANTIZE || call->op == REF_MIN_MAX;
}

void generate_values(rng *random, bool inside_domain, ref_call *call) {
    enum { MIXED, BENIGN, ONE_HOSTILE, FEW_HOSTILE, REPEATED };
    static const unsigned weights[] = {42, 18, 26, 10, 4};
    if (!op_takes_tensor(call->op))
        return;
    const size_t count = ref_element_count(call);
    if (count == 0)
        return;
    if (finds_a_range(call)) {
        aim_weights(random, inside_domain, call);
        return;
    }
    const size_t mix = RNG_WEIGHTED(random, weights);
    for (size_t i = 0; i < count; i++) {
        const size_t kind = mix == MIXED || mix == REPEATED ? RNG_WEIGHTED(random, any_kind)
                                                            : RNG_WEIGHTED(random, benign_kind);
        set_element(random, inside_domain, call, (value_kind)kind, i);
    }
    if (mix == REPEATED)
        repeat_first(inside_domain, call, count);
    /* The spare bits of a packed input's last byte must be ignored. */
    for (size_t i = count; !inside_domain && i * ref_type_of(call->in)->bits % 8; i++)
        ref_store_bits(call->in, call->x, i, rng_next(random));
    /* An optimistic kernel redoes a whole chunk for one hostile element, if it notices it. */
    const int hostile = (mix == ONE_HOSTILE) + 3 * (mix == FEW_HOSTILE);
    for (int i = 0; i < hostile; i++) {
        const value_kind kind = (value_kind)RNG_WEIGHTED(random, hostile_kind);
        set_element(random, inside_domain, call, kind, aim_position(random, count));
    }
}

void generate_element(rng *random, ref_call *call, size_t index) {
    if (finds_a_range(call))
        aim_special_float(random, call, index);
    else
        set_element(random, false, call, (value_kind)RNG_WEIGHTED(random, any_kind), index);
}
