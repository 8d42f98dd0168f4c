/* A plain kernel for onnx quantize and dequantize and tflite-single requantize and rescale. The
 * environment variable FAULT names one subtle mistake for it to make. */
#include "../fault.h"

#include <exactq/adapter.h>

#include <math.h>

static size_t channel_of(const exactq_call *call, size_t i) {
    if (HAS(last_axis_always))
        return i % call->channels;
    if (HAS(index_in_16_bits))
        i = (uint16_t)i;
    if (HAS(channel_restarts_each_tile))
        i %= 4096;
    if (HAS(outer_skips_last) && call->outer > 2 && call->inner > 1 && i == call->count - 1)
        return 0;
    const size_t channel = i / call->inner % call->channels;
    return HAS(channel_in_a_byte) ? (uint8_t)channel : channel;
}

static double load(const exactq_call *call, size_t i) {
    switch (call->desc.in) {
    case EXACTQ_F32:
        return ((const float *)call->x)[i];
    case EXACTQ_I32:
        return ((const int32_t *)call->x)[i];
    case EXACTQ_I16:
        return ((const int16_t *)call->x)[i];
    default:
        return ((const int8_t *)call->x)[i];
    }
}

static double quantize(const exactq_call *call, size_t i, float x, float scale, int zero_point) {
    const bool in_tail = i >= call->count / 8 * 8;
    if (HAS(flush_subnormals) && fpclassify(x) == FP_SUBNORMAL)
        x = 0;
    double quotient = HAS(reciprocal) ? x * (1 / scale) : x / scale;
    if (HAS(divide_in_double))
        quotient = (double)x / scale;
    if (HAS(zero_point_first))
        return rint(quotient + zero_point);
    if (HAS(convert_before_clamp) && quotient >= 0x1p31)
        return INT32_MIN;
    const bool away = HAS(ties_away) || (in_tail ? HAS(ties_away_in_tail) : HAS(ties_away_in_body));
    return (away ? round(quotient) : rint(quotient)) + zero_point;
}

static float dequantize(double q, float scale, int zero_point) {
    if (HAS(fused_dequantize))
        return fmaf((float)q, scale, (float)-zero_point * scale);
    return (float)(q - zero_point) * scale;
}

static double multiply(double difference, int64_t multiplier, int shift) {
    if (HAS(difference_in_float))
        difference = fmin((float)difference, INT32_MAX);
    const int64_t value = (int64_t)difference;
    if (HAS(power_of_two_in_32_bits) && multiplier == 1 << 30 && shift <= 0 && shift > -31)
        return (int32_t)(uint32_t)(value + (1 << -shift)) >> (1 - shift);
    const int64_t scaled = (value * multiplier + (INT64_C(1) << (30 - shift))) >> (31 - shift);
    return HAS(narrow_before_clamp) ? (int16_t)scaled : (double)scaled;
}

static double requantize(double difference, float scale, float out_scale) {
    const double ratio = HAS(ratio_in_float) ? scale / out_scale : (double)scale / out_scale;
    int shift = 0;
    const double multiplier = ldexp(frexp(ratio, &shift), 31);
    if (shift < -31)
        return 0;
    if (shift > 30 || isinf(ratio))
        return multiply(difference, INT32_MAX, 30);
    return multiply(difference,
                    (int64_t)(HAS(multiplier_truncated) ? multiplier : round(multiplier)), shift);
}

static double evaluate(const exactq_call *call, size_t i) {
    const exactq_desc *desc = &call->desc;
    const size_t channel = channel_of(call, i);
    const int zero_point = desc->zero_point[HAS(first_zero_point) ? 0 : channel];
    const double x = load(call, i);
    if (desc->op == EXACTQ_QUANTIZE)
        return quantize(call, i, (float)x, desc->scale[channel], zero_point);
    if (desc->op == EXACTQ_DEQUANTIZE)
        return dequantize(x, desc->scale[channel], zero_point);
    double difference = x - zero_point;
    if (HAS(difference_in_16_bits) && desc->in == EXACTQ_I16)
        difference = (int16_t)(int32_t)difference;
    if (desc->op == EXACTQ_REQUANTIZE)
        return requantize(difference, desc->scale[channel], desc->out_scale) + desc->out_zero_point;
    const int shift = desc->shift[HAS(first_shift) ? 0 : channel];
    return multiply(difference, desc->multiplier[channel], shift) + desc->out_zero_point;
}

static bool run(const exactq_call *call) {
    if (HAS(over_read) && call->count % 8 == 3)
        (void)((const volatile float *)call->x)[call->count];
    for (volatile bool stuck = HAS(hang) && call->count > 2; stuck;)
        continue;
    for (size_t i = 0; i < call->count; i++) {
        const double y = evaluate(call, i);
        if (call->desc.out == EXACTQ_F32)
            ((float *)call->y)[i] = (float)y;
        else
            ((int8_t *)call->y)[i] = (int8_t)fmin(fmax(y, HAS(narrow_range) ? -127 : -128), 127);
    }
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE) | EXACTQ_BIT(EXACTQ_DEQUANTIZE) |
           EXACTQ_BIT(EXACTQ_RESCALE) | EXACTQ_BIT(EXACTQ_REQUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I32) | EXACTQ_BIT(EXACTQ_I16) |
                EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I8),
    .takes = EXACTQ_TAKES_PER_TENSOR | EXACTQ_TAKES_PER_CHANNEL,
    .shift = EXACTQ_BETWEEN(-31, 30),
};
