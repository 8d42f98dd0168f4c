#include "plan/dialects.h"

enum { DIALECT_COUNT = EXACTQ_XNNPACK_CVT + 1 };

static const dialect_info dialects[DIALECT_COUNT] = {
    [EXACTQ_ONNX] = {.quantize = DIVIDES, .requantize = FLOW_ONNX},
    [EXACTQ_PYTORCH] = {.quantize = MULTIPLIES, .quantize_adds_as_f32 = true},
    [EXACTQ_XNNPACK] = {.quantize = MULTIPLIES},
    [EXACTQ_TFLITE] = {.quantize = DIVIDES,
                       .quantize_ties_away = true,
                       .has_split_multiplier = true,
                       .has_rescale = true,
                       .requantize = FLOW_SPLIT,
                       .split = SPLIT_FLUSHING,
                       .rounds_twice = true,
                       .ties_away = true},
    [EXACTQ_TVM] = {.quantize = DIVIDES,
                    .quantize_ties_away = true,
                    .quantize_adds_as_f32 = true,
                    .has_split_multiplier = true,
                    .split = SPLIT_PLAIN},
    [EXACTQ_ONE] = {.quantize = NUDGES, .quantize_ties_away = true},
    [EXACTQ_TFLITE_SINGLE] = {.has_split_multiplier = true,
                              .has_rescale = true,
                              .requantize = FLOW_SPLIT,
                              .split = SPLIT_FLUSHING_AND_CAPPED},
    [EXACTQ_TOSA_DOUBLE] = {.has_rescale = true, .rounds_twice = true, .ties_away = true},
    [EXACTQ_NEON_DOUBLE] = {.has_rescale = true,
                            .requantize = FLOW_SPLIT,
                            .split = SPLIT_FLUSHING,
                            .rounds_twice = true},
    [EXACTQ_TVM_UPWARD] = {.has_rescale = true, .requantize = FLOW_SPLIT, .split = SPLIT_PLAIN},
    [EXACTQ_TVM_NEAREST] = {.has_rescale = true,
                            .requantize = FLOW_SPLIT,
                            .split = SPLIT_PLAIN,
                            .ties_away = true},
    [EXACTQ_TVM_UPWARD_F32] = {.requantize = FLOW_TVM_F32},
    [EXACTQ_TVM_NEAREST_F32] = {.requantize = FLOW_TVM_F32, .ties_away = true},
    [EXACTQ_TVM_UPWARD_F64] = {.requantize = FLOW_TVM_F64},
    [EXACTQ_TVM_NEAREST_F64] = {.requantize = FLOW_TVM_F64, .ties_away = true},
    [EXACTQ_XNNPACK_CVT] = {.requantize = FLOW_CVT},
};

const dialect_info *exactq_dialect_info(exactq_dialect dialect) {
    return &dialects[(unsigned)dialect < DIALECT_COUNT ? dialect : 0];
}

fixed_point exactq_split(splitting split, uint64_t real) {
    const uint64_t leading_one = (uint64_t)1 << 52;
    const int32_t exponent = (int32_t)(real >> 52 & 0x7ff);
    uint64_t significand = real & (leading_one - 1);
    int32_t shift = exponent - 1022;
    if (exponent != 0) {
        significand |= leading_one;
    } else if (significand == 0) {
        return (fixed_point){0, 0};
    } else {
        for (shift++; significand < leading_one; shift--)
            significand *= 2;
    }

    uint64_t multiplier = (significand + (1 << 21)) >> 22;
    if (multiplier > INT32_MAX) {
        multiplier /= 2;
        shift++;
    }
    if (split != SPLIT_PLAIN && shift < -31)
        return (fixed_point){0, 0};
    if (split == SPLIT_FLUSHING_AND_CAPPED && shift > 30)
        return (fixed_point){INT32_MAX, 30};
    return (fixed_point){(int32_t)multiplier, shift};
}
