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

size_t ref_channel_count(const ref_call *call) {
    if (call->layout == REF_PER_TENSOR)
        return 1;
    if (call->block == 0)
        return call->shape.dims[ref_axis_of(call)];
    return product(&call->shape, 0, ref_axis_of(call)) * blocks_along_axis(call) * inner_size(call);
}

size_t ref_channel_of(const ref_call *call, size_t element) {
    if (call->layout == REF_PER_TENSOR)
        return 0;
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
