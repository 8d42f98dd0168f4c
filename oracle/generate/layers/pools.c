/* The strategy for average_pool2d, max_pool2d and mean. */
#include "generate/layers/layers.h"

#include <math.h>

static void aim_mean(rng *random, const generator_options *options, ref_call *call, size_t room) {
    const bool is_fixed = aim_fixed(options, call, REF_AXES);
    const bool is_image = rng_percent(random, 55);
    const size_t rank = is_image ? 4 : 1 + rng_below(random, is_fixed ? REF_MAX_RANK : 4);
    call->shape.rank = rank;
    for (size_t i = rank; i-- > 0;)
        call->shape.dims[i] = i + 1 == rank
                                  ? aim_lanes(random, &room)
                                  : aim_size(random, &room, i == 0 && is_image ? 2 : 4 + room / 8);
    if (is_fixed)
        return;
    if (is_image) {
        call->axes = (ref_list){2, {1, 2}};
        return;
    }
    const size_t first = rng_below(random, rank);
    for (size_t i = 0; i < rank; i++) {
        const int axis = (int)((first + i) % rank) - (rng_percent(random, 30) ? (int)rank : 0);
        if (i == 0 || rng_percent(random, 35))
            call->axes.values[call->axes.count++] = axis;
    }
}

static void aim_attributes(rng *random, const generator_options *options, ref_call *call) {
    size_t room = aim_room(random, options), window[2];
    if (call->op == REF_MEAN) {
        aim_mean(random, options, call, room);
        return;
    }
    aim_window(random, window);
    /* Over 256 elements of 8 bits overflow a sum of 16. */
    const bool is_large = rng_percent(random, 3);
    for (size_t i = 0; is_large && i < 2; i++)
        window[i] = (size_t)rng_between(random, 7, 19);
    if (!aim_fixed(options, call, REF_WINDOW))
        call->window = (ref_list){2, {(int)window[0], (int)window[1]}};
    for (size_t i = 0; i < 2; i++)
        window[i] = (size_t)call->window.values[i];
    room = is_large ? 4 : room / 3 + 1;
    const size_t channels = aim_lanes(random, &room);
    aim_windows(random, options, call, window, channels, room + 3);
}

/* Most dialects of the pools have only the input's scale and zero point in their domain. */
static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    aim_layer_params(random, options, call);
    if (rng_percent(random, 30)) {
        const bool is_fixed = options->within.fields[REF_OUT_SCALE].count ||
                              options->within.fields[REF_OUT_ZERO_POINT].count;
        if (is_fixed) {
            aim_put(options, call, REF_SCALE, 0, ref_get(&call->out_scale, 0));
            aim_put(options, call, REF_ZERO_POINT, 0, ref_get(&call->out_zero_point, 0));
        }
        aim_put(options, call, REF_OUT_SCALE, 0, ref_get(&call->scale, 0));
        aim_put(options, call, REF_OUT_ZERO_POINT, 0, ref_get(&call->zero_point, 0));
        return;
    }
    const double ratio = rng_percent(random, 15) ? aim_ratio_between(random, -10, 9)
                                                 : aim_ratio_between(random, -2, 1);
    aim_put(options, call, REF_OUT_SCALE, 0, ref_get(&call->scale, 0) / ratio);
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    (void)inside_domain;
    const ref_interval range = ref_range_of(call->in);
    if (rng_percent(random, 20)) {
        aim_extremes(random, &call->x, range);
        return;
    }
    const double centre =
        rng_percent(random, 50) ? ref_get(&call->zero_point, 0) : aim_integer(random, range);
    aim_around(random, &call->x, range, centre,
               2 + (double)rng_any_length(random, (uint64_t)(range.max - range.min)));
}

/* Moves the output's scale so that one average lies on a tie, as nearly as an f32 can put it. */
static void solve_for_scale(rng *random, const generator_options *options, ref_call *call) {
    const ref_terms terms = ref_element_terms(call, rng_below(random, ref_output_count(call)));
    if (call->op != REF_MEAN || terms.scale == terms.out_scale || rng_percent(random, 40))
        return;
    const double real = fabs(terms.sum / terms.count - terms.zero_point) * terms.scale;
    if (real > 0)
        aim_put(options, call, REF_OUT_SCALE, 0, real / (floor(real / terms.out_scale) + 0.5));
}

const strategy pool_strategy = {aim_attributes, aim_params, aim_values, aim_any_element,
                                solve_for_scale};
