/* Which parameters an element takes. A tensor is seen as [outer, length, inner] round its axis. */
#include "formulas.h"

size_t ref_axis_of(const ref_call *call) {
    if (call->layout == REF_IHWC)
        return 3;
    return (size_t)(call->axis < 0 ? call->axis + (int)call->shape.rank : call->axis);
}

static size_t product(const ref_shape *shape, size_t begin, size_t end) {
    size_t count = 1;
    for (size_t i = begin; i < end; i++)
        count *= shape->dims[i];
    return count;
}

static size_t inner_size(const ref_call *call) {
    return product(&call->shape, ref_axis_of(call) + 1, call->shape.rank);
}

static size_t blocks_along_axis(const ref_call *call) {
    const size_t length = call->shape.dims[ref_axis_of(call)];
    return length / call->block + (length % call->block != 0);
}

size_t ref_shape_size(const ref_shape *shape) {
    return product(shape, 0, shape->rank);
}

size_t ref_element_count(const ref_call *call) {
    return ref_op_takes(call->op, REF_SHAPE) ? ref_shape_size(&call->shape) : 0;
}

ref_shape ref_output_shape(const ref_call *call) {
    const ref_layer *layer = ref_op_of(call->op)->layer;
    return layer ? layer->output_shape(call) : call->shape;
}

size_t ref_output_count(const ref_call *call) {
    const ref_shape shape = ref_output_shape(call);
    return ref_op_gives(call->op, REF_Y) ? ref_shape_size(&shape) : 0;
}

bool ref_is_per_tensor(const ref_call *call) {
    return call->layout == REF_PER_TENSOR && call->w_scale.count <= 1 &&
           call->w_zero_point.count <= 1;
}

size_t ref_broadcast_index(const ref_shape *from, const ref_shape *to, size_t element) {
    size_t index = 0;
    for (size_t back = 1, stride = 1; back <= from->rank; back++) {
        const size_t size = from->dims[from->rank - back];
        index += size == 1 ? 0 : element % size * stride;
        element /= to->dims[to->rank - back];
        stride *= size;
    }
    return index;
}

/* Only the rank is looked at for the other ops, which ask once an element. */
static bool has_weights(const ref_call *call) {
    return call->w_shape.rank > 0 && ref_has_weights(call->op);
}

size_t ref_channel_count(const ref_call *call) {
    if (call->format)
        return ref_element_count(call) / ref_block_format_of(call->format)->length;
    if (has_weights(call))
        return call->w_shape.dims[call->op == REF_DEPTHWISE_CONV2D ? 3 : 0];
    if (call->layout == REF_PER_TENSOR)
        return 1;
    if (call->block == 0)
        return call->shape.dims[ref_axis_of(call)];
    return product(&call->shape, 0, ref_axis_of(call)) * blocks_along_axis(call) * inner_size(call);
}

size_t ref_channel_of(const ref_call *call, size_t element) {
    if (call->format)
        return element / ref_block_format_of(call->format)->length;
    if (call->layout == REF_PER_TENSOR)
        return has_weights(call) ? element % ref_channel_count(call) : 0;
    const size_t length = call->shape.dims[ref_axis_of(call)];
    const size_t inner = inner_size(call);
    const size_t position = element / inner % length;
    if (call->block == 0)
        return position;
    const size_t outer = element / inner / length;
    return (outer * blocks_along_axis(call) + position / call->block) * inner + element % inner;
}

size_t ref_element_of_channel(const ref_call *call, size_t channel, size_t nth) {
    if (call->layout == REF_PER_TENSOR)
        return nth;
    const size_t inner = inner_size(call);
    return (nth / inner * ref_channel_count(call) + channel) * inner + nth % inner;
}
