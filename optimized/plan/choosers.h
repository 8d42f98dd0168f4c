/* The formulas that choose a scale and a zero point. They need the default floating-point mode. */
#ifndef EXACTQ_PLAN_CHOOSERS_H
#define EXACTQ_PLAN_CHOOSERS_H

#include "plan/types.h"

/* For `count` ranges, each finite with low <= 0 <= high. `out` may have a narrowed range, with
 * min <= 0 < max. A scale may overflow an f32, which the caller refuses. */
typedef void chooser_fn(const float *low, const float *high, size_t count, const type_info *out,
                        exactq_params *params);

chooser_fn exactq_choose_onnx, exactq_choose_onnx_offline, exactq_choose_onnx_symmetric;
chooser_fn exactq_choose_pytorch, exactq_choose_observer, exactq_choose_observer_symmetric;
chooser_fn exactq_choose_tflite, exactq_choose_tflite_symmetric;
chooser_fn exactq_choose_hybrid, exactq_choose_hybrid_symmetric;
chooser_fn exactq_choose_one_asymmetric, exactq_choose_one_symmetric, exactq_choose_one_floored;
chooser_fn exactq_choose_absmax, exactq_choose_absmax_float8;

/* Field by field: gcc builds a whole struct on the stack, and stalls when it reads that back. */
static inline void put_params(exactq_params *to, exactq_params params) {
    to->scale = params.scale;
    to->zero_point = params.zero_point;
    to->nudged_min = params.nudged_min;
    to->nudged_max = params.nudged_max;
}

static inline float magnitude_of(float low, float high) {
    return -low > high ? -low : high;
}

#endif
