#include "plan/ops.h"

#include "plan/rows.h"

#include <float.h>

static bool is_scale(float scale) {
    return scale > 0 && scale <= FLT_MAX;
}

static exactq_status check_scales(job *j, exactq_type type) {
    j->scale_type = type;
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (!j->desc.scale || !is_scale(scale_of(j, i)))
            return EXACTQ_ERROR_SCALE;
    }
    return EXACTQ_OK;
}

static exactq_status check_f64_scales(const exactq_desc *desc) {
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!desc->scale_f64 || !(desc->scale_f64[i] > 0) || desc->scale_f64[i] > DBL_MAX)
            return EXACTQ_ERROR_SCALE;
    }
    return EXACTQ_OK;
}

static exactq_status check_quantize(job *j) {
    return j->desc.in == EXACTQ_F64 ? check_f64_scales(&j->desc) : check_scales(j, j->desc.in);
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

static exactq_status check_requantize(job *j) {
    const exactq_status status = check_scales(j, EXACTQ_F32);
    if (status != EXACTQ_OK)
        return status;
    if (!is_scale(j->desc.out_scale))
        return EXACTQ_ERROR_OUT_SCALE;
    for (size_t i = 0; j->variant->limits_ratio && i < j->desc.param_count; i++) {
        const float ratio = ratio_f32_of(j, i);
        if (ratio < 0x1p-8F || ratio > 0x1p7F)
            return EXACTQ_ERROR_RATIO;
    }
    return EXACTQ_OK;
}

const op_info *exactq_op_info(exactq_op op) {
    // clang-format off
    switch (op) {
    ROW(op_info, EXACTQ_QUANTIZE, OUTPUT, check_quantize)
    ROW(op_info, EXACTQ_DEQUANTIZE, INPUT, check_dequantize)
    ROW(op_info, EXACTQ_RESCALE, INPUT, check_rescale)
    ROW(op_info, EXACTQ_REQUANTIZE, INPUT, check_requantize)
    }
    // clang-format on
    return NULL;
}
