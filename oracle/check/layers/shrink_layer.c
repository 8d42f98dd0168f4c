/* A smaller layer: fewer positions along each dimension, then plainer attributes and scales. */
#include "check/layers/layers.h"

#include <math.h>
#include <string.h>

enum { FRESH_TRIES = 8, COSTLY_LAYER = 1024 };

/* Accumulators -------------------------------------------------------------------------------- */

static double sum_at(const ref_call *call, size_t output, size_t channel) {
    return ref_element_terms(call, output - ref_channel_of(call, output) + channel).sum;
}

/* Sets the bias so that each channel has this accumulator at the output's pixel. */
static void set_accumulators(ref_call *call, size_t output, double accumulator) {
    for (size_t channel = 0; channel < call->bias.count; channel++)
        ref_put(&call->bias, channel, accumulator - sum_at(call, output, channel));
}

static double wrong_accumulator(const shrinker *self) {
    const ref_terms terms = ref_element_terms(&self->best->call, trial_focus(self->best));
    return terms.sum + terms.bias;
}

static bool try_with_accumulator(shrinker *self, const ref_call *call, size_t output) {
    ref_call candidate = call_copy(call);
    set_accumulators(&candidate, output, wrong_accumulator(self));
    if (memcmp(candidate.bias.data, call->bias.data,
               ref_bytes(call->bias.type, call->bias.count)) != 0)
        return shrinker_try(self, candidate);
    call_free(&candidate);
    return false;
}

bool shrinker_try_values(shrinker *self, ref_call candidate) {
    const bool fails = shrinker_try(self, call_copy(&candidate)) ||
                       (ref_has_weights(candidate.op) && ref_accepts(&candidate) &&
                        try_with_accumulator(self, &candidate, trial_focus(self->best)));
    call_free(&candidate);
    return fails;
}

static void fill(const ref_tensor *tensor, double value) {
    for (size_t i = 0; i < tensor->count; i++)
        ref_put(tensor, i, value);
}

/* A fault in the requantization survives any cut once the bias holds the whole accumulator. One in
 * the accumulator shows most plainly at a ratio of 1, with a bias that cancels the sum. */
void shrink_to_one_stage(shrinker *self) {
    const ref_call *call = &self->best->call;
    const size_t focus = trial_focus(self->best);
    if (!ref_has_weights(call->op))
        return;
    ref_call candidate = call_copy(call);
    for (size_t channel = 0; channel < call->bias.count; channel++)
        ref_put(&candidate.bias, channel,
                ref_get(&call->bias, channel) + sum_at(call, focus, channel));
    layer_clear_products(&candidate);
    if (shrinker_try(self, candidate))
        return;
    candidate = call_copy(call);
    call_remove(&candidate, REF_OUT_MIN);
    fill(&candidate.scale, 1);
    fill(&candidate.w_scale, 1);
    fill(&candidate.out_scale, 1);
    fill(&candidate.out_zero_point, call->out == REF_U8 ? 128 : 0);
    set_accumulators(&candidate, focus, 0);
    shrinker_try(self, candidate);
}

/* Cuts ---------------------------------------------------------------------------------------- */

/* Takes over a layer of another form. A cut changes the sums, so it is also tried with the old
 * accumulator at its first and its last pixel, and then with values that are aimed afresh. */
static bool try_layer(shrinker *self, ref_call layer, int fresh_tries) {
    const bool is_valid = !self->stopped && ref_accepts(&layer);
    bool fails = is_valid && shrinker_try(self, call_copy(&layer));
    if (is_valid && !fails && ref_has_weights(layer.op)) {
        const size_t last = ref_output_count(&layer) - 1;
        fails = try_with_accumulator(self, &layer, 0) ||
                (last >= layer.bias.count && try_with_accumulator(self, &layer, last));
    }
    for (int i = 0; is_valid && !fails && i < fresh_tries; i++) {
        ref_call fresh = call_copy(&layer);
        generate_values(&self->random, self->options->inside_domain, &fresh);
        generate_solution(&self->random, self->options, &fresh);
        fails = shrinker_try(self, fresh);
    }
    call_free(&layer);
    return fails;
}

static size_t less(size_t value, size_t amount) {
    return value > amount ? value - amount : 0;
}

/* Takes over a layer, and tries it without some positions at the ends of its padded image. */
static bool try_trimmed(shrinker *self, ref_call layer, size_t side, size_t front, size_t back,
                        int fresh_tries) {
    const sliding was = layer_sliding(&layer, side);
    const size_t begin = less(front, was.before), end = less(was.length, less(back, was.after));
    layer_dim image;
    bool fails = false;
    if (begin < end && layer_dimension(&layer, 1 + side, &image)) {
        ref_call trimmed = layer_slice(&layer, image, begin, end - begin, NULL);
        trimmed.padding.values[2 * side] = (int)less(was.before, front);
        trimmed.padding.values[2 * side + 1] = (int)less(was.after, back);
        fails = try_layer(self, trimmed, fresh_tries);
    }
    call_free(&layer);
    return fails;
}

/* Drops positions at the two ends of a dimension. The image shrinks along with its window. */
static bool try_cut(shrinker *self, size_t index, size_t front, size_t back, int fresh_tries) {
    const ref_call *call = &self->best->call;
    layer_dim along;
    if (self->stopped || !layer_dimension(call, index, &along) || front + back >= along.size)
        return false;
    const ref_call cut = layer_slice(call, along, front, along.size - front - back, NULL);
    if (along.kind != WINDOW_SIDE)
        return try_layer(self, cut, fresh_tries);
    const size_t step = layer_sliding(call, along.side).dilation;
    return try_trimmed(self, cut, along.side, front * step, back * step, fresh_tries);
}

/* Leaves only the window of the wrong output, along one side. */
static bool try_one_window(shrinker *self, size_t side) {
    const ref_call *call = &self->best->call;
    const ref_shape shape = ref_output_shape(call);
    const sliding now = layer_sliding(call, side);
    const size_t pixel = trial_focus(self->best) / shape.dims[3];
    const size_t front = (side ? pixel : pixel / shape.dims[2]) % shape.dims[1 + side] * now.stride;
    const size_t back =
        now.before + now.length + now.after - front - (now.window - 1) * now.dilation - 1;
    return front + back > 0 && try_trimmed(self, call_copy(call), side, front, back, 0);
}

/* Cutting powers of two keeps what is left at its place in a vector. Every small size is tried as
 * well, since a fault may show at 9 and 17 and not between. */
static bool shrink_dimension(shrinker *self, size_t index, int fresh_tries) {
    const ref_call *call = &self->best->call;
    layer_dim along;
    layer_dimension(call, index, &along);
    bool progress = along.kind == IMAGE_SIDE && try_one_window(self, along.side);
    layer_dimension(call, index, &along);
    for (size_t size = 1; size < along.size && size <= SMALL_CASE + 1; size++)
        if (try_cut(self, index, 0, along.size - size, fresh_tries) ||
            try_cut(self, index, along.size - size, 0, 0))
            return true;
    for (size_t step = (size_t)1 << ilogb((double)along.size); step > 0; step /= 2)
        progress |= try_cut(self, index, 0, step, fresh_tries) || try_cut(self, index, step, 0, 0);
    return progress;
}

/* Attributes ---------------------------------------------------------------------------------- */

/* Leaves out a stride, dilation or padding, or brings one of its values nearer to the default. */
static bool try_plainer_list(shrinker *self, ref_field field, int fresh_tries) {
    const ref_call *call = &self->best->call;
    if (!ref_is_given(call, field))
        return false;
    ref_call layer = call_copy(call);
    *(field == REF_STRIDE     ? &layer.stride
      : field == REF_DILATION ? &layer.dilation
                              : &layer.padding) = (ref_list){0};
    if (try_layer(self, layer, fresh_tries))
        return true;
    const double plain = ref_default(call, field);
    for (size_t i = 0; i < ref_length(call, field); i++) {
        const double value = ref_value(call, field, i);
        for (int step = (int)(value - plain); step > 0; step /= 2) {
            layer = call_copy(call);
            ref_assign(&layer, field, i, value - step);
            if (try_layer(self, layer, fresh_tries))
                return true;
        }
    }
    return false;
}

/* Draws a dilated window's taps together, and drops the positions that it no longer spans. */
static bool try_denser_window(shrinker *self, size_t side, bool from_front, int fresh_tries) {
    const ref_call *call = &self->best->call;
    if (!call->dilation.count || call->dilation.values[side] == 1)
        return false;
    const size_t spare = layer_sliding(call, side).window - 1;
    ref_call layer = call_copy(call);
    layer.dilation.values[side]--;
    return try_trimmed(self, layer, side, from_front ? spare : 0, from_front ? 0 : spare,
                       fresh_tries);
}

static void drop_axis(ref_shape *shape, size_t axis) {
    memmove(shape->dims + axis, shape->dims + axis + 1, (--shape->rank - axis) * sizeof(size_t));
    shape->dims[shape->rank] = 0;
}

/* Drops an axis of size 1, where the op takes any rank. */
static bool try_lower_rank(shrinker *self, size_t index) {
    const ref_call *call = &self->best->call;
    layer_dim along;
    if (ref_has_weights(call->op) || !layer_dimension(call, index, &along) || along.size > 1 ||
        ref_op_takes(call->op, REF_WINDOW) || ref_output_shape(call).rank < 2)
        return false;
    ref_call layer = call_copy(call);
    if (along.x.stride && call->shape.rank > 1)
        drop_axis(&layer.shape, along.x.axis);
    if (along.w.stride && call->w_shape.rank > 1)
        drop_axis(&layer.w_shape, along.w.axis);
    layer.axes = (ref_list){0};
    for (size_t i = 0; i < call->axes.count; i++) {
        const int axis = (call->axes.values[i] + (int)call->shape.rank) % (int)call->shape.rank;
        if (axis != (int)index)
            layer.axes.values[layer.axes.count++] = axis - (axis > (int)index);
    }
    return try_layer(self, layer, 0);
}

/* Gives every channel the wrong one's value. */
static bool try_sharing(shrinker *self, ref_field slot) {
    const ref_call *call = &self->best->call;
    if (call->slots[slot].count < 2)
        return false;
    ref_call layer = call_copy(call);
    call_resize(&layer, slot, true);
    fill(&layer.slots[slot], ref_value(call, slot, ref_channel_of(call, trial_focus(self->best))));
    return try_layer(self, layer, 0);
}

/* Makes out_scale 1. In a product the scale becomes 1 too, and w_scale is then the ratio. */
static bool try_unit_scales(shrinker *self) {
    const ref_call *call = &self->best->call;
    const double scale = ref_get(&call->scale, 0), out_scale = ref_get(&call->out_scale, 0);
    const bool is_product = ref_has_weights(call->op) || call->op == REF_MUL;
    if (!call->w.data || (out_scale == 1 && (scale == 1 || !is_product)))
        return false;
    ref_call layer = call_copy(call);
    for (size_t i = 0; i < call->w_scale.count; i++)
        ref_put(&layer.w_scale, i,
                ref_get(&call->w_scale, i) * (is_product ? scale : 1) / out_scale);
    fill(&layer.scale, is_product ? 1 : scale / out_scale);
    fill(&layer.out_scale, 1);
    return try_layer(self, layer, 0);
}

static bool shrink_once(shrinker *self, int fresh_tries) {
    static const ref_field lists[] = {REF_STRIDE, REF_DILATION, REF_PADDING};
    bool progress = false;
    for (size_t i = 0; layer_dimension(&self->best->call, i, &(layer_dim){0}); i++)
        progress |= shrink_dimension(self, i, fresh_tries);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        progress |= try_plainer_list(self, lists[i], fresh_tries);
    for (size_t i = 0; i < 4; i++)
        progress |= try_denser_window(self, i / 2, i % 2, fresh_tries);
    for (size_t i = REF_MAX_RANK; i-- > 0;)
        progress |= try_lower_rank(self, i);
    progress |= try_sharing(self, REF_W_SCALE);
    progress |= try_sharing(self, REF_W_ZERO_POINT);
    return try_unit_scales(self) || progress;
}

bool shrink_layer(shrinker *self) {
    bool progress = false;
    while (shrink_once(self, 0) ||
           (data_size(&self->best->call) <= COSTLY_LAYER && shrink_once(self, FRESH_TRIES)))
        progress = true;
    return progress;
}
