#include "check/blocks/blocks.h"
#include "check/layers/layers.h"
#include "check/search.h"

#include <math.h>

/* One long tensor is due for each PERIOD answered calls, and the four ways of being long take
 * turns. Not every call can be made long in every way, so a turn waits up to PATIENCE more calls
 * for one that can, and is then given up. Every GIANT_PERIOD-th turn makes a tensor of more than
 * 2^16 elements. That period shares no factor with 4, so those tensors get each way in turn too. */
enum { PERIOD = 32, PATIENCE = 48, GIANT_PERIOD = 9 };

/* Only a kernel's least length could make a tensor longer than this. */
enum { MOST_ELEMENTS = 1 << 20 };

/* A script can take 0.2 ms for each output of a layer, and must not seem to hang. */
enum { MOST_OUTPUTS_OF_A_COMMAND = 10000 };

typedef enum way { IN_ALL, ALONG_AXIS, AFTER_AXIS, BEFORE_AXIS, WAY_COUNT } way;

/* False if the call has no dimension that would make it long in that way. */
static bool pick_dimension(rng *random, const ref_call *call, way wanted, size_t *dimension) {
    if (call->shape.rank == 0 || call->x.count == 0)
        return false;
    if (wanted == IN_ALL || call->layout == REF_PER_TENSOR) {
        *dimension = rng_below(random, call->shape.rank);
        return wanted == IN_ALL;
    }
    const size_t axis = ref_axis_of(call);
    const size_t first = wanted == BEFORE_AXIS ? 0 : axis + (wanted == AFTER_AXIS);
    const size_t end = wanted == AFTER_AXIS ? call->shape.rank : axis + (wanted == ALONG_AXIS);
    *dimension = first + rng_below(random, end - first);
    return first < end && ref_channel_count(call) > 1;
}

/* Cuts the other dimensions until their product is at most `room`. The axis has the first pick. */
static void cut_others(ref_call *pattern, size_t dimension, size_t room) {
    const size_t axis = pattern->layout == REF_PER_TENSOR ? 0 : ref_axis_of(pattern);
    for (size_t i = 0; i < pattern->shape.rank; i++) {
        size_t *size = &pattern->shape.dims[(axis + i) % pattern->shape.rank];
        if (size == &pattern->shape.dims[dimension] || *size < 2)
            continue;
        *size = *size > 2 && room > 2 ? 3 : 1 + (room > 1);
        room /= *size;
    }
}

/* The longest turns give over 2^16 channels, or else over 2^17 elements. */
static ref_call stretched_pattern(rng *random, const ref_call *call, size_t dimension,
                                  size_t turn) {
    ref_call pattern = *call;
    size_t boundary = (size_t)1 << rng_between(random, 8, 13);
    size_t room = 6;
    if (turn % GIANT_PERIOD == GIANT_PERIOD - 1) {
        const way wanted = (way)(turn % WAY_COUNT);
        boundary = (size_t)1 << (wanted == IN_ALL ? 17 : 16);
        room = wanted == IN_ALL || wanted == ALONG_AXIS ? 1 : 2;
    }
    cut_others(&pattern, dimension, room);
    pattern.shape.dims[dimension] = boundary + 1 + rng_below(random, boundary / 16 + 64);
    return pattern;
}

/* A search for the range that stops short shows only if an extreme lies in what it leaves out. */
static void end_with_an_extreme(rng *random, ref_call *call) {
    double largest = 0;
    for (size_t i = 0; i < call->x.count; i++)
        largest = fmax(largest, fabs(ref_get(&call->x, i)));
    ref_store(call->in, call->x.data, call->x.count - 1,
              (rng_percent(random, 50) ? 2 : -2) * largest);
}

/* New channels copy old ones, which keeps them valid. They do so in random order, since a channel
 * counter that wraps could hide behind a repeating one. */
static ref_call filled(rng *random, const generator_options *options, const ref_call *from,
                       ref_call pattern) {
    ref_call call = call_like(&pattern);
    const size_t old_channels = ref_channel_count(from);
    for (size_t i = old_channels; i < ref_channel_count(&call); i++)
        call_copy_channel(&call, i, from, rng_below(random, old_channels));
    generate_values(random, options->inside_domain, &call);
    if (ref_op_of(call.op)->reduce && rng_percent(random, 70))
        end_with_an_extreme(random, &call);
    generate_within_bounds(random, options, &call);
    return call;
}

/* Whether the first two channels have parameters, and differ at most in their zero points. */
static bool has_like_channels(const ref_call *call) {
    bool has_lists = false;
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *values = &call->slots[slot];
        if (values->count < 2 || ref_field_of(slot)->role == REF_ROLE_ZERO_POINT)
            continue;
        if (ref_get(values, 0) != ref_get(values, 1))
            return false;
        has_lists = true;
    }
    return has_lists;
}

bool stretch_next(stretcher *self, rng *random, const generator_options *options,
                  const ref_call *answered, ref_call *stretched) {
    if (++self->waited < PERIOD)
        return false;
    if (ref_is_layer(answered->op)) {
        self->waited = 0;
        return stretch_layer(random, options, answered, self->turn++,
                             self->is_for_command ? MOST_OUTPUTS_OF_A_COMMAND : SIZE_MAX,
                             stretched);
    }
    if (ref_has_blocks(answered->op)) {
        self->waited = 0;
        const bool is_giant = ++self->turn % (WAY_COUNT * GIANT_PERIOD) == 0;
        const int64_t bits = is_giant ? 17 : rng_between(random, 10, 13);
        return stretch_blocks(random, options, answered, (size_t)1 << bits, stretched);
    }
    size_t dimension = 0;
    const bool suits = !has_like_channels(answered) &&
                       pick_dimension(random, answered, (way)(self->turn % WAY_COUNT), &dimension);
    if (!suits && self->waited < PERIOD + PATIENCE)
        return false;
    const size_t turn = self->turn++;
    self->waited -= PERIOD;
    if (!suits)
        return false;
    ref_call pattern = stretched_pattern(random, answered, dimension, turn);
    size_t *length = &pattern.shape.dims[pattern.shape.rank - 1];
    *length = support_fit_length(&options->within, *length);
    if (ref_element_count(&pattern) > options->within.max_elements ||
        ref_element_count(&pattern) > MOST_ELEMENTS)
        return false;
    *stretched = filled(random, options, answered, pattern);
    if (options_allow(options, stretched))
        return true;
    call_free(stretched);
    return false;
}
