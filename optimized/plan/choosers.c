#include "plan/choosers.h"

#include <float.h>

static double saturate(double value, double min, double max) {
    return value < min ? min : value > max ? max : value;
}

static double magnitude_of(float low, float high) {
    return -low > high ? -low : high;
}

static int32_t round_even(double value) {
    return (int32_t)((value + 0x1.8p52) - 0x1.8p52);
}

static int32_t round_away(double value) {
    const int32_t whole = (int32_t)value;
    return whole + (int32_t)(2 * (value - whole));
}

exactq_params exactq_choose_onnx(float low, float high, const type_info *out) {
    const float scale = (high - low) / (float)out->max;
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = scale,
                           .zero_point = round_even(saturate(-low / scale, 0, out->max))};
}

exactq_params exactq_choose_one_asymmetric(float low, float high, const type_info *out) {
    const double scale = saturate(((double)high - low) / out->max, 1e-5, DBL_MAX);
    const int32_t zero = round_away(-low / scale);
    return (exactq_params){(float)scale, zero, (float)(-zero * scale),
                           (float)((out->max - zero) * scale)};
}

exactq_params exactq_choose_one_symmetric(float low, float high, const type_info *out) {
    const double least_scale = out->bits == 8 ? 1e-5 : 0;
    const float scale = (float)saturate(magnitude_of(low, high) / out->max, least_scale, DBL_MAX);
    const float limit = (float)out->max * scale;
    return (exactq_params){scale, 0, -limit, limit};
}

/* Takes the zero point from whichever end of the range gives it with less error. */
static double zero_from_nearer_end(double low, double high, double scale, const type_info *out) {
    const double u = low / scale;
    const double v = high / scale;
    return -out->min - u < out->max + v ? out->min - u : out->max - v;
}

exactq_params exactq_choose_tflite(float low, float high, const type_info *out) {
    const double scale = ((double)high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){0};
    const double zero = zero_from_nearer_end(low, high, scale, out);
    return (exactq_params){.scale = scale,
                           .zero_point = round_away(saturate(zero, out->min, out->max))};
}

exactq_params exactq_choose_pytorch(float low, float high, const type_info *out) {
    const float least_scale = 6.1e-5F;
    double scale = ((double)high - low) / out->max;
    if (1 / (float)scale > FLT_MAX)
        scale = 0.1;
    if (scale < least_scale) {
        if (low == 0) {
            high = (float)out->max * least_scale;
        } else if (high == 0) {
            low = -((float)out->max * least_scale);
        } else {
            const float stretch = least_scale / (float)scale;
            low *= stretch;
            high *= stretch;
        }
        scale = least_scale;
    }
    const double u = low / scale;
    const double from_high = out->max - high / scale;
    const double zero = u < from_high ? -u : from_high;
    return (exactq_params){.scale = scale, .zero_point = round_even(saturate(zero, 0, out->max))};
}
