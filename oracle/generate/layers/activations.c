/* The strategy for softmax, logistic and tanh. */
#include "generate/layers/layers.h"

#include <math.h>

enum { LONGEST_SOLVED_ROW = 9 }; /* each step of the search sums the row anew */

static void aim_attributes(rng *random, const generator_options *options, ref_call *call) {
    size_t room = aim_room(random, options);
    const size_t rank = call->op == REF_SOFTMAX ? 2 : 1;
    call->shape.rank = rng_percent(random, 75) ? rank : 1 + rng_below(random, 4);
    for (size_t i = call->shape.rank; i-- > 0;)
        call->shape.dims[i] =
            i + 1 == call->shape.rank ? aim_lanes(random, &room) : aim_size(random, &room, 3);
}

/* The output spans 0 to 1, or -1 to 1, in a number of steps that quantizers choose. */
static void aim_output(rng *random, const generator_options *options, ref_call *call) {
    const ref_interval range = ref_range_of(call->out);
    const double span = call->op == REF_TANH ? 2 : 1;
    double steps = range.max - range.min + (double)rng_below(random, 2);
    if (rng_percent(random, 35))
        steps *= aim_ratio_between(random, -2, 0);
    aim_put(options, call, REF_OUT_SCALE, 0, span / steps);
    if (rng_percent(random, 70))
        aim_put(options, call, REF_OUT_ZERO_POINT, 0,
                call->op == REF_TANH ? range.min + 128 : range.min);
}

static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    aim_layer_params(random, options, call);
    aim_output(random, options, call);
    aim_put(options, call, REF_SCALE, 0,
            rng_percent(random, 15) ? aim_ratio_between(random, -28, 7)
                                    : aim_ratio_between(random, -8, -1));
    call_remove(call, REF_BETA);
    if (ref_takes(call, REF_BETA) && support_allows(&options->within, REF_BETA) &&
        (options->within.fields[REF_BETA].count || rng_percent(random, 25))) {
        call_add(call, REF_BETA);
        aim_put(options, call, REF_BETA, 0, aim_ratio_between(random, -3, 2));
    }
}

/* Most inputs lie where the function is not yet flat. */
static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    (void)inside_domain;
    static const double real_reaches[] = {0, 1, 2, 2, 4, 4, 6, 10, 20, 40, 1e30};
    const ref_interval range = ref_range_of(call->in);
    const ref_terms terms = ref_channel_terms(call, 0);
    if (rng_percent(random, 8)) {
        aim_extremes(random, &call->x, range);
        return;
    }
    const double centre = call->op == REF_SOFTMAX ? aim_integer(random, range) : terms.zero_point;
    aim_around(random, &call->x, range, centre,
               fmin(RNG_PICK(random, real_reaches) / terms.scale / terms.beta, 255));
}

static double output_at(const generator_options *options, ref_call *call, size_t index,
                        double scale) {
    aim_put(options, call, REF_SCALE, 0, scale);
    const ref_terms terms = ref_element_terms(call, index);
    return ref_y(call, &terms, NULL);
}

/* Bisects for the two neighbouring scales between which one output steps, and takes one of them.
 * Only there does the last bit of an exponential show. */
static void solve_for_scale(rng *random, const generator_options *options, ref_call *call) {
    if (!rng_percent(random, 50) ||
        (call->op == REF_SOFTMAX && call->shape.dims[call->shape.rank - 1] > LONGEST_SOLVED_ROW))
        return;
    const size_t index = rng_below(random, call->x.count);
    double low = ref_get(&call->scale, 0), high = round_to(REF_F32, 1.5 * low);
    const double start = output_at(options, call, index, low);
    const bool steps = isfinite(high) && output_at(options, call, index, high) != start;
    while (steps && step_by(REF_F32, low, 1) < high) {
        const double middle = round_to(REF_F32, (low + high) / 2);
        *(output_at(options, call, index, middle) == start ? &low : &high) = middle;
    }
    aim_put(options, call, REF_SCALE, 0, steps && rng_percent(random, 50) ? high : low);
}

const strategy activation_strategy = {aim_attributes, aim_params, aim_values, aim_any_element,
                                      solve_for_scale};
