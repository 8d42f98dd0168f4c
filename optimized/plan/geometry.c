#include "plan/geometry.h"

#include "plan/types.h"

enum { NO_AXIS = EXACTQ_MAX_RANK, WIDEST_BYTES = 8 };

static bool fits_in_memory(size_t count, exactq_type type) {
    size_t bytes;
    return !__builtin_mul_overflow(count, (exactq_type_info(type)->bits + 7) / 8, &bytes) &&
           bytes <= PTRDIFF_MAX;
}

/* Sets `stride`, which stays 0 if the buffer has no padding. */
static bool find_stride(const geometry *shape, size_t given, exactq_type type, size_t *stride) {
    if (given == shape->row_length)
        return true;
    if (given < shape->row_length || shape->elements == 0)
        return given > shape->row_length;
    *stride = given;
    const size_t before_last =
        product_of((size_t[]){shape->elements / shape->row_length - 1, given}, 2);
    return is_whole_bytes(given | shape->row_length, exactq_type_info(type)->bits) &&
           fits_in_memory(min_size(before_last, PTRDIFF_MAX) + shape->row_length, type);
}

static exactq_status find_axis(const exactq_desc *desc, size_t *axis) {
    const int rank = (int)desc->rank;
    switch (desc->layout) {
    case EXACTQ_PER_TENSOR:
        *axis = NO_AXIS;
        return EXACTQ_OK;
    case EXACTQ_PER_AXIS:
        *axis = (size_t)(desc->axis < 0 ? desc->axis + rank : desc->axis);
        return *axis < desc->rank ? EXACTQ_OK : EXACTQ_ERROR_AXIS;
    case EXACTQ_OHWI:
    case EXACTQ_IHWC:
        *axis = desc->layout == EXACTQ_IHWC ? 3 : 0;
        return rank == 4 ? EXACTQ_OK : EXACTQ_ERROR_LAYOUT;
    case EXACTQ_OI:
        *axis = 0;
        return rank == 2 ? EXACTQ_OK : EXACTQ_ERROR_LAYOUT;
    }
    return EXACTQ_ERROR_LAYOUT;
}

static void set_one_group(geometry *shape, size_t lines, size_t period, size_t run) {
    shape->groups = shape->groups_per_slab = 1;
    shape->depth = shape->lines = lines;
    shape->line_length = period * run;
    shape->period = period;
    shape->run = run;
}

static void set_blocks(geometry *shape, size_t outer, size_t length, size_t inner, size_t block) {
    const size_t blocks = divide_up(length, block);
    if (block == 1 || (inner == 1 && length % block == 0)) {
        set_one_group(shape, 1, shape->param_count, block);
    } else if (inner == 1) {
        set_one_group(shape, 1, blocks, block);
        shape->groups = outer;
        shape->line_length = length;
    } else {
        set_one_group(shape, block, inner, 1);
        shape->groups = outer * blocks;
        shape->groups_per_slab = blocks;
        shape->depth = length;
    }
}

static void set_channels(const exactq_desc *desc, size_t axis, geometry *shape) {
    const size_t outer = product_of(desc->shape, axis);
    const size_t length = desc->shape[axis];
    const size_t inner = product_of(desc->shape + axis + 1, desc->rank - axis - 1);
    shape->param_count = length;
    if (desc->block != 0)
        shape->param_count =
            product_of((size_t[]){outer, divide_up(length, desc->block), inner}, 3);

    if (shape->elements == 0 || shape->param_count == 1)
        return;
    if (desc->block != 0)
        set_blocks(shape, outer, length, inner, min_size(desc->block, length));
    else
        set_one_group(shape, outer, length, inner);
}

exactq_status exactq_find_geometry(const exactq_desc *desc, geometry *shape) {
    if (desc->rank > EXACTQ_MAX_RANK)
        return EXACTQ_ERROR_RANK;
    if (desc->rank != 0 && !desc->shape)
        return EXACTQ_ERROR_SHAPE;
    shape->elements = product_of(desc->shape, desc->rank);
    if (shape->elements > PTRDIFF_MAX / WIDEST_BYTES &&
        (!fits_in_memory(shape->elements, desc->in) || !fits_in_memory(shape->elements, desc->out)))
        return EXACTQ_ERROR_SHAPE;
    shape->row_length = desc->rank == 0 ? 1 : desc->shape[desc->rank - 1];
    shape->x_stride = shape->y_stride = 0;
    if (desc->x_row_stride != 0 &&
        !find_stride(shape, desc->x_row_stride, desc->in, &shape->x_stride))
        return EXACTQ_ERROR_X_ROW_STRIDE;
    if (desc->y_row_stride != 0 &&
        !find_stride(shape, desc->y_row_stride, desc->out, &shape->y_stride))
        return EXACTQ_ERROR_Y_ROW_STRIDE;
    if (desc->layout != EXACTQ_PER_AXIS && desc->axis != 0)
        return EXACTQ_ERROR_AXIS;
    if (desc->layout != EXACTQ_PER_AXIS && desc->block != 0)
        return EXACTQ_ERROR_BLOCK;

    shape->param_count = 1;
    set_one_group(shape, 1, 1, shape->elements);
    shape->groups = shape->elements != 0;
    size_t axis;
    const exactq_status status = find_axis(desc, &axis);
    if (status != EXACTQ_OK)
        return status;
    if (axis != NO_AXIS)
        set_channels(desc, axis, shape);
    return desc->param_count == shape->param_count ? EXACTQ_OK : EXACTQ_ERROR_PARAM_COUNT;
}

/* Shapes are aligned at the last dimension, which is 1 from the back, and go on with 1s in front.
 */
static size_t size_from_back(const size_t *shape, size_t rank, size_t back) {
    return back <= rank ? shape[rank - back] : 1;
}

exactq_status exactq_count_w(const exactq_desc *desc, size_t *w_elements) {
    if (desc->w_rank > EXACTQ_MAX_RANK || (desc->w_rank != 0 && !desc->w_shape))
        return EXACTQ_ERROR_W_SHAPE;
    bool is_same = true;
    bool repeats = true;
    for (size_t back = 1; back <= EXACTQ_MAX_RANK; back++) {
        const size_t size = size_from_back(desc->w_shape, desc->w_rank, back);
        is_same &= size == size_from_back(desc->shape, desc->rank, back);
        repeats &= size == 1 || (back == 1 && is_same);
    }
    *w_elements = product_of(desc->w_shape, desc->w_rank);
    return is_same || repeats ? EXACTQ_OK : EXACTQ_ERROR_W_SHAPE;
}

span exactq_group_span(const geometry *shape, size_t group) {
    const size_t slab = group / shape->groups_per_slab;
    const size_t line = group % shape->groups_per_slab * shape->lines;
    const size_t begin = (slab * shape->depth + line) * shape->line_length;
    return (span){begin, begin + min_size(shape->lines, shape->depth - line) * shape->line_length};
}

size_t exactq_group_at(const geometry *shape, size_t element) {
    const size_t line = element / shape->line_length;
    return line / shape->depth * shape->groups_per_slab + line % shape->depth / shape->lines;
}
