/* The general geometry and the table of types would take a third of a small call's flash, so these
 * checks know only its two layouts and its two types of byte. */
#include "plan/small_job.h"

#include "isa/isa.h"
#include "plan/validate.h"

static bool is_small(const exactq_desc *desc, exactq_op op) {
    const exactq_type byte = op == EXACTQ_DEQUANTIZE ? desc->in : desc->out;
    const exactq_type word = op == EXACTQ_DEQUANTIZE ? desc->out : desc->in;
    const size_t others = desc->block | desc->x_row_stride | desc->y_row_stride | desc->scale_type |
                          desc->precision | (uintptr_t)desc->nudged_min |
                          (uintptr_t)desc->nudged_max;
    return desc->op == op && (byte == EXACTQ_I8 || byte == EXACTQ_U8) &&
           word == (op == EXACTQ_RESCALE ? EXACTQ_I32 : EXACTQ_F32) &&
           (unsigned)desc->layout <= EXACTQ_PER_AXIS && others == 0;
}

static exactq_status check_shape(const exactq_desc *desc, small_job *j) {
    const size_t rank = desc->rank;
    if (rank > EXACTQ_MAX_RANK)
        return EXACTQ_ERROR_RANK;
    if (rank != 0 && !desc->shape)
        return EXACTQ_ERROR_SHAPE;
    const size_t axis = (size_t)desc->axis + (desc->axis < 0 ? rank : 0);
    size_t elements = 1;
    size_t before_axis = 1;
    for (size_t i = 0; i < rank; i++) {
        if (i == axis)
            before_axis = elements;
        if (__builtin_mul_overflow(elements, desc->shape[i], &elements))
            elements = SIZE_MAX;
    }
    if (elements > PTRDIFF_MAX / 4)
        return EXACTQ_ERROR_SHAPE;
    if (desc->layout == EXACTQ_PER_AXIS ? axis >= rank : desc->axis != 0)
        return EXACTQ_ERROR_AXIS;
    j->channels = desc->layout == EXACTQ_PER_AXIS ? desc->shape[axis] : 1;
    j->lines = elements != 0;
    j->run = elements;
    if (elements != 0 && j->channels != 1) {
        j->lines = before_axis;
        j->run = elements / j->lines / j->channels;
    }
    return desc->param_count == j->channels ? EXACTQ_OK : EXACTQ_ERROR_PARAM_COUNT;
}

static bool is_within(int32_t value, int32_t min, int32_t max) {
    return value >= min && value <= max;
}

static exactq_status check_zero_points(const exactq_desc *desc, small_call *call) {
    const size_t count = desc->zero_point_count;
    const bool rescales = desc->op == EXACTQ_RESCALE;
    if (count > 1 && count != desc->param_count)
        return EXACTQ_ERROR_ZERO_POINT_COUNT;
    for (size_t i = 0; i < count; i++) {
        if (desc->zero_point && rescales && desc->zero_point[i] != 0)
            return EXACTQ_ERROR_NOT_SMALL;
        if (!desc->zero_point || !is_within(desc->zero_point[i], call->min, call->max))
            return EXACTQ_ERROR_ZERO_POINT;
    }
    if (rescales ? !is_within(desc->out_zero_point, call->min, call->max)
                 : desc->out_zero_point != 0)
        return EXACTQ_ERROR_OUT_ZERO_POINT;
    call->zero_point = count > 1 ? desc->zero_point : NULL;
    call->one_zero_point = desc->out_zero_point + integer_at(desc->zero_point, count, 0);
    return EXACTQ_OK;
}

static exactq_status check_clamp(const exactq_desc *desc, small_call *call) {
    if (!desc->clamp)
        return (desc->out_min | desc->out_max) == 0 ? EXACTQ_OK : EXACTQ_ERROR_CLAMP;
    if (desc->op == EXACTQ_DEQUANTIZE || desc->out_min < call->min ||
        !is_within(desc->out_max, desc->out_min, call->max))
        return EXACTQ_ERROR_CLAMP;
    call->min = desc->out_min;
    call->max = desc->out_max;
    return EXACTQ_OK;
}

static exactq_status check_pointers(const exactq_desc *desc, small_job *j) {
    small_call *call = &j->call;
    const bool rescales = desc->op == EXACTQ_RESCALE;
    call->factor = rescales ? (const void *)desc->multiplier : desc->scale;
    call->shift = desc->shift;
    if (j->channels != 0 && (!call->factor || (rescales && !call->shift)))
        return rescales ? EXACTQ_ERROR_MULTIPLIER : EXACTQ_ERROR_SCALE;
    if (j->lines == 0)
        return EXACTQ_OK;
    if (!call->x || !call->y)
        return EXACTQ_ERROR_NULL;
    const size_t elements = j->lines * j->channels * j->run;
    const size_t in_bytes = desc->op == EXACTQ_DEQUANTIZE ? 1 : 4;
    return are_apart(call->x, elements * in_bytes, call->y, elements * 4 / in_bytes)
               ? EXACTQ_OK
               : EXACTQ_ERROR_OVERLAP;
}

exactq_status exactq_check_small_job(const exactq_desc *given, exactq_op op, const void *x, void *y,
                                     small_job *j) {
    exactq_desc desc;
    exactq_status status = exactq_read_desc(given, &desc);
    if (status != EXACTQ_OK)
        return status;
    if (!is_small(&desc, op))
        return EXACTQ_ERROR_NOT_SMALL;
    const int32_t min = desc.in == EXACTQ_I8 || desc.out == EXACTQ_I8 ? INT8_MIN : 0;
    j->call = (small_call){.x = x, .y = y, .min = min, .max = min + UINT8_MAX};
    j->isa = exactq_resolve_isa(desc.isa);
    j->dialect = desc.dialect;
    status = exactq_check_unused(&desc, (optional_fields){0});
    if (status == EXACTQ_OK)
        status = check_shape(&desc, j);
    if (status == EXACTQ_OK)
        status = check_zero_points(&desc, &j->call);
    if (status == EXACTQ_OK)
        status = check_clamp(&desc, &j->call);
    return status == EXACTQ_OK ? check_pointers(&desc, j) : status;
}
