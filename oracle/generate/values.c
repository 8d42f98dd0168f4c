/* The strategy for element-wise ops, which mixes the kinds of element in a tensor. */
#include "generate/aim.h"

#include <math.h>

static const unsigned any_kind[] = {48, 8, 14, 18, 12};
static const unsigned benign_kind[] = {60, 10, 30};
static const unsigned hostile_kind[] = {0, 0, 0, 50, 50};

ref_interval aim_levels(rng *random, const ref_call *call, double zero_point) {
    ref_interval levels = ref_range_of(call->out);
    if (ref_is_given(call, REF_OUT_MIN) && rng_percent(random, 75))
        levels = (ref_interval){ref_get(&call->out_min, 0), ref_get(&call->out_max, 0)};
    return (ref_interval){levels.min - zero_point, levels.max - zero_point};
}

/* A level past the output's range: barely, or where an intermediate of some width would wrap. */
double aim_overflow(rng *random, ref_interval levels, double zero_point) {
    static const int widths[] = {7,  8,  15, 15, 16, 20, 22, 23, 24, 31,
                                 31, 31, 31, 31, 32, 32, 40, 63, 64};
    static const unsigned weights[] = {15, 15, 45, 25};
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return levels.max + (double)rng_any_length(random, 600) / 2;
    case 1:
        return levels.min - (double)rng_any_length(random, 600) / 2;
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

static void set_with_terms(rng *random, bool inside_domain, ref_call *call, value_kind kind,
                           size_t index, ref_terms terms) {
    for (int tries = 0; tries < 8; tries++) {
        (ref_op_of(call->op)->quantizes ? aim_float : aim_quantized)(random, call, &terms, kind,
                                                                     index);
        terms.x = ref_get(&call->x, index);
        if (!inside_domain || ref_element_in_domain(call, &terms))
            return;
        if (tries >= 3)
            kind = (value_kind)RNG_WEIGHTED(random, benign_kind);
    }
    ref_put(&call->x, index, ref_neutral_input(call, &terms));
}

static void set_element(rng *random, bool inside_domain, ref_call *call, value_kind kind,
                        size_t index) {
    set_with_terms(random, inside_domain, call, kind, index, ref_element_terms(call, index));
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
    for (size_t i = 1; i < count; i++) {
        ref_terms terms = ref_channel_terms(call, ref_channel_of(call, i));
        terms.x = ref_get(&call->x, 0);
        if (!inside_domain || ref_element_in_domain(call, &terms))
            ref_store_bits(call->in, call->x.data, i, ref_load_bits(call->in, call->x.data, 0));
    }
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    enum { MIXED, BENIGN, ONE_HOSTILE, FEW_HOSTILE, REPEATED };
    static const unsigned weights[] = {42, 18, 26, 10, 4};
    const size_t count = call->x.count;
    const size_t mix = RNG_WEIGHTED(random, weights);
    ref_terms terms = {0};
    for (size_t i = 0, channel = SIZE_MAX; i < count; i++) {
        const size_t previous = channel;
        channel = ref_channel_of(call, i);
        if (channel != previous)
            terms = ref_channel_terms(call, channel);
        const size_t kind = mix == MIXED || mix == REPEATED ? RNG_WEIGHTED(random, any_kind)
                                                            : RNG_WEIGHTED(random, benign_kind);
        set_with_terms(random, inside_domain, call, (value_kind)kind, i, terms);
    }
    if (mix == REPEATED)
        repeat_first(inside_domain, call, count);
    /* The spare bits of a packed input's last byte must be ignored. */
    for (size_t i = count; !inside_domain && i * ref_type_of(call->in)->bits % 8; i++)
        ref_store_bits(call->in, call->x.data, i, rng_next(random));
    /* An optimistic kernel redoes a whole chunk for one hostile element, if it notices it. */
    const int hostile = (mix == ONE_HOSTILE) + 3 * (mix == FEW_HOSTILE);
    for (int i = 0; i < hostile; i++) {
        const value_kind kind = (value_kind)RNG_WEIGHTED(random, hostile_kind);
        set_element(random, inside_domain, call, kind, aim_position(random, count));
    }
}

static void aim_element(rng *random, ref_call *call, size_t index) {
    set_element(random, false, call, (value_kind)RNG_WEIGHTED(random, any_kind), index);
}

const strategy elementwise_strategy = {aim_shape, aim_scaling, aim_values, aim_element, NULL};
