#include "layers/broadcast.h"

static ref_shape broadcast_shape(const ref_call *call) {
    ref_shape shape = call->shape.rank > call->w_shape.rank ? call->shape : call->w_shape;
    for (size_t back = 1; back <= shape.rank; back++) {
        const size_t size = size_from_back(&call->shape, back);
        shape.dims[shape.rank - back] = size == 1 ? size_from_back(&call->w_shape, back) : size;
    }
    return shape;
}

static ref_refusal check_operands(const ref_call *call) {
    if (call->w_type != call->in)
        return unless(false, REF_W_TYPE, "must be the input's type");
    const ref_shape shape = broadcast_shape(call);
    for (size_t back = 1; back <= shape.rank; back++) {
        const size_t size = size_from_back(&call->w_shape, back);
        if (size != 1 && size != size_from_back(&shape, back))
            return unless(false, REF_W_SHAPE, "cannot be broadcast with the input's shape");
    }
    return ref_check_work(call, 1);
}

static void gather_pair(const ref_call *call, size_t output, ref_terms *terms) {
    const ref_shape shape = broadcast_shape(call);
    terms->x = ref_get(&call->x, ref_broadcast_index(&call->shape, &shape, output));
    terms->w = ref_get(&call->w, ref_broadcast_index(&call->w_shape, &shape, output));
    terms->place = output;
    terms->length = ref_shape_size(&shape);
}

const ref_layer ref_broadcast_layer = {check_operands, broadcast_shape, gather_pair};
