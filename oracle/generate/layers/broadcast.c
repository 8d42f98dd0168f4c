/* The strategy for add, sub and mul. */
#include "generate/layers/layers.h"

#include <math.h>
#include <string.h>

enum { CANDIDATES = 40 };

/* The shape with some dimensions made 1, and some of the leading ones left out. */
static ref_shape aim_narrower(rng *random, ref_shape shape) {
    static const unsigned shares[] = {100, 50, 50};
    const unsigned percent = RNG_PICK(random, shares);
    const bool is_a_row = rng_percent(random, 40);
    for (size_t i = 0; i < shape.rank; i++)
        if (is_a_row ? i + 1 < shape.rank : rng_percent(random, percent))
            shape.dims[i] = 1;
    while (shape.rank > 1 && shape.dims[0] == 1 && rng_percent(random, 60))
        memmove(shape.dims, shape.dims + 1, --shape.rank * sizeof *shape.dims);
    return shape;
}

static void aim_attributes(rng *random, const generator_options *options, ref_call *call) {
    enum { EQUAL, NARROW_W, NARROW_X, NARROW_BOTH };
    static const unsigned weights[] = {48, 30, 12, 10};
    if (!aim_fixed(options, call, REF_W_TYPE))
        call->w_type = call->in;
    size_t room = aim_room(random, options);
    ref_shape shape = {.rank = 1 + rng_below(random, 4)};
    for (size_t i = shape.rank; i-- > 0;)
        shape.dims[i] = i + 1 == shape.rank ? aim_lanes(random, &room) : aim_size(random, &room, 4);
    const size_t form = RNG_WEIGHTED(random, weights);
    if (!aim_fixed(options, call, REF_W_SHAPE))
        call->w_shape =
            form == NARROW_W || form == NARROW_BOTH ? aim_narrower(random, shape) : shape;
    else if (form != NARROW_W)
        shape = call->w_shape;
    call->shape = form >= NARROW_X ? aim_narrower(random, shape) : shape;
}

static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    aim_layer_params(random, options, call);
    if (rng_percent(random, 35))
        aim_powers_of_two(options, call);
    const double out_scale = ref_get(&call->out_scale, 0);
    const bool is_wild = rng_percent(random, 22);
    if (call->op == REF_MUL) {
        const int bits = ref_type_of(call->in)->bits;
        const double ratio =
            is_wild ? aim_ratio_between(random, -20, 9) : aim_ratio_between(random, -bits - 1, -1);
        aim_put(options, call, REF_W_SCALE, 0, ratio * out_scale / ref_get(&call->scale, 0));
        return;
    }
    const int least = is_wild ? -12 : -3, most = is_wild ? 9 : 0;
    aim_put(options, call, REF_SCALE, 0, out_scale * aim_ratio_between(random, least, most));
    aim_put(options, call, REF_W_SCALE, 0,
            rng_percent(random, 10) ? ref_get(&call->scale, 0)
                                    : out_scale * aim_ratio_between(random, least, most));
}

/* The output, less its zero point, as a function of d: slope * d + offset. */
typedef struct line {
    double slope, offset;
} line;

static line line_of(const ref_call *call, const ref_terms *terms, double w) {
    const double second = (w - terms->w_zero_point) * terms->w_scale;
    const double ratio = terms->scale / terms->out_scale;
    if (call->op == REF_MUL)
        return (line){ratio * second, 0};
    return (line){ratio, (call->op == REF_SUB ? -second : second) / terms->out_scale};
}

/* Of some inputs that do not saturate, the one that comes nearest to a tie. */
static double aim_tie(rng *random, const ref_call *call, const ref_terms *terms, line output,
                      double best) {
    const ref_interval range = ref_range_of(call->in);
    const double low =
        (range.min - terms->out_zero_point - output.offset) / output.slope + terms->zero_point;
    const double high =
        (range.max - terms->out_zero_point - output.offset) / output.slope + terms->zero_point;
    const int64_t first = (int64_t)confine(fmin(low, high), range),
                  last = (int64_t)confine(fmax(low, high), range);
    double least = 1;
    for (int i = 0; i < CANDIDATES && least > 0 && output.slope != 0; i++) {
        const double x = (double)rng_between(random, first, last);
        const double level = output.slope * (x - terms->zero_point) + output.offset;
        const double distance = fabs(level - floor(level) - 0.5);
        best = distance < least ? x : best;
        least = fmin(least, distance);
    }
    return best;
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    (void)inside_domain;
    const ref_interval range = ref_range_of(call->in);
    if (rng_percent(random, 12)) {
        aim_extremes(random, &call->x, range);
        aim_extremes(random, &call->w, range);
        return;
    }
    const ref_terms terms = ref_channel_terms(call, 0);
    const double width = range.max - range.min;
    const double reach = call->op == REF_MUL ? sqrt(width / ref_rough_ratio(call, &terms))
                                             : width * terms.out_scale / terms.w_scale;
    aim_around(random, &call->w, range, terms.w_zero_point,
               confine(reach, (ref_interval){2, width}));
    aim_around(random, &call->x, range, 0, width);
    const ref_shape shape = ref_output_shape(call);
    for (size_t i = 0; i < ref_shape_size(&shape); i++) {
        const size_t index = ref_broadcast_index(&call->shape, &shape, i);
        const double w = ref_get(&call->w, ref_broadcast_index(&call->w_shape, &shape, i));
        if (rng_percent(random, 75))
            ref_put(
                &call->x, index,
                aim_tie(random, call, &terms, line_of(call, &terms, w), ref_get(&call->x, index)));
    }
}

const strategy broadcast_strategy = {aim_attributes, aim_params, aim_values, aim_any_element, NULL};
