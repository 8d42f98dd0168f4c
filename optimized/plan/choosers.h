/* The formulas that choose a scale and a zero point. They need the default floating-point mode. */
#ifndef EXACTQ_PLAN_CHOOSERS_H
#define EXACTQ_PLAN_CHOOSERS_H

#include "plan/types.h"

/* For finite low <= 0 <= high. `out` may have a narrowed range, with min <= 0 < max. The scale may
 * overflow an f32, which the caller refuses. */
typedef exactq_params chooser_fn(float low, float high, const type_info *out);

chooser_fn exactq_choose_onnx, exactq_choose_onnx_offline, exactq_choose_onnx_symmetric;
chooser_fn exactq_choose_pytorch, exactq_choose_observer, exactq_choose_observer_symmetric;
chooser_fn exactq_choose_tflite, exactq_choose_tflite_symmetric;
chooser_fn exactq_choose_hybrid, exactq_choose_hybrid_symmetric;
chooser_fn exactq_choose_one_asymmetric, exactq_choose_one_symmetric, exactq_choose_one_floored;
chooser_fn exactq_choose_absmax, exactq_choose_absmax_float8;

static inline float magnitude_of(float low, float high) {
    return -low > high ? -low : high;
}

#endif
