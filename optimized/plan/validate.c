#include "plan/validate.h"

#include "plan/dialects.h"
#include "plan/recipe.h"

#include <float.h>

exactq_status exactq_check_header(const exactq_desc *desc) {
    if (!desc)
        return EXACTQ_ERROR_NULL;
    if (desc->size != sizeof *desc)
        return EXACTQ_ERROR_DESC_SIZE;
    return exactq_isa_available(desc->isa) ? EXACTQ_OK : EXACTQ_ERROR_ISA;
}

static bool is_whole_byte_integer(exactq_type type) {
    const type_info *info = exactq_type_info(type);
    return info->kind == KIND_INTEGER && info->bits >= 8;
}

static bool has_float_types(const exactq_desc *desc, exactq_type real, exactq_type quantized) {
    const bool takes_f64 = desc->op == EXACTQ_QUANTIZE;
    const type_kind kind = exactq_type_info(quantized)->kind;
    if (real == EXACTQ_F64 && !takes_f64)
        return false;
    if (desc->dialect == EXACTQ_ONNX)
        return exactq_type_info(real)->kind == KIND_FLOAT &&
               (kind == KIND_INTEGER || kind == KIND_MINIFLOAT);
    if (real != EXACTQ_F32 && !(real == EXACTQ_F64 && desc->dialect == EXACTQ_TVM))
        return false;
    if (desc->dialect == EXACTQ_ONE)
        return quantized == EXACTQ_U8 || quantized == EXACTQ_I8 || quantized == EXACTQ_I16;
    return is_whole_byte_integer(quantized);
}

static bool has_integer_types(const exactq_desc *desc) {
    if (desc->dialect == EXACTQ_XNNPACK_CVT)
        return desc->in == desc->out && (desc->in == EXACTQ_I8 || desc->in == EXACTQ_U8);
    return is_whole_byte_integer(desc->in) && is_whole_byte_integer(desc->out);
}

static exactq_status check_op(const exactq_desc *desc) {
    const dialect_info *dialect = exactq_dialect_info(desc->dialect);
    bool has_op;
    bool has_types;
    switch (desc->op) {
    case EXACTQ_QUANTIZE:
        has_op = dialect->quantize;
        has_types = has_float_types(desc, desc->in, desc->out);
        break;
    case EXACTQ_DEQUANTIZE:
        has_op = dialect->quantize;
        has_types = has_float_types(desc, desc->out, desc->in);
        break;
    case EXACTQ_RESCALE:
        has_op = dialect->has_rescale;
        has_types = has_integer_types(desc);
        break;
    case EXACTQ_REQUANTIZE:
        has_op = dialect->requantize;
        has_types = has_integer_types(desc);
        break;
    default:
        return EXACTQ_ERROR_OP;
    }
    if (!has_op)
        return EXACTQ_ERROR_DIALECT;
    if (!has_types)
        return EXACTQ_ERROR_TYPES;
    const bool takes_blocks = desc->dialect == EXACTQ_ONNX && desc->op != EXACTQ_REQUANTIZE;
    return desc->block == 0 || takes_blocks ? EXACTQ_OK : EXACTQ_ERROR_BLOCK;
}

static bool is_within(const type_info *type, int32_t value) {
    return value >= type->min && value <= type->max;
}

exactq_status exactq_check_clamp(const exactq_desc *desc) {
    const type_info *out = exactq_type_info(desc->out);
    const bool valid = desc->clamp ? out->kind == KIND_INTEGER && desc->out_min >= out->min &&
                                         desc->out_min <= desc->out_max && desc->out_max <= out->max
                                   : (desc->out_min | desc->out_max) == 0;
    return valid ? EXACTQ_OK : EXACTQ_ERROR_CLAMP;
}

static bool is_scale(double scale) {
    return scale > 0 && scale <= DBL_MAX;
}

static exactq_status check_scales(const exactq_desc *desc) {
    const bool is_f64 = desc->in == EXACTQ_F64;
    for (size_t i = 0; i < desc->param_count; i++) {
        const bool valid =
            is_f64 ? desc->scale_f64 && is_scale(desc->scale_f64[i])
                   : desc->scale && is_scale(desc->scale[i]) && is_scale(scale_of(desc, i));
        if (!valid)
            return EXACTQ_ERROR_SCALE;
    }
    if (desc->op != EXACTQ_REQUANTIZE)
        return EXACTQ_OK;
    if (!is_scale(desc->out_scale))
        return EXACTQ_ERROR_OUT_SCALE;
    for (size_t i = 0; desc->dialect == EXACTQ_XNNPACK_CVT && i < desc->param_count; i++) {
        const float ratio = desc->scale[i] / desc->out_scale;
        if (ratio < 0x1p-8F || ratio > 0x1p7F)
            return EXACTQ_ERROR_RATIO;
    }
    return EXACTQ_OK;
}

static exactq_status check_multipliers(const exactq_desc *desc) {
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!desc->multiplier || !desc->shift || desc->multiplier[i] < 0)
            return EXACTQ_ERROR_MULTIPLIER;
    }
    return EXACTQ_OK;
}

static exactq_status check_zero_points(const exactq_desc *desc) {
    if (desc->zero_point_count > 1 && desc->zero_point_count != desc->param_count)
        return EXACTQ_ERROR_ZERO_POINT_COUNT;
    /* Float types list their range as 0..0. */
    const type_info *type = exactq_type_info(desc->op == EXACTQ_QUANTIZE ? desc->out : desc->in);
    const bool symmetric = desc->dialect == EXACTQ_ONE && type->min < 0;
    for (size_t i = 0; i < desc->zero_point_count; i++) {
        if (!desc->zero_point || !is_within(type, desc->zero_point[i]) ||
            (symmetric && desc->zero_point[i] != 0))
            return EXACTQ_ERROR_ZERO_POINT;
    }
    const bool valid = desc->op == EXACTQ_QUANTIZE
                           ? desc->out_zero_point == 0
                           : is_within(exactq_type_info(desc->out), desc->out_zero_point);
    return valid ? EXACTQ_OK : EXACTQ_ERROR_OUT_ZERO_POINT;
}

static exactq_status check_nudged(const exactq_desc *desc) {
    if (!desc->nudged_min && !desc->nudged_max)
        return EXACTQ_OK;
    if (!desc->nudged_min || !desc->nudged_max || desc->dialect != EXACTQ_ONE)
        return EXACTQ_ERROR_NUDGED;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!(desc->nudged_min[i] <= desc->nudged_max[i]))
            return EXACTQ_ERROR_NUDGED;
    }
    return EXACTQ_OK;
}

exactq_status exactq_check_job(const exactq_desc *desc, geometry *shape) {
    exactq_status status = exactq_check_header(desc);
    if (status == EXACTQ_OK)
        status = check_op(desc);
    if (status == EXACTQ_OK)
        status = exactq_find_geometry(desc, shape);
    if (status == EXACTQ_OK)
        status = desc->op == EXACTQ_RESCALE ? check_multipliers(desc) : check_scales(desc);
    if (status == EXACTQ_OK)
        status = check_zero_points(desc);
    if (status == EXACTQ_OK)
        status = check_nudged(desc);
    return status == EXACTQ_OK ? exactq_check_clamp(desc) : status;
}

exactq_status exactq_check_buffers(const void *x, unsigned in_bits, const void *y,
                                   unsigned out_bits, size_t elements) {
    if (elements == 0)
        return EXACTQ_OK;
    if (!x || !y)
        return EXACTQ_ERROR_NULL;
    if (x == y && in_bits == out_bits)
        return EXACTQ_OK;
    /* A buffer that lies before the other is a huge distance after it. */
    const bool apart = (uintptr_t)y - (uintptr_t)x >= bytes_of(elements, in_bits) &&
                       (uintptr_t)x - (uintptr_t)y >= bytes_of(elements, out_bits);
    return apart ? EXACTQ_OK : EXACTQ_ERROR_OVERLAP;
}
