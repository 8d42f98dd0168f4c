/* What in a layer's parameters has made real kernels go wrong, each with a case that shows it. */
#include "model/model.h"

#include <float.h>
#include <math.h>

typedef struct channel_view {
    const model_layer *layer;
    const ref_call *call;
    size_t channel;
    ref_terms terms;
    split_factor factor;
    double bias_scale; /* NaN if there is none */
} channel_view;

typedef struct hazard {
    const char *kind;
    /* Above 0 in a channel that has the hazard. The highest channel is the one that is shown. */
    double (*severity)(const channel_view *view);
    ref_call (*show)(const channel_view *view, message *note);
} hazard;

static size_t filter_size(const ref_call *call) {
    return call->w.count / ref_channel_count(call);
}

/* The layer with one output, from one window of this shape. `x` and `w` are left to be filled. */
static ref_call one_output(const channel_view *view, ref_shape window) {
    const ref_call *layer = view->call;
    ref_call call = {.op = layer->op,
                     .variant = layer->variant,
                     .in = layer->in,
                     .out = layer->out,
                     .w_type = layer->w_type,
                     .bias_type = layer->bias_type,
                     .shape = window,
                     .w_shape = window};
    call_allocate(&call);
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_is_given(&call, slot))
            ref_put(&call.slots[slot], 0, view->terms.slots[slot]);
    return call;
}

static ref_shape window_of_depth(const ref_call *call, size_t depth) {
    ref_shape window = {call->w_shape.rank, {1, 1, 1, 1}};
    window.dims[window.rank - 1] = depth;
    return window;
}

/* An accumulator that can leave i32 ---------------------------------------------------------- */

static double beyond_i32(const channel_view *view) {
    if (!ref_has_weights(view->call->op) || view->call->bias_type == REF_I64)
        return 0;
    const ref_interval reach = layer_accumulators(view->layer, view->channel);
    return fmax(reach.max - INT32_MAX, INT32_MIN - reach.min);
}

static ref_call show_overflow(const channel_view *view, message *note) {
    const ref_interval reach = layer_accumulators(view->layer, view->channel);
    const bool upward = reach.max > INT32_MAX;
    ref_shape window = view->call->w_shape;
    window.dims[view->call->op == REF_DEPTHWISE_CONV2D ? 3 : 0] = 1;
    const ref_call call = one_output(view, window);
    const ref_interval x = ref_range_of(call.in);
    for (size_t place = 0; place < call.w.count; place++) {
        const double w = layer_weight(view->layer, view->channel, place);
        ref_put(&call.w, place, w);
        ref_put(&call.x, place, (w > view->terms.w_zero_point) == upward ? x.max : x.min);
    }
    message_set(note, "an input can take the accumulator to %.0f, which does not fit i32",
                upward ? reach.max : reach.min);
    return call;
}

/* Pair sums that can saturate ---------------------------------------------------------------- */

/* x86 without VNNI multiplies u8 inputs by i8 weights, and adds each two neighbours in i16. This is
 * the pair's sum of greatest magnitude, in which each input is 0 or 255. */
static double pair_sum(const channel_view *view, size_t place) {
    const double first = layer_weight(view->layer, view->channel, place);
    const double second = layer_weight(view->layer, view->channel, place + 1);
    return first * second > 0 ? UINT8_MAX * (first + second) : 0;
}

static size_t worst_pair(const channel_view *view) {
    size_t worst = 0;
    for (size_t place = 0, count = filter_size(view->call); place + 1 < count; place += 2)
        worst = fabs(pair_sum(view, place)) > fabs(pair_sum(view, worst)) ? place : worst;
    return worst;
}

static double beyond_i16(const channel_view *view) {
    const ref_call *call = view->call;
    if ((call->op != REF_CONV2D && call->op != REF_FULLY_CONNECTED) || call->in == REF_I16 ||
        call->w_type != REF_I8 || filter_size(call) < 2)
        return 0;
    const double sum = pair_sum(view, worst_pair(view));
    return fmax(sum - INT16_MAX, INT16_MIN - sum);
}

/* A sum that saturates loses at least 127. The bias cancels the right sum, and the scales make that
 * loss more than a step. */
static ref_call show_saturation(const channel_view *view, message *note) {
    const size_t place = worst_pair(view);
    const ref_call call = one_output(view, window_of_depth(view->call, 2));
    for (size_t i = 0; i < 2; i++) {
        ref_put(&call.w, i, layer_weight(view->layer, view->channel, place + i));
        ref_put(&call.x, i, ref_range_of(call.in).max);
    }
    ref_put(&call.bias, 0, -ref_element_terms(&call, 0).sum);
    ref_put(&call.scale, 0, 1);
    ref_put(&call.w_scale, 0, 1);
    ref_put(&call.out_scale, 0, 100);
    ref_put(&call.out_zero_point, 0, call.out == REF_U8 ? 128 : 0);
    message_set(note, "255 times the weights %.0f and %.0f is %.0f, which does not fit i16",
                ref_get(&call.w, 0), ref_get(&call.w, 1), pair_sum(view, place));
    return call;
}

/* Multipliers -------------------------------------------------------------------------------- */

/* The factors of mean and softmax are not applied as they stand, and are seldom below 1. */
static bool rescales(const channel_view *view) {
    return view->call->op == REF_REQUANTIZE || ref_op_takes(view->call->op, REF_W);
}

static double is_power_of_two(const channel_view *view) {
    return rescales(view) && view->factor.multiplier == 1 << 30;
}

static double left_shift(const channel_view *view) {
    return rescales(view) && view->factor.multiplier > 0 ? view->factor.shift : 0;
}

/* The inputs are the smallest, the first ties, and the largest that the left shift leaves room for.
 */
static ref_call rescale_case(const channel_view *view) {
    const int shift = (int)view->factor.shift;
    const double tie = ldexp(1, shift < 0 ? -shift : 0),
                 limit = ldexp(1, shift > 0 ? 31 - shift : 31);
    const double x[] = {1, 2, 3, -1, -2, -3, tie, -tie, 3 * tie, -3 * tie, limit - 1, -limit};
    ref_call call = {.op = REF_RESCALE,
                     .variant = ref_variant_named(REF_RESCALE, "tflite"),
                     .in = REF_I32,
                     .out = view->call->out,
                     .shape = {1, {sizeof x / sizeof *x}}};
    call_allocate(&call);
    ref_put(&call.multiplier, 0, view->factor.multiplier);
    ref_put(&call.shift, 0, shift);
    ref_put(&call.out_zero_point, 0, call.out == REF_U8 ? 128 : 0);
    for (size_t i = 0; i < call.x.count; i++)
        ref_put(&call.x, i, x[i]);
    return call;
}

static ref_call show_power_of_two(const channel_view *view, message *note) {
    message_set(note,
                "the multiplier is 1<<30 with shift %.0f: ties are common, and kernels have a "
                "shortcut for it",
                view->factor.shift);
    return rescale_case(view);
}

static ref_call show_left_shift(const channel_view *view, message *note) {
    message_set(note, "the multiplier is %.9g, so it needs a left shift of %.0f",
                ldexp(view->factor.multiplier, (int)view->factor.shift - 31), view->factor.shift);
    return rescale_case(view);
}

/* A bias whose scale is not the product ------------------------------------------------------ */

/* The steps by which the output is off. A converter rounds the product a few times, which does not
 * count. Nor does a product too small for f32, which is a zero scale. */
static double bias_error(const channel_view *view) {
    const double product = view->terms.scale * view->terms.w_scale;
    const double error = fabs(view->bias_scale - product);
    if (!ref_has_weights(view->call->op) || !(error > fmax(product * 0x1p-20, FLT_MIN)))
        return 0;
    return fmax(fabs(view->terms.bias), 1) * error / view->terms.out_scale;
}

static ref_call show_bias(const channel_view *view, message *note) {
    const ref_terms *terms = &view->terms;
    const double product = terms->scale * terms->w_scale;
    const ref_call call = one_output(view, window_of_depth(view->call, 1));
    ref_put(&call.x, 0, terms->zero_point);
    message_set(note,
                "the bias has the scale %.9g, but kernels use scale * w_scale = %.9g: it adds %.6g "
                "steps, and not %.6g",
                view->bias_scale, product, terms->bias * product / terms->out_scale,
                terms->bias * view->bias_scale / terms->out_scale);
    return call;
}

/* All of them -------------------------------------------------------------------------------- */

static const hazard hazards[] = {
    {"accumulator_overflow", beyond_i32, show_overflow},
    {"pair_saturation", beyond_i16, show_saturation},
    {"multiplier_power_of_two", is_power_of_two, show_power_of_two},
    {"multiplier_at_least_one", left_shift, show_left_shift},
    {"bias_scale", bias_error, show_bias},
};
enum { HAZARD_COUNT = sizeof hazards / sizeof *hazards };

static channel_view view_of(const model_layer *layer, size_t channel, const json_t *bias_scales) {
    const json_t *scale =
        json_array_get(bias_scales, json_array_size(bias_scales) > 1 ? channel : 0);
    return (channel_view){layer,
                          &layer->call,
                          channel,
                          ref_channel_terms(&layer->call, channel),
                          layer_factor(layer, channel),
                          json_is_number(scale) ? json_number_value(scale) : NAN};
}

static json_t *describe(const hazard *kind, const channel_view *worst, size_t channels) {
    message note;
    test_case item = {.call = kind->show(worst, &note), .has_expect = true};
    item.expect = result_of(&item.call);
    item.note = copy_text(note.text);
    json_t *found = json_pack("{s:s, s:I, s:I, s:s, s:o}", "kind", kind->kind, "channels",
                              (json_int_t)channels, "channel", (json_int_t)worst->channel, "detail",
                              note.text, "case", case_to_json(&item));
    case_free(&item);
    return found;
}

json_t *layer_hazards(const model_layer *layer, const json_t *bias_scales) {
    struct {
        size_t channels, worst;
        double severity;
    } seen[HAZARD_COUNT] = {0};
    const size_t channels = ref_has_weights(layer->call.op) ? ref_channel_count(&layer->call) : 1;
    for (size_t channel = 0; channel < channels; channel++) {
        const channel_view view = view_of(layer, channel, bias_scales);
        for (size_t i = 0; i < HAZARD_COUNT; i++) {
            const double severity = hazards[i].severity(&view);
            seen[i].channels += severity > 0;
            if (severity > seen[i].severity) {
                seen[i].severity = severity;
                seen[i].worst = channel;
            }
        }
    }
    json_t *list = json_array();
    for (size_t i = 0; i < HAZARD_COUNT; i++) {
        const channel_view worst = view_of(layer, seen[i].worst, bias_scales);
        if (seen[i].channels > 0)
            json_array_append_new(list, describe(&hazards[i], &worst, seen[i].channels));
    }
    return list;
}
