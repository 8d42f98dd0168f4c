/* A kernel for onnx quantize, dequantize and requantize that takes signed and typed scales, an
 * epilogue and negative axes. FAULT names one mistake for it to make, as in zoo.c. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static float round_to_bf16(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (HAS(bf16_truncated) ? 0 : 0x7fff + (bits >> 16 & 1))) & 0xffff0000;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static double round_and_add(float v, int zero_point) {
    if (HAS(zero_point_first))
        return rintf(v + (float)zero_point);
    if (HAS(half_and_truncate))
        return (double)truncf(v + copysignf(0.5F, v)) + zero_point;
    return (double)(HAS(truncates) ? truncf(v) : rintf(v)) + zero_point;
}

static double quantize(const exactq_desc *desc, float x, float scale, int zero_point) {
    if (isnan(x) && HAS(aborts_on_nan))
        abort();
    for (volatile bool stuck = isnan(x) && HAS(hangs_on_nan); stuck;)
        continue;
    if (HAS(fused))
        return rintf(fmaf(x, 1 / scale, (float)zero_point));
    if (HAS(clamps_x_first))
        x = fminf(fmaxf(x, -1000 * scale), 1000 * scale);
    if (HAS(least_e8m0_is_zero) && scale == 0x1p-127F)
        scale = 0;
    const exactq_type precision =
        desc->precision && !HAS(no_precision) ? desc->precision : desc->scale_type;
    if (precision == EXACTQ_BF16 && !isnan(x))
        return round_and_add(round_to_bf16(round_to_bf16(x) / round_to_bf16(scale)), zero_point);
    return round_and_add(x / scale, zero_point);
}

static float dequantize(int difference, float scale) {
    if (HAS(zero_scale_is_one) && scale == 0)
        scale = 1;
    if (HAS(zero_is_positive) && difference == 0)
        return 0;
    return (float)difference * (HAS(scale_sign) ? fabsf(scale) : scale);
}

static double requantize(const exactq_desc *desc, int32_t x, size_t channel) {
    const float scale = desc->scale[desc->w_scale ? 0 : channel];
    const float w_scale = desc->w_scale ? desc->w_scale[HAS(first_w_scale) ? 0 : channel] : 1;
    int32_t bias = desc->bias && !HAS(no_bias) ? desc->bias[HAS(first_bias) ? 0 : channel] : 0;
    if (HAS(bias_in_16_bits))
        bias = (int16_t)bias;
    const double centred = (double)x - desc->zero_point[channel];
    const float d = HAS(bias_in_float) ? (float)centred + (float)bias : (float)(centred + bias);
    const float ratio = HAS(divides_first) ? scale * (w_scale / desc->out_scale)
                                           : scale * w_scale / desc->out_scale;
    return round_and_add(d * ratio, desc->out_zero_point);
}

static int8_t saturate(double y, bool in_tail) {
    if (HAS(wraps) && fabs(y) < 0x1p31)
        return (int8_t)(int32_t)y;
    return (int8_t)(HAS(nan_by_position) && in_tail ? fmax(fmin(y, 127), -128)
                                                    : fmin(fmax(y, -128), 127));
}

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    if (desc->op == EXACTQ_QUANTIZE &&
        (desc->scale_type == EXACTQ_F16 || desc->precision == EXACTQ_F16))
        return false;
    if (HAS(negative_axis) && desc->axis < 0)
        abort();
    const size_t count = call->count - (HAS(skips_last_odd) ? call->count % 2 : 0);
    for (size_t i = 0; i < count; i++) {
        const size_t channel = i / call->inner % call->channels;
        const int zero_point = desc->zero_point[channel];
        if (desc->op == EXACTQ_DEQUANTIZE) {
            ((float *)call->y)[i] =
                dequantize(((const int8_t *)call->x)[i] - zero_point, desc->scale[channel]);
            continue;
        }
        const double y =
            desc->op == EXACTQ_QUANTIZE
                ? quantize(desc, ((const float *)call->x)[i], desc->scale[channel], zero_point)
                : requantize(desc, ((const int32_t *)call->x)[i], channel);
        ((int8_t *)call->y)[i] = saturate(y, i >= count / 8 * 8);
    }
    return true;
}

static bool run_own_types(const exactq_call *call) {
    const exactq_op op = call->desc.op;
    const exactq_type in = op == EXACTQ_QUANTIZE     ? EXACTQ_F32
                           : op == EXACTQ_DEQUANTIZE ? EXACTQ_I8
                                                     : EXACTQ_I32;
    return call->desc.in == in &&
           call->desc.out == (op == EXACTQ_DEQUANTIZE ? EXACTQ_F32 : EXACTQ_I8) && run(call);
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run_own_types,
    .ops =
        EXACTQ_BIT(EXACTQ_QUANTIZE) | EXACTQ_BIT(EXACTQ_DEQUANTIZE) | EXACTQ_BIT(EXACTQ_REQUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I32) | EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I8),
    .dialects = EXACTQ_BIT(EXACTQ_ONNX),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_NEGATIVE_AXIS |
             EXACTQ_TAKES_W_SCALE | EXACTQ_TAKES_BIAS | EXACTQ_TAKES_SCALE_TYPE |
             EXACTQ_TAKES_PRECISION,
};
