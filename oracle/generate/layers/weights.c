/* The strategy for fully_connected, conv2d and depthwise_conv2d. The values are as large as the
 * ratio leaves room for, or extreme, and then each channel's bias moves one of its accumulators to
 * where a requantize would be aimed. */
#include "generate/layers/layers.h"

#include <math.h>

static void aim_types(rng *random, const generator_options *options, ref_call *call) {
    call->w_type = call->in == REF_U8 ? REF_U8 : REF_I8;
    /* The domain rules the other type out again in most dialects. */
    if (!aim_fixed(options, call, REF_W_TYPE) && rng_percent(random, call->in == REF_U8 ? 45 : 4))
        call->w_type = call->w_type == REF_U8 ? REF_I8 : REF_U8;
    if (!aim_fixed(options, call, REF_BIAS_TYPE) && call->in == REF_I16 &&
        support_allows(&options->within, REF_BIAS_TYPE) && rng_percent(random, 50))
        call->bias_type = REF_I64;
}

/* Few cases are both deep and wide, since their product is what a case costs. */
static void aim_w_shape(rng *random, const generator_options *options, ref_call *call,
                        size_t *room) {
    size_t window[2], for_channels = aim_room(random, options) / 4 + 2;
    aim_window(random, window);
    const size_t fixed = support_channel_count(&options->within);
    const size_t channels = fixed ? fixed : aim_lanes(random, &for_channels);
    if (call->op == REF_FULLY_CONNECTED) {
        call->w_shape = (ref_shape){2, {channels, aim_lanes(random, room)}};
    } else if (call->op == REF_CONV2D) {
        *room = *room / window[0] + 1;
        call->w_shape = (ref_shape){4, {channels, window[0], window[1], aim_lanes(random, room)}};
    } else {
        call->w_shape = (ref_shape){4, {1, window[0], window[1], channels}};
    }
    *room = *room / (1 + channels / 8) + 3;
}

static void aim_attributes(rng *random, const generator_options *options, ref_call *call) {
    size_t room = aim_room(random, options);
    aim_types(random, options, call);
    if (!aim_fixed(options, call, REF_W_SHAPE))
        aim_w_shape(random, options, call, &room);
    const size_t *dims = call->w_shape.dims;
    if (call->op == REF_FULLY_CONNECTED) {
        call->shape =
            (ref_shape){2, {aim_size(random, &room, rng_percent(random, 15) ? 9 : 3), dims[1]}};
        return;
    }
    const size_t multiplier =
        call->op == REF_DEPTHWISE_CONV2D && rng_percent(random, 60) ? 2 + rng_below(random, 3) : 1;
    aim_windows(random, options, call, dims + 1,
                dims[3] % multiplier ? dims[3] : dims[3] / multiplier, room);
}

static void aim_sharing(rng *random, const generator_options *options, ref_call *call) {
    const support *within = &options->within;
    const bool is_shared = !within->per_channel || (within->per_tensor && rng_percent(random, 45));
    const size_t scales = within->fields[REF_W_SCALE].count,
                 zeros = within->fields[REF_W_ZERO_POINT].count;
    const ref_interval allowed = aim_allowed(options, call, REF_W_ZERO_POINT);
    call_resize(call, REF_W_SCALE, scales > 1 ? false : is_shared);
    call_resize(call, REF_W_ZERO_POINT,
                zeros ? zeros == 1
                      : is_shared || allowed.min == allowed.max || rng_percent(random, 70));
}

/* The exponents of usual ratios, of those that extreme values need, of 1 and above, and of any. */
static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    static const int exponents[][2] = {{-8, -1}, {-14, -8}, {0, 3}, {-34, 9}};
    static const unsigned weights[] = {42, 28, 14, 16};
    aim_sharing(random, options, call);
    aim_layer_params(random, options, call);
    const int *band = exponents[RNG_WEIGHTED(random, weights)];
    const int exponent = (int)rng_between(random, band[0], band[1]);
    const int spread = (int)rng_below(random, 3);
    if (rng_percent(random, 35))
        aim_powers_of_two(options, call);
    const double unit = ref_get(&call->out_scale, 0) / ref_get(&call->scale, 0);
    for (size_t i = 0; i < call->w_scale.count; i++)
        aim_put(options, call, REF_W_SCALE, i,
                unit * aim_ratio_between(random, exponent - spread, exponent + spread));
    for (size_t i = 0; i < call->bias.count; i++)
        aim_put(options, call, REF_BIAS, i, 0);
}

/* Values near the end of the range that lies further from the zero point. */
static void aim_far_end(rng *random, const ref_tensor *values, ref_interval range,
                        double zero_point) {
    const double middle = (range.min + range.max) / 2 + (double)rng_between(random, -8, 8);
    aim_around(random, values, range, zero_point > middle ? range.min : range.max, 3);
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    const ref_interval inputs = ref_range_of(call->in);
    const ref_interval weights =
        intersection(ref_range_of(call->w_type),
                     inside_domain ? ref_domain_bounds(call, REF_W) : ref_range_of(call->w_type));
    const ref_terms terms = ref_channel_terms(call, 0);
    const double ratio = ref_rough_ratio(call, &terms);
    const double depth = (double)call->w.count / (double)ref_channel_count(call);
    /* Only products of one sign carry a deep sum past the 24 bits of an f32. */
    if (rng_percent(random, depth > 256 ? 60 : 4)) {
        aim_far_end(random, &call->x, inputs, terms.zero_point);
        aim_far_end(random, &call->w, weights, terms.w_zero_point);
        return;
    }
    if (rng_percent(random, ratio < 0x1p-7 ? 45 : 12)) {
        aim_extremes(random, &call->x, inputs);
        aim_extremes(random, &call->w, weights);
        return;
    }
    /* A sum of n products of random sign grows as the root of n. */
    const double product = (inputs.max - inputs.min) / 2 / ratio / sqrt(depth);
    const double w_reach = confine(sqrt(product), (ref_interval){1, 255});
    aim_around(random, &call->w, weights, terms.w_zero_point, w_reach);
    aim_around(random, &call->x, inputs, terms.zero_point,
               confine(product / w_reach, (ref_interval){1, 65535}));
}

static double aim_accumulator(rng *random, const ref_call *call, ref_terms terms, value_kind kind) {
    int64_t storage = 0;
    const ref_type type = ref_slot_type(call, REF_BIAS);
    ref_call requantize = *call;
    requantize.in = type;
    requantize.x = (ref_tensor){type, 1, &storage};
    terms.zero_point = terms.bias = 0;
    aim_quantized(random, &requantize, &terms, kind, 0);
    return ref_get(&requantize.x, 0);
}

static void solve_for_bias(rng *random, const generator_options *options, ref_call *call) {
    static const unsigned kinds[] = {68, 6, 14, 8, 4};
    const size_t channels = ref_channel_count(call), rows = ref_output_count(call) / channels;
    if (rng_percent(random, 6))
        return;
    for (size_t channel = 0; channel < channels; channel++) {
        ref_terms terms = ref_element_terms(call, rng_below(random, rows) * channels + channel);
        for (int tries = 0; tries < 4; tries++) {
            const value_kind kind = (value_kind)RNG_WEIGHTED(random, kinds);
            terms.bias = aim_settle(options, call, REF_BIAS, channel,
                                    aim_accumulator(random, call, terms, kind) - terms.sum);
            if (options->inside_domain && !ref_element_in_domain(call, &terms))
                continue;
            ref_put(&call->bias, channel, terms.bias);
            break;
        }
    }
}

const strategy weights_strategy = {aim_attributes, aim_params, aim_values, aim_any_element,
                                   solve_for_bias};
