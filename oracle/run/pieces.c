#include "run/run.h"

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t inner_of(const ref_call *call) {
    size_t inner = 1;
    for (size_t i = ref_axis_of(call) + 1; i < call->shape.rank; i++)
        inner *= call->shape.dims[i];
    return inner;
}

/* A run of positions on the axis must start at a block's edge, or stay inside one block. */
static size_t positions_from(const ref_call *whole, size_t position, size_t wanted) {
    if (whole->block == 0)
        return wanted;
    const size_t rest_of_block = whole->block - position % whole->block;
    if (rest_of_block < whole->block || wanted < whole->block)
        return least(wanted, rest_of_block);
    return wanted - wanted % whole->block;
}

/* Sees the tensor as [outer, length, inner], and takes whole slabs, whole rows or part of a row. */
static void cut_around_axis(const ref_call *whole, size_t begin, size_t limit, size_t *shape) {
    const size_t axis = ref_axis_of(whole);
    const size_t length = whole->shape.dims[axis];
    const size_t inner = inner_of(whole);
    const size_t position = begin / inner % length;
    shape[2] = least(limit, inner - begin % inner);
    if (length * inner <= limit) {
        shape[0] = least(limit, ref_element_count(whole) - begin) / (length * inner);
        shape[1] = length;
    } else if (inner <= limit) {
        shape[1] = positions_from(whole, position, least(limit / inner, length - position));
    }
}

ref_call piece_at(const ref_call *whole, size_t begin, size_t limit) {
    ref_call piece = *whole;
    const size_t count = ref_element_count(whole);
    if (count <= limit)
        return piece;
    if (whole->layout == REF_PER_TENSOR) {
        piece.shape = (ref_shape){1, {least(limit, count - begin)}};
        return piece;
    }
    piece.shape = (ref_shape){3, {1, 1}};
    cut_around_axis(whole, begin, limit, piece.shape.dims);
    piece.layout = REF_PER_AXIS;
    piece.axis = 1;
    return piece;
}

size_t piece_stretch(const ref_call *piece, size_t index, bool *is_successive) {
    *is_successive = false;
    if (piece->layout == REF_PER_TENSOR)
        return ref_element_count(piece) - index;
    const size_t axis = ref_axis_of(piece), length = piece->shape.dims[axis];
    const size_t inner = inner_of(piece);
    *is_successive = (inner > 1) == (piece->block > 0);
    if (inner > 1)
        return inner - index % inner;
    const size_t place = index % length;
    const size_t in_block = piece->block ? piece->block - place % piece->block : length;
    return least(in_block, length - place);
}

void piece_borrow_params(ref_call *piece, const ref_call *owner, size_t first) {
    for (ref_field slot = 0; slot < REF_X; slot++) {
        ref_tensor *view = &piece->slots[slot];
        *view = owner->slots[slot];
        if (view->count > 1)
            *view = (ref_tensor){view->type, ref_channel_count(piece),
                                 (char *)view->data + ref_bytes(view->type, first)};
    }
}
