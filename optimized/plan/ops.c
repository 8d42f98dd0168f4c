#include "plan/ops.h"

#include "plan/rows.h"

#include <float.h>

static bool is_positive(float scale) {
    return scale > 0 && scale <= FLT_MAX;
}

static bool is_valid_scale(const variant *v, double scale) {
    if (scale > 0)
        return scale <= DBL_MAX;
    return scale == 0 ? v->takes_zero_scale : v->takes_negative_scale && scale >= -DBL_MAX;
}

static bool is_e8m0(float scale) {
    return scale == 0x1p-127F || (is_positive(scale) && (bits_of_f32(scale) & 0x7fffff) == 0);
}

static bool is_f32_or_half(exactq_type type) {
    return type == EXACTQ_F32 || type == EXACTQ_F16 || type == EXACTQ_BF16;
}

/* Sets the job's types for scales that go with `data`. An e8m0 scale is an exact f32. */
static exactq_status find_scale_types(job *j, exactq_type data) {
    const exactq_desc *desc = &j->desc;
    const exactq_type given = desc->scale_type == EXACTQ_E8M0 ? EXACTQ_F32 : desc->scale_type;
    j->scale_type = given != 0 ? given : data;
    if (!is_f32_or_half(j->scale_type))
        return EXACTQ_ERROR_SCALE_TYPE;
    if (j->variant->takes_precision)
        j->precision = desc->precision != 0 ? desc->precision : j->scale_type;
    else
        j->precision = j->variant->factor_in_data_type ? data : EXACTQ_F32;
    return is_f32_or_half(j->precision) ? EXACTQ_OK : EXACTQ_ERROR_PRECISION;
}

static exactq_status check_scales(job *j, exactq_type data) {
    const exactq_desc *desc = &j->desc;
    const exactq_status status = find_scale_types(j, data);
    if (status != EXACTQ_OK)
        return status;
    const key_range positive = {1, bits_of_f32(FLT_MAX)};
    const bool are_valid = desc->scale && j->scale_type == EXACTQ_F32 &&
                           are_many_within(j, desc->scale, desc->param_count, -1, positive);
    for (size_t i = 0; !are_valid && i < desc->param_count; i++) {
        if (!desc->scale || !is_valid_scale(j->variant, scale_of(j, i)))
            return EXACTQ_ERROR_SCALE;
    }
    for (size_t i = 0; desc->scale_type == EXACTQ_E8M0 && i < desc->param_count; i++) {
        if (!is_e8m0(desc->scale[i]))
            return EXACTQ_ERROR_SCALE;
    }
    return EXACTQ_OK;
}

static exactq_status check_f64_scales(const job *j) {
    const exactq_desc *desc = &j->desc;
    if (desc->scale_type != 0)
        return EXACTQ_ERROR_SCALE_TYPE;
    if (desc->precision != 0)
        return EXACTQ_ERROR_PRECISION;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!desc->scale_f64 || !is_valid_scale(j->variant, desc->scale_f64[i]))
            return EXACTQ_ERROR_SCALE;
    }
    return EXACTQ_OK;
}

static exactq_status check_quantize(job *j) {
    return j->desc.in == EXACTQ_F64 ? check_f64_scales(j) : check_scales(j, j->desc.in);
}

static exactq_status check_dequantize(job *j) {
    return check_scales(j, j->desc.out);
}

static exactq_status check_rescale(job *j) {
    const exactq_desc *desc = &j->desc;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!desc->multiplier || !desc->shift || desc->multiplier[i] < 0)
            return EXACTQ_ERROR_MULTIPLIER;
    }
    return EXACTQ_OK;
}

static bool are_positive(const float *scales, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!scales || !is_positive(scales[i]))
            return false;
    }
    return true;
}

/* An array that came without its count is refused, since ignoring it would give wrong results. */
static bool is_valid_count(const void *values, size_t count, size_t param_count) {
    return values ? count == 1 || count == param_count : count == 0;
}

static exactq_status check_requantize(job *j) {
    const exactq_desc *desc = &j->desc;
    if (!is_valid_count(desc->w_scale, desc->w_scale_count, desc->param_count) ||
        !are_positive(desc->w_scale, desc->w_scale_count))
        return EXACTQ_ERROR_W_SCALE;
    if (!is_valid_count(desc->bias, desc->bias_count, desc->param_count))
        return EXACTQ_ERROR_BIAS;
    if (!are_positive(desc->scale, desc->w_scale_count != 0 ? 1 : desc->param_count))
        return EXACTQ_ERROR_SCALE;
    if (!is_positive(desc->out_scale))
        return EXACTQ_ERROR_OUT_SCALE;
    for (size_t i = 0; j->variant->limits_ratio && i < desc->param_count; i++) {
        const float ratio = ratio_f32_of(j, i);
        if (ratio < 0x1p-8F || ratio > 0x1p7F)
            return EXACTQ_ERROR_RATIO;
    }
    return EXACTQ_OK;
}

static exactq_status check_binary(job *j) {
    return j->desc.w_scale_count == 1 ? check_requantize(j) : EXACTQ_ERROR_W_SCALE;
}

const op_info *exactq_op_info(exactq_op op) {
    // clang-format off
    switch (op) {
    ROW(op_info, EXACTQ_QUANTIZE, UNARY, OUTPUT, TYPED_SCALES, check_quantize)
    ROW(op_info, EXACTQ_DEQUANTIZE, UNARY, INPUT, TYPED_SCALES, check_dequantize)
    ROW(op_info, EXACTQ_RESCALE, UNARY, INPUT, FIXED_TYPES, check_rescale)
    ROW(op_info, EXACTQ_REQUANTIZE, UNARY, INPUT, FIXED_TYPES, check_requantize)
    ROW(op_info, EXACTQ_ADD, BINARY, INPUT, FIXED_TYPES, check_binary)
    ROW(op_info, EXACTQ_SUB, BINARY, INPUT, FIXED_TYPES, check_binary)
    ROW(op_info, EXACTQ_MUL, BINARY, INPUT, FIXED_TYPES, check_binary)
    }
    // clang-format on
    return NULL;
}
