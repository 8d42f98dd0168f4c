#include "plan/validate.h"

#include "plan/ops.h"

/* The first release's descriptor ended with `isa`. No version's will be near the upper limit, which
 * keeps a size that was never set from being followed far. */
enum { LEAST_DESC_SIZE = offsetof(exactq_desc, isa) + sizeof(exactq_isa), MAX_DESC_SIZE = 1024 };

static bool copy_other_version(const exactq_desc *given, exactq_desc *desc) {
    const size_t size = given->size;
    if (size < LEAST_DESC_SIZE || size > MAX_DESC_SIZE || size % _Alignof(exactq_desc) != 0)
        return false;
    for (size_t i = sizeof *desc; i < size; i++) {
        if (((const char *)given)[i] != 0)
            return false;
    }
    memset(desc, 0, sizeof *desc);
    memcpy(desc, given, min_size(size, sizeof *desc));
    return true;
}

exactq_status exactq_read_desc(const exactq_desc *given, exactq_desc *desc) {
    if (!given)
        return EXACTQ_ERROR_NULL;
    if (given->size == sizeof *desc)
        *desc = *given;
    else if (!copy_other_version(given, desc))
        return EXACTQ_ERROR_DESC_SIZE;
    return desc->isa == EXACTQ_ISA_BEST || exactq_isa_available(desc->isa) ? EXACTQ_OK
                                                                           : EXACTQ_ERROR_ISA;
}

static bool has_types(const signature *types, const exactq_desc *desc) {
    for (; types->in; types++) {
        if (exactq_lists_type(types->in, desc->in) && exactq_lists_type(types->out, desc->out))
            return true;
    }
    return false;
}

static exactq_status find_variant(job *j) {
    const exactq_desc *desc = &j->desc;
    j->variant = &exactq_dialect_info(desc->dialect)->ops[desc->op];
    if (!j->variant->types)
        return EXACTQ_ERROR_DIALECT;
    if (!has_types(j->variant->types, desc))
        return EXACTQ_ERROR_TYPES;
    j->in = exactq_type_info(desc->in);
    j->out = exactq_type_info(desc->out);
    return desc->block == 0 || j->variant->takes_blocks ? EXACTQ_OK : EXACTQ_ERROR_BLOCK;
}

static exactq_status check_no_w(const exactq_desc *desc) {
    if (desc->w_type != 0)
        return EXACTQ_ERROR_W_TYPE;
    if (desc->w_shape || desc->w_rank != 0)
        return EXACTQ_ERROR_W_SHAPE;
    return desc->w_zero_point || desc->w_zero_point_count != 0 ? EXACTQ_ERROR_W_ZERO_POINT
                                                               : EXACTQ_OK;
}

exactq_status exactq_check_unused(const exactq_desc *desc, optional_fields takes) {
    if (desc->scale_type != 0 && !takes.scale_type)
        return EXACTQ_ERROR_SCALE_TYPE;
    if (desc->precision != 0 && !takes.precision)
        return EXACTQ_ERROR_PRECISION;
    if ((desc->w_scale || desc->w_scale_count != 0) && !takes.epilogue && !takes.w)
        return EXACTQ_ERROR_W_SCALE;
    if ((desc->bias || desc->bias_count != 0) && !takes.epilogue)
        return EXACTQ_ERROR_BIAS;
    if (desc->symmetric && !takes.symmetric)
        return EXACTQ_ERROR_SYMMETRIC;
    return takes.w ? EXACTQ_OK : check_no_w(desc);
}

static bool is_within(const type_info *type, int32_t value) {
    return value >= type->min && value <= type->max;
}

exactq_status exactq_check_clamp(const exactq_desc *desc) {
    if (!desc->clamp)
        return (desc->out_min | desc->out_max) == 0 ? EXACTQ_OK : EXACTQ_ERROR_CLAMP;
    const type_info *out = exactq_type_info(desc->out);
    const bool valid = out->kind == KIND_INTEGER && desc->out_min >= out->min &&
                       desc->out_min <= desc->out_max && desc->out_max <= out->max;
    return valid ? EXACTQ_OK : EXACTQ_ERROR_CLAMP;
}

static exactq_status check_zero_points(const job *j, side owner) {
    const exactq_desc *desc = &j->desc;
    if (desc->zero_point_count > 1 && desc->zero_point_count != desc->param_count)
        return EXACTQ_ERROR_ZERO_POINT_COUNT;
    /* Float types list their range as 0..0. */
    const type_info *type = owner == OUTPUT ? j->out : j->in;
    const bool symmetric = j->variant->signed_is_symmetric && type->min < 0;
    const key_range limits = {symmetric ? 0 : type->min, symmetric ? 0 : type->max};
    const bool are_valid = desc->zero_point &&
                           are_many_within(j, desc->zero_point, desc->zero_point_count, -1, limits);
    for (size_t i = 0; !are_valid && i < desc->zero_point_count; i++) {
        if (!desc->zero_point || desc->zero_point[i] < limits.min ||
            desc->zero_point[i] > limits.max)
            return EXACTQ_ERROR_ZERO_POINT;
    }
    const bool valid = owner == OUTPUT || symmetric ? desc->out_zero_point == 0
                                                    : is_within(j->out, desc->out_zero_point);
    return valid ? EXACTQ_OK : EXACTQ_ERROR_OUT_ZERO_POINT;
}

/* What only a binary op has, and what it lacks. */
static exactq_status check_operands(job *j) {
    const exactq_desc *desc = &j->desc;
    if (desc->layout != EXACTQ_PER_TENSOR)
        return EXACTQ_ERROR_LAYOUT;
    if (has_padding(&j->shape))
        return j->shape.x_stride != 0 ? EXACTQ_ERROR_X_ROW_STRIDE : EXACTQ_ERROR_Y_ROW_STRIDE;
    if (desc->w_type != desc->in)
        return EXACTQ_ERROR_W_TYPE;
    if (desc->w_zero_point_count != (desc->w_zero_point != NULL) ||
        !is_within(exactq_type_info(desc->w_type), w_zero_point_of(j)))
        return EXACTQ_ERROR_W_ZERO_POINT;
    return exactq_count_w(desc, &j->w_elements);
}

static exactq_status check_nudged(const job *j) {
    const exactq_desc *desc = &j->desc;
    if (!desc->nudged_min && !desc->nudged_max)
        return EXACTQ_OK;
    if (!desc->nudged_min || !desc->nudged_max || !j->variant->takes_nudged_limits)
        return EXACTQ_ERROR_NUDGED;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!(desc->nudged_min[i] <= desc->nudged_max[i]))
            return EXACTQ_ERROR_NUDGED;
    }
    return EXACTQ_OK;
}

static bool any_is_set(const int32_t *values, size_t count) {
    int32_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= values[i];
    return any != 0;
}

/* With one w_scale, a job can have many channels and no array of that length. It is then per
 * tensor, and planning must not take time for each channel. */
static void merge_equal_channels(job *j) {
    exactq_desc *desc = &j->desc;
    if (desc->w_scale_count != 1 || (desc->bias_count | desc->zero_point_count) > 1 ||
        desc->param_count == 0)
        return;
    desc->layout = EXACTQ_PER_TENSOR;
    desc->axis = 0;
    desc->param_count = 1;
    exactq_find_geometry(desc, &j->shape);
}

static void finish_job(job *j, const op_info *op) {
    const exactq_desc *desc = &j->desc;
    j->scale_is_inverted = j->runs_once = false;
    j->has_wide_difference =
        op->factors == FIXED_TYPES &&
        (any_is_set(desc->bias, desc->bias_count) ||
         (desc->in == EXACTQ_I32 && any_is_set(desc->zero_point, desc->zero_point_count)));
    merge_equal_channels(j);
}

exactq_status exactq_check_job(const exactq_desc *given, job *j) {
    const exactq_status status = exactq_read_desc(given, &j->desc);
    return status == EXACTQ_OK ? exactq_check_read_job(j) : status;
}

exactq_status exactq_check_read_job(job *j) {
    const op_info *op = exactq_op_info(j->desc.op);
    j->w_elements = 0;
    exactq_status status = op ? find_variant(j) : EXACTQ_ERROR_OP;
    if (status == EXACTQ_OK && !is_plain(&j->desc))
        status = exactq_check_unused(&j->desc,
                                     (optional_fields){.scale_type = op->factors == TYPED_SCALES,
                                                       .precision = j->variant->takes_precision,
                                                       .epilogue = j->variant->takes_epilogue,
                                                       .w = op->operands == BINARY});
    if (status == EXACTQ_OK)
        status = exactq_find_geometry(&j->desc, &j->shape);
    if (status == EXACTQ_OK && op->operands == BINARY)
        status = check_operands(j);
    if (status == EXACTQ_OK)
        status = op->check_factors(j);
    if (status == EXACTQ_OK)
        status = check_zero_points(j, op->zero_point);
    if (status == EXACTQ_OK)
        status = check_nudged(j);
    if (status == EXACTQ_OK)
        status = exactq_check_clamp(&j->desc);
    if (status == EXACTQ_OK)
        finish_job(j, op);
    return status;
}

/* From the first element to the last. */
static size_t extent_of(const geometry *shape, size_t stride, unsigned bits) {
    return bytes_of(
        stride == 0 ? shape->elements : place_of(shape, stride, shape->elements - 1) + 1, bits);
}

exactq_status exactq_check_buffers(const void *x, unsigned in_bits, const void *y,
                                   unsigned out_bits, const geometry *shape) {
    if (shape->elements == 0)
        return EXACTQ_OK;
    if (!x || !y)
        return EXACTQ_ERROR_NULL;
    if (x == y && in_bits == out_bits && shape->x_stride == shape->y_stride)
        return EXACTQ_OK;
    const bool apart = are_apart(x, extent_of(shape, shape->x_stride, in_bits), y,
                                 extent_of(shape, shape->y_stride, out_bits));
    return apart ? EXACTQ_OK : EXACTQ_ERROR_OVERLAP;
}
