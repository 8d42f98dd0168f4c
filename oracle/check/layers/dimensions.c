/* A layer's sizes, and how its tensors change together with each. */
#include "check/layers/layers.h"

#include <stdlib.h>

static placement place(const ref_shape *shape, size_t axis) {
    placement found = {axis, 1};
    for (size_t i = axis + 1; i < shape->rank; i++)
        found.stride *= shape->dims[i];
    return found;
}

/* An operand that is broadcast along an axis does not have that dimension. */
static placement place_from_back(const ref_shape *shape, size_t back, size_t size) {
    return back <= shape->rank && shape->dims[shape->rank - back] == size
               ? place(shape, shape->rank - back)
               : (placement){0};
}

static size_t list_broadcast(const ref_call *call, layer_dim *list) {
    const ref_shape shape = ref_output_shape(call);
    for (size_t i = 0; i < shape.rank; i++)
        list[i] = (layer_dim){.size = shape.dims[i],
                              .x = place_from_back(&call->shape, shape.rank - i, shape.dims[i]),
                              .w = place_from_back(&call->w_shape, shape.rank - i, shape.dims[i])};
    return shape.rank;
}

/* Joins the weights to the input's last axis, and gives the dimension that adds output channels. */
static layer_dim join_weights(const ref_call *call, layer_dim *depth) {
    const size_t channels = ref_channel_count(call);
    depth->w = place(&call->w_shape, call->w_shape.rank - 1);
    if (call->op != REF_DEPTHWISE_CONV2D)
        return (layer_dim){.size = channels, .w = place(&call->w_shape, 0), .channel_stride = 1};
    const layer_dim multiplier = {
        // NOLINTNEXTLINE(*.DivideZero): an accepted layer has an input channel
        .size = channels / depth->size,
        .w = depth->w,
        .channel_stride = 1};
    depth->w.stride = depth->channel_stride = multiplier.size;
    return multiplier;
}

static size_t list_dimensions(const ref_call *call, layer_dim *list) {
    const bool has_weights = ref_has_weights(call->op);
    if (ref_op_takes(call->op, REF_W) && !has_weights)
        return list_broadcast(call, list);
    size_t count = call->shape.rank;
    for (size_t i = 0; i < count; i++)
        list[i] = (layer_dim){.size = call->shape.dims[i], .x = place(&call->shape, i)};
    if (has_weights) {
        list[count] = join_weights(call, &list[count - 1]);
        count++;
    }
    for (size_t side = 0; side < 2 && ref_op_takes(call->op, REF_STRIDE); side++) {
        list[1 + side].kind = IMAGE_SIDE;
        list[1 + side].side = side;
        list[count++] =
            (layer_dim){.size = layer_sliding(call, side).window,
                        .w = has_weights ? place(&call->w_shape, 1 + side) : (placement){0},
                        .kind = WINDOW_SIDE,
                        .side = side};
    }
    return count;
}

bool layer_dimension(const ref_call *call, size_t index, layer_dim *found) {
    layer_dim list[REF_MAX_RANK + 1] = {0};
    if (index >= list_dimensions(call, list))
        return false;
    *found = list[index];
    return true;
}

/* The tensor is read as [any][size][stride], and becomes [any][length][stride]. */
static void pick(ref_tensor *tensor, size_t size, size_t stride, const size_t *sources,
                 size_t length) {
    const ref_tensor old = *tensor;
    tensor->count = old.count / size * length;
    tensor->data = allocate(ref_bytes(old.type, tensor->count), 1);
    for (size_t i = 0; i < tensor->count; i++) {
        const size_t source =
            // NOLINTNEXTLINE(*.DivideZero): a length of 0 leaves no elements
            (i / stride / length * size + sources[i / stride % length]) * stride + i % stride;
        ref_store_bits(old.type, tensor->data, i, ref_load_bits(old.type, old.data, source));
    }
    free(old.data);
}

ref_call layer_slice(const ref_call *call, layer_dim along, size_t begin, size_t length,
                     rng *random) {
    size_t *sources = allocate(length, sizeof *sources);
    for (size_t i = 0; i < length; i++)
        sources[i] = begin + i < along.size ? begin + i : rng_below(random, along.size);
    ref_call copy = call_copy(call);
    if (along.x.stride) {
        pick(&copy.x, along.size, along.x.stride, sources, length);
        copy.shape.dims[along.x.axis] = length;
    }
    if (along.w.stride) {
        pick(&copy.w, along.size, along.w.stride, sources, length);
        copy.w_shape.dims[along.w.axis] = call->w_shape.dims[along.w.axis] / along.size * length;
    } else if (along.kind == WINDOW_SIDE) {
        copy.window.values[along.side] = (int)length;
    }
    for (ref_field slot = 0; slot < REF_X && along.channel_stride; slot++)
        if (copy.slots[slot].count > 1 || slot == REF_BIAS)
            pick(&copy.slots[slot], along.size, along.channel_stride, sources, length);
    free(sources);
    return copy;
}

static size_t item_or(const ref_list *list, size_t index, size_t otherwise) {
    return list->count ? (size_t)list->values[index] : otherwise;
}

sliding layer_sliding(const ref_call *call, size_t side) {
    return (sliding){.length = call->shape.dims[1 + side],
                     .window = item_or(&call->window, side, call->w_shape.dims[1 + side]),
                     .stride = item_or(&call->stride, side, 1),
                     .dilation = item_or(&call->dilation, side, 1),
                     .before = item_or(&call->padding, 2 * side, 0),
                     .after = item_or(&call->padding, 2 * side + 1, 0)};
}

void layer_clear_products(ref_call *call) {
    const size_t channels = ref_channel_count(call), depth = call->w.count / channels;
    for (size_t i = 0; i < call->x.count; i++)
        ref_put(&call->x, i, ref_get(&call->zero_point, 0));
    for (size_t i = 0; i < call->w.count; i++)
        ref_put(&call->w, i,
                ref_get(&call->w_zero_point,
                        call->op == REF_DEPTHWISE_CONV2D ? i % channels : i / depth));
}
